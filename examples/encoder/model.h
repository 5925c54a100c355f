/* A small pre-LN encoder with sparse attention. */
#ifndef MODEL_H
#define MODEL_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

enum { LAYERS = 2, WIDTH = 64, INNER = 128, HEADS = 2, BLOCK = 16 };
static const double EPS = 1e-12;

/* A layer's parameters, in the order in which its launcher takes them. */
enum { W_QKV, B_QKV, W_O, B_O, W_1, B_1, W_2, B_2, GAMMA_1, BETA_1, GAMMA_2, BETA_2, PARAMETERS };

static const struct {
    const char *name;
    size_t rows, columns;
} SHAPES[PARAMETERS] = {
    {"w_qkv", 3 * WIDTH, WIDTH}, {"b_qkv", 3 * WIDTH, 1}, {"w_o", WIDTH, WIDTH}, {"b_o", WIDTH, 1},
    {"w_1", INNER, WIDTH},       {"b_1", INNER, 1},       {"w_2", WIDTH, INNER}, {"b_2", WIDTH, 1},
    {"gamma_1", WIDTH, 1},       {"beta_1", WIDTH, 1},    {"gamma_2", WIDTH, 1}, {"beta_2", WIDTH, 1},
};

typedef struct {
    float *parameters[LAYERS][PARAMETERS];
} Model;

/* Each block of tokens sees its neighbours, and the first block. */
static inline bool sees(int64_t query_block, int64_t key_block) {
    return key_block == 0 || llabs(query_block - key_block) <= 1;
}

static inline int64_t blocks_in(int64_t length) { return (length + BLOCK - 1) / BLOCK; }

static inline void *allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory) abort();
    return memory;
}

/* The largest difference of y from what the CPU reference makes of x. Both hold one sequence, without padding. */
double largest_error(const Model *model, const float *x, const float *y, int64_t length);

#endif
