// Keeps each sequence up to its length, and fills the rest without reading it.
#include "batch.cuh"

KERNEL(THREADS) sequence_mask(const T *x, const Index *lengths, T *y, Batch batch, Element value) {
    const auto route = [&](Index position) {
        const auto [time, sequence, column] = batch.find(position);
        const bool live = time < batch.length(lengths, sequence);
        return Run{batch.width.value - column, live ? x + position : nullptr, y + position};
    };
    move(batch.elements(), route, value);
}
