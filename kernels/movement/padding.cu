// Between a padded batch [B, L, D] and its packed rows [M, D]. Both directions count through the padded tensor, where a
// position gives its sequence by a division; in the packed one that would take a search.
#include "move.cuh"

// A run that is all inside a sequence, or all padding.
struct Stretch {
    Index length, packed;
    bool live;
};

// `slot` is L * D, the room for one sequence.
DEVICE Stretch find(Index position, const Index *offsets, Divisor slot, Index width) {
    const auto [sequence, within] = slot.divide(position);
    const Index start = offsets[sequence] * width, used = offsets[sequence + 1] * width - start;
    return {(within < used ? used : slot.value) - within, start + within, within < used};
}

KERNEL(THREADS) pad(const T *x, const Index *offsets, T *y, Index count, Divisor slot, Index width, Element value) {
    const auto route = [&](Index position) {
        const Stretch stretch = find(position, offsets, slot, width);
        return Run{stretch.length, stretch.live ? x + stretch.packed : nullptr, y + position};
    };
    move(count, route, value);
}

KERNEL(THREADS) unpad(const T *x, const Index *offsets, T *y, Index count, Divisor slot, Index width) {
    move(count, [&](Index position) {
        const Stretch stretch = find(position, offsets, slot, width);
        return Run{stretch.length, x + position, stretch.live ? y + stretch.packed : nullptr};
    });
}
