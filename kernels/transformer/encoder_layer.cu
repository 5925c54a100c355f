// What an encoder layer needs between the ops that it calls: putting heads apart and together again, and a sum.
#include "../common/divide.cuh"
#include "../common/vector.cuh"

constexpr int THREADS = 128, VEC = WIDEST_ACCESS / sizeof(T);

// Up to three tensors [B, H, L, D], and one [B * L, tensors, H, D] in which they lie side by side.
struct Heads {
    T *together, *apart[3];
    Index tokens, width;
    Divisor length, depth;

    // A block takes a token at a time. Both places are contiguous within a head, so W must divide D.
    template <int W, class Move>
    DEVICE void each(Move move) const {
        const int tensors = apart[1] ? 3 : 1;
        for (Index token = blockIdx.x; token < tokens; token += gridDim.x) {
            const auto [sequence, position] = length.divide(token);
            for (Index column = threadIdx.x * W; column < width; column += THREADS * W) {
                const auto [head, d] = depth.divide(column);
                const Index place =
                    sequence * length.value * width + (head * length.value + position) * depth.value + d;
#pragma unroll
                for (int i = 0; i < 3; i++)
                    if (i < tensors)
                        move(Constant<W>{}, together + (token * tensors + i) * width + column, apart[i] + place);
            }
        }
    }

    template <class Move>
    DEVICE void each(Move move) const {
        depth.value % VEC == 0 ? each<VEC>(move) : each<1>(move);
    }
};

KERNEL(THREADS) split_heads(T *together, T *q, T *k, T *v, Index tokens, Index E, Divisor L, Divisor D) {
    Heads{together, {q, k, v}, tokens, E, L, D}.each(
        [](auto width, const T *from, T *to) { store_packed(to, load_packed<decltype(width)::value>(from)); });
}

KERNEL(THREADS) merge_heads(T *together, T *q, T *k, T *v, Index tokens, Index E, Divisor L, Divisor D) {
    Heads{together, {q, k, v}, tokens, E, L, D}.each(
        [](auto width, T *to, const T *from) { store_packed(to, load_packed<decltype(width)::value>(from)); });
}

// a and b are scratch, and so aligned; the sum may be the caller's, or a itself.
KERNEL(THREADS) add(const T *a, const T *b, T *sum, Index count) {
    const Index first = (Index(blockIdx.x) * THREADS + threadIdx.x) * VEC;
    if (first + VEC <= count && is_aligned<VEC>(sum)) {
        store(sum + first, load<VEC>(a + first) + load<VEC>(b + first));
        return;
    }
    for (Index i = first; i < min(first + VEC, count); i++) store(sum + i, load<1>(a + i) + load<1>(b + i));
}
