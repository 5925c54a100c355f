// The reference: a thread for each output, in double. A reference takes every tensor as an argument.

constexpr int FILTER = 7;

extern "C" __global__ void naive(float *output, const float *image, const float *taps, int width) {
    const int y = blockIdx.y, x = blockIdx.x * blockDim.x + threadIdx.x;
    if (x >= width) return;
    double sum = 0.0;
    for (int i = 0; i < FILTER; i++)
        for (int j = 0; j < FILTER; j++)
            sum += double(taps[i * FILTER + j]) * image[(y + i) * (width + FILTER - 1) + x + j];
    output[y * width + x] = float(sum);
}
