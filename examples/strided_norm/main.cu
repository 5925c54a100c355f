// Keeps the engine's own launcher, and lets a tuned header choose its template arguments:
//
//     fusetune sweep op.json
//     fusetune dispatch strided_norm --configs-only -o tuned.h
//     nvcc -arch=native -Iinclude main.cu -o main && ./main
#include <cuda_fp16.h>

#include <cstdio>

#include "rms_norm.cu"
#include "tuned.h"

static void tuned_rms_norm(const cudaDeviceProp &gpu, half *out, const half *input, int64_t stride, const half *weight,
                           float epsilon, int tokens, int hidden) {
    switch (ft_strided_norm_f16_select(gpu.name, 10 * gpu.major + gpu.minor, gpu.multiProcessorCount, input, weight,
                                       out, tokens, hidden, stride, epsilon)) {
#define LAUNCH(number, BLOCK_THREADS, VEC) \
    case number:                           \
        return engine::rms_norm<half, BLOCK_THREADS, VEC>(nullptr, out, input, stride, weight, epsilon, tokens, hidden);
        FT_STRIDED_NORM_F16_CONFIGS(LAUNCH)
#undef LAUNCH
    default: throw std::invalid_argument("not a valid call of rms_norm");
    }
}

static void check(cudaError_t error) {
    if (error) throw std::runtime_error(cudaGetErrorString(error));
}

static half *filled(int count, float value) {
    half *data = nullptr;
    check(cudaMallocManaged(&data, count * sizeof(half)));
    for (int i = 0; i < count; i++) data[i] = value;
    return data;
}

// A row of threes has an RMS of three, so with weights of two every output is two.
int main() try {
    constexpr int TOKENS = 64, HIDDEN = 4096, STRIDE = 3 * HIDDEN;
    cudaDeviceProp gpu;
    check(cudaGetDeviceProperties(&gpu, 0));
    half *out = filled(TOKENS * HIDDEN, 0);
    tuned_rms_norm(gpu, out, filled(TOKENS * STRIDE, 3), STRIDE, filled(HIDDEN, 2), 1e-6f, TOKENS, HIDDEN);
    check(cudaDeviceSynchronize());
    std::printf("the last output is %g\n", float(out[TOKENS * HIDDEN - 1]));
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
