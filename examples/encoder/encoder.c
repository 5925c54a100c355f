/* A two-layer encoder on packed sequences. They are padded to a whole number of attention blocks, encoded and cut back.
 * Each is then compared with what the CPU reference makes of it alone, with no padding at all. */
#include <math.h>
#include <stdio.h>

#include "model.h"

#define FUSETUNE_IMPLEMENTATION
#include "tuned.h"

enum { SEQUENCES = 3, TOKENS = 88, LONGEST = 50 };
static const int64_t OFFSETS[SEQUENCES + 1] = {0, LONGEST, 51, TOKENS};
static const double TOLERANCE = 1e-4;

static void require(CUresult result, const char *what) {
    if (result == CUDA_SUCCESS) return;
    const char *name = "an unknown error";
    cuGetErrorName(result, &name);
    fprintf(stderr, "%s gave %s: %s\n", what, name, ft_explain());
    exit(EXIT_FAILURE);
}

#define REQUIRE(call) require(call, #call)

/* Device memory, which lasts as long as the context. `values` may be NULL. */
static void *on_device(const void *values, size_t bytes) {
    CUdeviceptr address = 0;
    REQUIRE(cuMemAlloc(&address, bytes));
    if (values) REQUIRE(cuMemcpyHtoD(address, values, bytes));
    return (void *)(uintptr_t)address;
}

/* Uniform within `bound`, and the same in every run. */
static float *random_floats(size_t count, double bound) {
    static unsigned state = 1;
    float *values = allocate(count, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        state = state * 1664525U + 1013904223U;
        values[i] = (float)(bound * (state * 0x1p-31 - 1));
    }
    return values;
}

static void *upload_mask(int64_t length) {
    uint8_t *hidden = allocate(SEQUENCES, (size_t)length);
    for (int64_t i = 0; i < SEQUENCES * length; i++)
        hidden[i] = i % length >= OFFSETS[i / length + 1] - OFFSETS[i / length];
    void *mask = on_device(hidden, SEQUENCES * (size_t)length);
    free(hidden);
    return mask;
}

static void *upload_layout(int64_t blocks) {
    uint8_t *live = allocate((size_t)blocks, (size_t)blocks);
    for (int64_t i = 0; i < blocks * blocks; i++) live[i] = sees(i / blocks, i % blocks);
    void *layout = on_device(live, (size_t)(blocks * blocks));
    free(live);
    return layout;
}

/* What a layer takes after its tensors: the dims, then the attrs, with no dropout. */
#define LAYER_CALL(length) \
    SEQUENCES, length, WIDTH, INNER, 1, HEADS, 1, EPS, FT_BERT_ENCODER_LAYER_KIND_GELU_TANH, BLOCK, 0, 0, 0, 0, 0

static void encode(const Model *model, const float *x, float *y) {
    const int64_t length = blocks_in(LONGEST) * BLOCK;
    const size_t packed_bytes = sizeof *x * TOKENS * WIDTH,
                 padded_bytes = sizeof *x * SEQUENCES * WIDTH * (size_t)length;
    const size_t scratch_bytes = ft_bert_encoder_layer_f32_scratch_bytes(LAYER_CALL(length));
    void *packed = on_device(x, packed_bytes), *offsets = on_device(OFFSETS, sizeof OFFSETS);
    void *mask = upload_mask(length), *layout = upload_layout(length / BLOCK),
         *scratch = on_device(NULL, scratch_bytes);
    void *states[] = {on_device(NULL, padded_bytes), on_device(NULL, padded_bytes)};

    REQUIRE(ft_pad_f32(NULL, packed, offsets, states[0], TOKENS, WIDTH, SEQUENCES, length, 0));
    for (int layer = 0; layer < LAYERS; layer++) {
        void *p[PARAMETERS];
        for (int i = 0; i < PARAMETERS; i++)
            p[i] = on_device(model->parameters[layer][i], sizeof(float) * SHAPES[i].rows * SHAPES[i].columns);
        REQUIRE(ft_bert_encoder_layer_f32(NULL, states[layer % 2], mask, layout, p[W_QKV], p[B_QKV], p[W_O], p[B_O],
                                          p[W_1], p[B_1], p[W_2], p[B_2], p[GAMMA_1], p[BETA_1], p[GAMMA_2], p[BETA_2],
                                          states[(layer + 1) % 2], LAYER_CALL(length), scratch, scratch_bytes));
    }
    printf("the layers ran with %s\n", ft_explain());
    REQUIRE(ft_unpad_f32(NULL, states[LAYERS % 2], offsets, packed, SEQUENCES, length, WIDTH, TOKENS));
    REQUIRE(cuMemcpyDtoH(y, (uintptr_t)packed, packed_bytes));
}

static bool matches_reference(const Model *model, const float *x, const float *y) {
    bool right = true;
    for (int i = 0; i < SEQUENCES; i++) {
        const int64_t start = OFFSETS[i] * WIDTH, length = OFFSETS[i + 1] - OFFSETS[i];
        const double error = largest_error(model, x + start, y + start, length);
        printf("a sequence of %d: the largest error is %.1e\n", (int)length, error);
        right &= error <= TOLERANCE;
    }
    return right;
}

int main(void) {
    CUdevice device = 0;
    CUcontext context = NULL;
    REQUIRE(cuInit(0));
    REQUIRE(cuDeviceGet(&device, 0));
    REQUIRE(cuDevicePrimaryCtxRetain(&context, device));
    REQUIRE(cuCtxSetCurrent(context));
    REQUIRE(ft_load());

    static Model model;
    for (int layer = 0; layer < LAYERS; layer++)
        for (int i = 0; i < PARAMETERS; i++)
            model.parameters[layer][i] =
                random_floats(SHAPES[i].rows * SHAPES[i].columns, 2 / sqrt((double)SHAPES[i].columns));
    static float y[TOKENS * WIDTH];
    float *x = random_floats((size_t)TOKENS * WIDTH, 2);

    encode(&model, x, y);
    const bool right = matches_reference(&model, x, y);
    puts(right ? "every sequence matches the reference" : "a result is wrong");
    free(x);
    REQUIRE(ft_release());
    REQUIRE(cuDevicePrimaryCtxRelease(device));
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
