// A matrix of 4-bit weights times a vector of 8-bit activations, as a local LLM runner decodes a token.
#include <cuda_fp16.h>
#include <stdint.h>

#include "block.h"

struct MatvecArgs {
    const WeightBlock *weights;
    const int8_t *activations;
    const float *activation_scales;  // one for each block
    float *result;
    int rows;
    int blocks_per_row;
};

// A block is 18 bytes, so its words are aligned to two bytes only.
static __device__ __forceinline__ int load_word(const uint8_t *bytes, int word) {
    const uint16_t *halves = reinterpret_cast<const uint16_t *>(bytes) + 2 * word;
    return halves[0] | halves[1] << 16;
}

// The dot product over WORDS of the block's four words. Each holds four weights from both halves of the block.
template <int WORDS>
static __device__ __forceinline__ float partial_dot(const WeightBlock &block, const int *activations, int first_word) {
    constexpr int NIBBLES = 0x0f0f0f0f, MINUS_OFFSETS = 0xf8f8f8f8;
    int sum = 0;
#pragma unroll
    for (int word = first_word; word < first_word + WORDS; word++) {
        const int packed = load_word(block.nibbles, word);
        const int low = activations[word], high = activations[word + BLOCK_WORDS];
        sum = __dp4a(packed & NIBBLES, low, __dp4a(packed >> 4 & NIBBLES, high, sum));
        sum = __dp4a(MINUS_OFFSETS, low, __dp4a(MINUS_OFFSETS, high, sum));
    }
    return __half2float(__ushort_as_half(block.scale)) * sum;
}

// A warp takes ROWS rows, and a lane takes WORDS words of a block at a time.
template <int WARPS, int ROWS, int WORDS>
static __global__ void __launch_bounds__(32 * WARPS) matvec_q4_q8(const MatvecArgs args) {
    constexpr int LANES_PER_BLOCK = BLOCK_WORDS / WORDS;
    const int first_row = (blockIdx.x * WARPS + threadIdx.y) * ROWS;
    float sums[ROWS] = {};
    for (int block = threadIdx.x / LANES_PER_BLOCK; block < args.blocks_per_row; block += 32 / LANES_PER_BLOCK) {
        const int *activations = reinterpret_cast<const int *>(args.activations + block * BLOCK_WEIGHTS);
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            const int64_t row = min(first_row + i, args.rows - 1);
            const WeightBlock &weights = args.weights[row * args.blocks_per_row + block];
            const float dot = partial_dot<WORDS>(weights, activations, threadIdx.x % LANES_PER_BLOCK * WORDS);
            sums[i] += args.activation_scales[block] * dot;
        }
    }
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        for (int step = 16; step > 0; step /= 2) sums[i] += __shfl_xor_sync(~0u, sums[i], step);
        if (threadIdx.x == 0 && first_row + i < args.rows) args.result[first_row + i] = sums[i];
    }
}
