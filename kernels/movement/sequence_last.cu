// Copies each sequence's last step.
#include "batch.cuh"

KERNEL(THREADS) sequence_last(const T *x, const Index *lengths, T *y, Batch batch) {
    move(batch.count * batch.width.value, [&](Index position) {
        const auto [sequence, column] = batch.width.divide(position);
        const Index source = batch.position(batch.length(lengths, sequence) - 1, sequence, column);
        return Run{batch.width.value - column, x + source, y + position};
    });
}
