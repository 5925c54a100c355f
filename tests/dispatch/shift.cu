// y = (x - the row's mean, if centred) * weights[column % 4] * factor + bias[column % period]

__constant__ float weights[4];

struct alignas(4 * VEC) Pack {
    float item[VEC];
};

extern "C" __global__ void sum_rows(const float *x, float *sums, long long rows, long long columns) {
    for (long long row = blockIdx.x; row < rows; row += gridDim.x) {
        float sum = 0;
        for (long long i = threadIdx.x; i < columns; i += 32) sum += x[row * columns + i];
        for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0U, sum, step);
        if (threadIdx.x == 0) sums[row] = sum;
    }
}

extern "C" __global__ void shift(const Pack *x, const float *bias, const float *sums, Pack *y, long long rows,
                                 long long any_columns, long long period, bool centred, float factor) {
    const long long columns = WIDTH ? WIDTH : any_columns, index = blockIdx.x * 128LL + threadIdx.x;
    if (index * VEC >= rows * columns) return;
    const float mean = centred ? sums[index * VEC / columns] / columns : 0;
    Pack pack = x[index];
    for (int i = 0; i < VEC; i++) {
        const long long column = index * VEC % columns + i;
        pack.item[i] = (pack.item[i] - mean) * weights[column % 4] * factor + (bias ? bias[column % period] : 0);
    }
    y[index] = pack;
}
