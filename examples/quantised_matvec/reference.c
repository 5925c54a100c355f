#include <fusetune/reference.h>
#include <math.h>

#include "block.h"

enum { F16_FRACTIONS = 1024, F16_BIAS = 15 };

/* The "make" function of `weights`: random nibbles, and scales from 1/64 to 1/4. */
void make_weights(const ft_args *args, void *out) {
    const int64_t blocks = ft_dim(args, "blocks"), first = ft_start(args, "rows") * blocks;
    WeightBlock *weights = out;
    for (int64_t block = 0; block < ft_dim(args, "rows") * blocks; block++) {
        const int64_t draw = (first + block) * (int64_t)sizeof(WeightBlock);
        weights[block].scale = (uint16_t)((F16_BIAS - 6 + 4 * ft_random(args, draw)) * F16_FRACTIONS);
        for (int i = 0; i < BLOCK_BYTES; i++)
            weights[block].nibbles[i] = (uint8_t)(256 * ft_random(args, draw + 1 + i));
    }
}

static double f16_value(uint16_t bits) {
    const int exponent = bits / F16_FRACTIONS % 32;
    const double fraction = (double)(bits % F16_FRACTIONS) / F16_FRACTIONS;
    const double size = exponent ? ldexp(1 + fraction, exponent - F16_BIAS) : ldexp(fraction, 1 - F16_BIAS);
    return bits >> 15 ? -size : size;
}

static double weight_at(const WeightBlock *block, int i) {
    const int nibble = i < BLOCK_BYTES ? block->nibbles[i] % 16 : block->nibbles[i - BLOCK_BYTES] / 16;
    return f16_value(block->scale) * (nibble - WEIGHT_OFFSET);
}

void reference(const ft_args *args) {
    const int64_t rows = ft_dim(args, "rows"), blocks = ft_dim(args, "blocks");
    const WeightBlock *weights = ft_in_raw(args, "weights");
    const double *activations = ft_in(args, "activations"), *scales = ft_in(args, "activation_scales");
    double *result = ft_out(args, "result");

    for (int64_t row = 0; row < rows; row++)
        for (int64_t block = 0; block < blocks; block++, weights++)
            for (int i = 0; i < BLOCK_WEIGHTS; i++)
                result[row] += weight_at(weights, i) * scales[block] * activations[block * BLOCK_WEIGHTS + i];
}
