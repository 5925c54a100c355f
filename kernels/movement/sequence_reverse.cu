// Reverses each sequence up to its length, and copies the rest.
#include "batch.cuh"

KERNEL(THREADS) sequence_reverse(const T *x, const Index *lengths, T *y, Batch batch) {
    move(batch.elements(), [&](Index position) {
        const auto [time, sequence, column] = batch.find(position);
        const Index length = batch.length(lengths, sequence);
        const Index source = time < length ? batch.position(length - 1 - time, sequence, column) : position;
        return Run{batch.width.value - column, x + source, y + position};
    });
}
