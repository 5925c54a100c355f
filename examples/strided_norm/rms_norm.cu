// A file as an inference engine has it: a templated kernel on CUB, host headers and a launcher of its own. It knows
// nothing of fusetune.
#include <cuda_runtime.h>

#include <cstdint>
#include <cub/block/block_reduce.cuh>
#include <stdexcept>

#include "engine/vector.cuh"

namespace engine {

// A block for each token. The input may be a slice of a wider tensor, so its rows are `input_stride` apart.
template <typename scalar_t, int BLOCK_THREADS, int VEC>
__global__ void __launch_bounds__(BLOCK_THREADS)
    rms_norm_kernel(scalar_t *__restrict__ out, const scalar_t *__restrict__ input, int64_t input_stride,
                    const scalar_t *__restrict__ weight, float epsilon, int hidden) {
    using Vec = Vector<scalar_t, VEC>;
    using BlockReduce = cub::BlockReduce<float, BLOCK_THREADS>;
    __shared__ typename BlockReduce::TempStorage reduce_storage;
    __shared__ float inverse_rms;

    const Vec *row = reinterpret_cast<const Vec *>(input + blockIdx.x * input_stride);
    float squares = 0.0f;
    for (int i = threadIdx.x; i < hidden / VEC; i += BLOCK_THREADS) {
        const Vec x = row[i];
        for (int j = 0; j < VEC; j++) squares += float(x.item[j]) * float(x.item[j]);
    }
    squares = BlockReduce(reduce_storage).Sum(squares);
    if (threadIdx.x == 0) inverse_rms = rsqrtf(squares / hidden + epsilon);
    __syncthreads();

    Vec *out_row = reinterpret_cast<Vec *>(out + blockIdx.x * static_cast<int64_t>(hidden));
    for (int i = threadIdx.x; i < hidden / VEC; i += BLOCK_THREADS) {
        const Vec x = row[i], w = reinterpret_cast<const Vec *>(weight)[i];
        Vec y;
        for (int j = 0; j < VEC; j++) y.item[j] = scalar_t(float(x.item[j]) * inverse_rms * float(w.item[j]));
        out_row[i] = y;
    }
}

template <typename scalar_t, int BLOCK_THREADS = 256, int VEC = 1>
void rms_norm(cudaStream_t stream, scalar_t *out, const scalar_t *input, int64_t input_stride, const scalar_t *weight,
              float epsilon, int tokens, int hidden) {
    if (hidden % VEC != 0 || input_stride % VEC != 0) throw std::invalid_argument("rows are not whole vectors");
    rms_norm_kernel<scalar_t, BLOCK_THREADS, VEC>
        <<<tokens, BLOCK_THREADS, 0, stream>>>(out, input, input_stride, weight, epsilon, hidden);
    if (const cudaError_t error = cudaGetLastError()) throw std::runtime_error(cudaGetErrorString(error));
}

}  // namespace engine
