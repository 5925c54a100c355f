// A header of op.json beside the CUDA runtime API: its memory, its stream, its graph capture and a kernel of its own.
#include <cuda_runtime.h>

#define FUSETUNE_IMPLEMENTATION
#include "tuned.h"

constexpr int COLUMNS = 256;

__global__ void count_up(float *values) { values[threadIdx.x] = float(threadIdx.x); }

int main() {
    float *x = nullptr, *y = nullptr, *scratch = nullptr;
    const size_t bytes = ft_shift_f32_scratch_bytes(1, COLUMNS, 0, FT_SHIFT_MODE_PLAIN, 0);
    cudaMalloc(&x, COLUMNS * sizeof(float));
    cudaMalloc(&y, COLUMNS * sizeof(float));
    cudaMalloc(&scratch, bytes);
    cudaStream_t stream = nullptr;
    cudaStreamCreate(&stream);

    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    count_up<<<1, COLUMNS, 0, stream>>>(x);
    if (ft_shift_f32(stream, x, x, nullptr, y, 1, COLUMNS, 0, FT_SHIFT_MODE_PLAIN, 0, scratch, bytes) != CUDA_SUCCESS)
        return 1;
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&replay, graph);
    cudaGraphLaunch(replay, stream);

    float got[COLUMNS];
    if (cudaMemcpy(got, y, sizeof got, cudaMemcpyDeviceToHost) != cudaSuccess || cudaGetLastError() != cudaSuccess)
        return 2;
    for (int i = 0; i < COLUMNS; i++)
        if (got[i] != float(i * (i % 4))) return 3;
    return 0;
}
