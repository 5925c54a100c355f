// Elementwise bf16 kernels whose machine instructions have been counted, for calibrating the weights. Each comes at two
// depths, so that a subtraction leaves the cost of eight elements without the set-up.
#include <cuda_bf16.h>

__device__ float exp2_fast(float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

__device__ float reciprocal_fast(float x) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

__device__ float tanh_fast(float x) {
    asm("tanh.approx.f32 %0, %0;" : "+f"(x));
    return x;
}

__device__ float tanh_argument(float x) { return x * fmaf(x * x, 0.0356774F, 0.797885F); }

__device__ uint4 philox(unsigned counter, unsigned seed) {
    uint4 c = {counter, 0, 0, 0};
    for (unsigned round = 0; round < 10; round++)
        c = {__umulhi(0xCD9E8D57, c.z) ^ c.y ^ (seed + round * 0x9E3779B9), 0xCD9E8D57 * c.z,
             __umulhi(0xD2511F53, c.x) ^ c.w ^ (seed + round * 0xBB67AE85), 0xD2511F53 * c.x};
    return c;
}

__device__ unsigned word(const uint4 &vector, int index) { return (&vector.x)[index]; }

template <int DEPTH, class Formula>
__device__ void map(uint4 *data, Formula formula) {
    uint4 vectors[DEPTH];
    for (int i = 0; i < DEPTH; i++) vectors[i] = data[threadIdx.x + 32 * i];
#pragma unroll
    for (int i = 0; i < DEPTH; i++) {
        const unsigned at = threadIdx.x + 32 * i;
#pragma unroll
        for (int j = 0; j < 4; j++) {
            __nv_bfloat162 &pair = reinterpret_cast<__nv_bfloat162 *>(&vectors[i])[j];
            pair = __floats2bfloat162_rn(formula(__low2float(pair), at, 2 * j),
                                         formula(__high2float(pair), at, 2 * j + 1));
        }
        data[at] = vectors[i];
    }
}

#define AT_DEPTH(name, depth, formula)                                                   \
    extern "C" __global__ void name##_##depth(uint4 *data, float scale, unsigned seed) { \
        map<depth>(data, [=](float x, unsigned at, int k) { return formula; });          \
    }
#define RECIPE(name, formula) AT_DEPTH(name, 1, formula) AT_DEPTH(name, 2, formula)

RECIPE(multiply, (x * scale))
RECIPE(fast_exponential, exp2_fast(x *scale) * scale)
RECIPE(exponential, expf(x *scale) * scale)
RECIPE(division, scale / x)
RECIPE(fast_silu, (x * reciprocal_fast(1 + exp2_fast(x * -1.442695F))))
RECIPE(silu, x / (1 + expf(-x)))
RECIPE(fast_tanh_gelu, fmaf(0.5F * x, tanh_fast(tanh_argument(x)), 0.5F * x))
RECIPE(tanh_gelu, fmaf(0.5F * x, tanhf(tanh_argument(x)), 0.5F * x))
RECIPE(erf_gelu, fmaf(0.5F * x, erff(x * 0.707107F), 0.5F * x))
RECIPE(erf_gelu_slope, fmaf(0.5F, erff(x * 0.707107F), 0.5F) + x * 0.398942F * expf(-0.5F * x * x))
RECIPE(dropout_32_bits, word(philox(2 * at + k / 4, seed), k % 4) < seed ? x * scale : 0)
RECIPE(dropout_16_bits, (word(philox(at, seed), k / 2) >> 16 * (k % 2) & 0xffff) < seed ? x * scale : 0)
