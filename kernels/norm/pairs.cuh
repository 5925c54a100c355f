// Tensors whose last extent is 2. They promise only a float's alignment.
#pragma once

#include "../common/floats.cuh"

DEVICE Floats<2> load_pair(const float *pairs, Index i) { return {pairs[2 * i], pairs[2 * i + 1]}; }

DEVICE void store_pair(float *pairs, Index i, const Floats<2> &pair) {
    pairs[2 * i] = pair[0];
    pairs[2 * i + 1] = pair[1];
}
