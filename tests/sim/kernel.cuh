// What the simulator's test kernels share.
#pragma once

#include <cuda/std/cassert>

constexpr int THREADS = 128;

#define KERNEL(name) extern "C" __global__ void name(int *data)
#define TID int(threadIdx.x)

__device__ inline int sum_of(const int *data, int first, int end) {
    int sum = 0;
    for (int i = first; i < end; i++) sum += data[i];
    return sum;
}
