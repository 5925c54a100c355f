/* Trains the model of task.h with each optimiser in turn: f16 logits and gradients, f32 master weights and a dynamic
 * loss scale. It prints the loss before every step. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "task.h"

#define FUSETUNE_IMPLEMENTATION
#include "tuned.h"

#define CHECK(call) check(call, #call)

typedef uint16_t Half;

/* Enough for every op at these sizes; a launcher refuses less than it needs. */
enum { SCRATCH_BYTES = 1 << 20 };

/* Every pointer is the device's. */
typedef struct {
    void *f_len, *g_len, *y_len, *cell_offsets, *transcripts, *tensor_offsets;
    float *p, *m, *v;
    Half *p_copy, *gradient; /* each is f, then g */
    Half *logits, *dlogits;
    float *loss, *dloss, *norms, *grad_norm;
    int32_t *overflow;
    void *scratch;
} Model;

typedef struct {
    int64_t step; /* counts from 1, and not the skipped ones */
    double loss_scale;
} Progress;

static void check(CUresult result, const char *call) {
    if (result == CUDA_SUCCESS) return;
    const char *name = "an unknown error";
    cuGetErrorName(result, &name);
    fprintf(stderr, "%s: %s (%s)\n", call, name, ft_explain());
    exit(EXIT_FAILURE);
}

static void *zeros(size_t bytes) {
    CUdeviceptr memory = 0;
    CHECK(cuMemAlloc(&memory, bytes));
    CHECK(cuMemsetD8(memory, 0, bytes));
    return (void *)(uintptr_t)memory;
}

static void *upload(const void *values, size_t bytes) {
    void *memory = zeros(bytes);
    CHECK(cuMemcpyHtoD((uintptr_t)memory, values, bytes));
    return memory;
}

static Model model_new(void) {
    return (Model){
        .f_len = upload(F_LEN, sizeof F_LEN),
        .g_len = upload(G_LEN, sizeof G_LEN),
        .y_len = upload(Y_LEN, sizeof Y_LEN),
        .cell_offsets = upload(CELL_OFFSETS, sizeof CELL_OFFSETS),
        .transcripts = upload(TRANSCRIPTS, sizeof TRANSCRIPTS),
        .tensor_offsets = upload(TENSOR_OFFSETS, sizeof TENSOR_OFFSETS),
        .p = zeros(sizeof(float[WEIGHTS])),
        .m = zeros(sizeof(float[WEIGHTS])),
        .v = zeros(sizeof(float[WEIGHTS])),
        .p_copy = zeros(sizeof(Half[WEIGHTS])),
        .gradient = zeros(sizeof(Half[WEIGHTS])),
        .logits = zeros(sizeof(Half[CELLS][CLASSES])),
        .dlogits = zeros(sizeof(Half[CELLS][CLASSES])),
        .loss = zeros(sizeof(float[UTTERANCES])),
        .dloss = zeros(sizeof(float[UTTERANCES])),
        .norms = zeros(sizeof(float[TENSORS])),
        .grad_norm = zeros(sizeof(float)),
        .overflow = zeros(sizeof(int32_t)),
        .scratch = zeros(SCRATCH_BYTES),
    };
}

/* The loss, the scaled gradient, its norm, and whether it overflowed. */
static void differentiate(const Model *model) {
    CHECK(ft_transducer_joint_f16(NULL, model->p_copy, model->p_copy + F_SIZE, model->f_len, model->g_len,
                                  model->cell_offsets, model->logits, /*gate=*/NULL, UTTERANCES, FRAMES, POSITIONS,
                                  CLASSES, CELLS, /*relu=*/0, /*p=*/0, /*seed=*/0, /*stream=*/0, /*offset=*/0));
    CHECK(ft_transducer_loss_f16(NULL, model->logits, model->transcripts, model->f_len, model->y_len,
                                 model->cell_offsets, model->dloss, model->loss, model->dlogits, UTTERANCES, FRAMES,
                                 POSITIONS, CLASSES, CELLS, BLANK, model->scratch, SCRATCH_BYTES));
    CHECK(ft_transducer_joint_backward_f16(NULL, model->dlogits, /*gate=*/NULL, model->f_len, model->g_len,
                                           model->cell_offsets, model->gradient, model->gradient + F_SIZE, UTTERANCES,
                                           CLASSES, CELLS, /*p=*/0, FRAMES, POSITIONS, model->scratch, SCRATCH_BYTES));
    CHECK(ft_l2_norm_f16(NULL, model->gradient, model->tensor_offsets, model->norms, model->grad_norm, model->overflow,
                         WEIGHTS, TENSORS, model->scratch, SCRATCH_BYTES));
}

/* Each optimiser reads the norm and the overflow flag on the device, so nothing waits between backward and update. */
typedef void Optimiser(const Model *model, Progress progress);

