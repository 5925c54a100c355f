#pragma once

namespace engine {

// Moves with one load or store.
template <typename scalar_t, int VEC>
struct alignas(sizeof(scalar_t) * VEC) Vector {
    scalar_t item[VEC];
};

}  // namespace engine
