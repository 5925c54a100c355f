extern "C" __global__ void add(const float *x, float *y, long long count) {
    const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
    if (i < count) y[i] += x[i];
}
