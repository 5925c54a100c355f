extern "C" __global__ void expand(const long long *offsets, const T *x, const T *bias, int *calls, T *y, int *sizes,
                                  unsigned char *biased, int segments, int width, int pitch, float gain,
                                  int by_columns) {
    const int k = blockIdx.x;
    for (int e = threadIdx.x; e < width; e += BLOCK) {
        const float value = gain * float(x[by_columns ? e * segments + k : k * 3 * width + e]);
        for (long long row = offsets[k]; row < offsets[k + 1]; row++)
            y[row * pitch + e] = T(value + (bias ? float(bias[e]) : 0.0f));
    }
    if (threadIdx.x != 0) return;
    if (sizes) sizes[k] = int(offsets[k + 1] - offsets[k]);
    if (k == 0 && calls) ++*calls;
    if (k == 0 && biased) *biased = 1;
}
