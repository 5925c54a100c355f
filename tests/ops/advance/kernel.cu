// READS makes a variant slower, and STRAY makes it fault.

extern "C" __global__ void advance(const volatile float *x, int *cursor, float *y, long long n) {
    const long long i = blockIdx.x * 256LL + threadIdx.x;
    if (i >= n) return;
    if (i == 0 && cursor && (*cursor)++ != 0) __trap();
    float value = 0.0f;
    for (int read = 0; read < READS; read++) value = x[i];
    y[STRAY ? i + (1LL << 44) : i] = value;
}
