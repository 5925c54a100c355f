// y = 2x. PASSES makes it slower and nothing else, and FAULT plants one way of failing.

enum { NONE, WRONG, STRAY, ENDLESS, UNCOMPILABLE, NO_TAIL, SPILLS, NARROW, WRONG_AT_4096 };

#if FAULT == 4
#error "planted"
#endif

constexpr int SLOWNESS = 1;

__device__ float read_slowly(const volatile float *at, int passes) {
    float value = *at;
    for (int pass = 1; pass < passes * SLOWNESS; pass++) value = fmaxf(value, *at);
    return value;
}

// Keeps far more values alive than the 64 registers that the launch bounds leave.
__device__ float read_with_spills(const volatile float *at) {
    constexpr int HELD = 192;
    float held[HELD] = {*at};
#pragma unroll
    for (int i = 1; i < HELD; i++) held[i] = fmaf(held[i - 1], *at, 1);
    float value = 0;
#pragma unroll
    for (int i = HELD - 1; i >= 0; i--) value = fmaf(value, held[i], 1);
    return value;
}

extern "C" __global__ void __launch_bounds__(FAULT == NARROW ? 32 : 1024) twice(const float *x, float *y, long long n) {
    const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
    if (i >= (FAULT == NO_TAIL ? n / 4 * 4 : n)) return;
    while (FAULT == ENDLESS) *(volatile float *)y = 0;

    // The variants that pass a first check are the fastest, so that they would win.
    const int passes = FAULT == NO_TAIL || FAULT == WRONG_AT_4096 ? 1 : PASSES;
    const float value = FAULT == SPILLS ? read_with_spills(x + i) : read_slowly(x + i, passes);
    const bool wrong = FAULT == WRONG || (FAULT == WRONG_AT_4096 && n == 4096);
    y[FAULT == STRAY ? i + (1LL << 40) : i] = (wrong ? 3 : 2) * value;
}
