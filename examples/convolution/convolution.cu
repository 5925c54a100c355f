// A 2-D convolution as it is written for a tuner: every choice is a macro, and the filter is in constant memory.
//
//   block_size_x, block_size_y   the threads of a block
//   tile_size_x, tile_size_y     the outputs of a thread
//   use_shared                   stage the block's input in shared memory, which can take more than 48 KB
//   row_padding                  floats added to each staged row, against bank conflicts

constexpr int FILTER = 7;
constexpr int OUTPUT_WIDTH = block_size_x * tile_size_x, OUTPUT_HEIGHT = block_size_y * tile_size_y;
constexpr int INPUT_WIDTH = OUTPUT_WIDTH + FILTER - 1, INPUT_HEIGHT = OUTPUT_HEIGHT + FILTER - 1;

__constant__ float filter[FILTER][FILTER];

// The image has a border, so it is FILTER - 1 larger each way than the output.
extern "C" __global__ void __launch_bounds__(block_size_x *block_size_y)
    convolution(float *__restrict__ output, const float *__restrict__ image, int height, int width) {
    const int top = blockIdx.y * OUTPUT_HEIGHT, left = blockIdx.x * OUTPUT_WIDTH;
    // Past the image's edge any pixel will do, since the outputs that use it are not stored.
    const auto load = [&](int y, int x) {
        return image[min(top + y, height + FILTER - 2) * (width + FILTER - 1) + min(left + x, width + FILTER - 2)];
    };

#if use_shared
    extern __shared__ float staged[];
    constexpr int PITCH = INPUT_WIDTH + row_padding;
    for (int y = threadIdx.y; y < INPUT_HEIGHT; y += block_size_y)
        for (int x = threadIdx.x; x < INPUT_WIDTH; x += block_size_x) staged[y * PITCH + x] = load(y, x);
    __syncthreads();
    const auto pixel = [&](int y, int x) { return staged[y * PITCH + x]; };
#else
    const auto pixel = load;
#endif

    // A thread's outputs are adjacent down a column, so each pixel that it reads serves several of them.
    const int first_y = threadIdx.y * tile_size_y;
#pragma unroll
    for (int column = 0; column < tile_size_x; column++) {
        const int x = threadIdx.x + column * block_size_x;
        float sums[tile_size_y] = {};
#pragma unroll
        for (int row = 0; row < tile_size_y; row++)
#pragma unroll
            for (int tap = 0; tap < FILTER * FILTER; tap++)
                sums[row] += filter[tap / FILTER][tap % FILTER] * pixel(first_y + row + tap / FILTER, x + tap % FILTER);
#pragma unroll
        for (int row = 0; row < tile_size_y; row++)
            if (top + first_y + row < height && left + x < width)
                output[(top + first_y + row) * width + left + x] = sums[row];
    }
}