static void adam(const Model *model, Progress progress) {
    CHECK(ft_adam_f16(NULL, model->tensor_offsets, /*wd_scale=*/NULL, model->grad_norm, model->overflow, model->p,
                      model->gradient, model->m, model->v, model->p_copy, WEIGHTS, TENSORS, ADAM_LR, progress.step,
                      progress.loss_scale, /*zero_grad=*/0, /*beta1=*/0.9, /*beta2=*/0.999, /*eps=*/1e-8, WEIGHT_DECAY,
                      FT_ADAM_DECAY_MODE_ADAMW, FT_ADAM_EPS_MODE_CORRECTED, /*bias_correction=*/1, MAX_GRAD_NORM));
}

static void lamb(const Model *model, Progress progress) {
    CHECK(ft_lamb_f16(NULL, model->tensor_offsets, /*wd_scale=*/NULL, model->grad_norm, model->overflow, model->p,
                      model->gradient, model->m, model->v, model->p_copy, WEIGHTS, TENSORS, LAMB_LR, progress.step,
                      progress.loss_scale, /*zero_grad=*/0, /*beta1=*/0.9, /*beta2=*/0.999, /*eps=*/1e-6, WEIGHT_DECAY,
                      FT_LAMB_DECAY_MODE_ADAMW, /*bias_correction=*/1, MAX_GRAD_NORM, /*grad_averaging=*/1,
                      /*always_adapt=*/0, /*min_trust=*/0, /*max_trust=*/0, model->scratch, SCRATCH_BYTES));
}

static void larc(const Model *model, Progress progress) {
    CHECK(ft_larc_f16(NULL, model->tensor_offsets, /*wd_scale=*/NULL, model->grad_norm, model->overflow, model->p,
                      model->gradient, model->m, model->p_copy, WEIGHTS, TENSORS, LARC_LR, progress.step,
                      progress.loss_scale, /*zero_grad=*/0, FT_LARC_MODE_CLIP, LARC_TRUST, /*eps=*/1e-8, WEIGHT_DECAY,
                      LARC_MOMENTUM, /*dampening=*/0, /*nesterov=*/0, MAX_GRAD_NORM, model->scratch, SCRATCH_BYTES));
}

static void set_loss_scale(const Model *model, double scale) {
    float dloss[UTTERANCES];
    for (int b = 0; b < UTTERANCES; b++) dloss[b] = (float)scale;
    CHECK(cuMemcpyHtoD((uintptr_t)model->dloss, dloss, sizeof dloss));
}

static Progress restart(const Model *model, Optimiser *optimiser) {
    const Progress progress = {.step = 1, .loss_scale = FIRST_LOSS_SCALE};
    float weights[WEIGHTS];
    for (int i = 0; i < WEIGHTS; i++) weights[i] = first_weight(i);
    CHECK(cuMemcpyHtoD((uintptr_t)model->p, weights, sizeof weights));
    CHECK(cuMemsetD32((uintptr_t)model->m, 0, WEIGHTS));
    CHECK(cuMemsetD32((uintptr_t)model->v, 0, WEIGHTS));
    set_loss_scale(model, progress.loss_scale);

    /* A skipped step changes nothing, but writes the first f16 copy of the weights. */
    CHECK(cuMemsetD32((uintptr_t)model->overflow, 1, 1));
    optimiser(model, progress);
    return progress;
}

static double read_loss(const Model *model) {
    float losses[UTTERANCES];
    CHECK(cuMemcpyDtoH(losses, (uintptr_t)model->loss, sizeof losses));
    double total = 0;
    for (int b = 0; b < UTTERANCES; b++) total += losses[b];
    return total;
}

static bool read_overflow(const Model *model) {
    int32_t overflow = 0;
    CHECK(cuMemcpyDtoH(&overflow, (uintptr_t)model->overflow, sizeof overflow));
    return overflow;
}

static void train(const Model *model, const char *name, Optimiser *optimiser) {
    Progress progress = restart(model, optimiser);
    for (int i = 0; i < STEPS; i++) {
        differentiate(model);
        optimiser(model, progress);

        const bool skipped = read_overflow(model);
        printf("%s  step %2d  scale %5.0f  loss %8.4f%s\n", name, (int)progress.step, progress.loss_scale,
               read_loss(model), skipped ? "  skipped" : "");
        if (skipped) {
            progress.loss_scale /= 2;
            set_loss_scale(model, progress.loss_scale);
        } else {
            progress.step++;
        }
    }
}

int main(void) {
    CUdevice device = 0;
    CUcontext context = NULL;
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));

    const Model model = model_new();
    train(&model, "adam", adam);
    train(&model, "lamb", lamb);
    train(&model, "larc", larc);

    ft_release();
    CHECK(cuDevicePrimaryCtxRelease(device)); /* and with it all the memory */
    return EXIT_SUCCESS;
}
