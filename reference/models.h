/* The sizes of the parameter tensors of well-known models, in their order. */
#ifndef REFERENCE_MODELS_H
#define REFERENCE_MODELS_H

#include <string.h>

enum { MODEL_MOST_TENSORS = 400 };

typedef struct {
    int count;
    double sizes[MODEL_MOST_TENSORS];
} Model;

static inline void add_tensor(Model *model, double size) { model->sizes[model->count++] = size; }

static inline void add_norm(Model *model, double width) {
    add_tensor(model, width);
    add_tensor(model, width);
}

static inline void add_linear(Model *model, double inputs, double outputs) {
    add_tensor(model, inputs * outputs);
    add_tensor(model, outputs);
}

static inline void add_convolution(Model *model, double inputs, double outputs, double window) {
    add_tensor(model, inputs * outputs * window * window);
    add_norm(model, outputs);
}

static inline void add_resnet50(Model *model) {
    const int blocks[] = {3, 4, 6, 3};
    int channels = 64;
    add_convolution(model, 3, channels, 7);
    for (int stage = 0; stage < 4; stage++) {
        const int width = 64 << stage;
        for (int block = 0; block < blocks[stage]; block++) {
            add_convolution(model, channels, width, 1);
            add_convolution(model, width, width, 3);
            add_convolution(model, width, 4 * width, 1);
            if (block == 0) add_convolution(model, channels, 4 * width, 1);
            channels = 4 * width;
        }
    }
    add_linear(model, channels, 1000);
}

static inline void add_gpt2(Model *model) {
    const double width = 768, vocabulary = 50257, positions = 1024;
    add_tensor(model, vocabulary * width);
    add_tensor(model, positions * width);
    for (int layer = 0; layer < 12; layer++) {
        add_norm(model, width);
        add_linear(model, width, 3 * width);
        add_linear(model, width, width);
        add_norm(model, width);
        add_linear(model, width, 4 * width);
        add_linear(model, 4 * width, width);
    }
    add_norm(model, width);
}

static inline void add_bert_large(Model *model) {
    const double width = 1024, vocabulary = 30522, positions = 512, token_types = 2;
    add_tensor(model, vocabulary * width);
    add_tensor(model, positions * width);
    add_tensor(model, token_types * width);
    add_norm(model, width);
    for (int layer = 0; layer < 24; layer++) {
        for (int projection = 0; projection < 4; projection++) add_linear(model, width, width);
        add_norm(model, width);
        add_linear(model, width, 4 * width);
        add_linear(model, 4 * width, width);
        add_norm(model, width);
    }
    add_linear(model, width, width);
}

static inline void add_llama_layer(Model *model) {
    const double width = 4096, hidden = 11008;
    for (int projection = 0; projection < 4; projection++) add_tensor(model, width * width);
    for (int projection = 0; projection < 3; projection++) add_tensor(model, width * hidden);
    for (int norm = 0; norm < 2; norm++) add_tensor(model, width);
}

/* A model without tensors if the name is none of these. */
static inline Model model_named(const char *name) {
    Model model = {0};
    if (strcmp(name, "resnet50") == 0) add_resnet50(&model);
    if (strcmp(name, "gpt2") == 0) add_gpt2(&model);
    if (strcmp(name, "bert_large") == 0) add_bert_large(&model);
    if (strcmp(name, "llama_layer") == 0) add_llama_layer(&model);
    return model;
}

#endif
