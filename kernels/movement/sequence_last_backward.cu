// Puts dy at each sequence's last step and zeros elsewhere, writing each element once.
#include "batch.cuh"

KERNEL(THREADS) sequence_last_backward(const T *dy, const Index *lengths, T *dx, Batch batch) {
    move(batch.elements(), [&](Index position) {
        const auto [time, sequence, column] = batch.find(position);
        const bool last = time == batch.length(lengths, sequence) - 1;
        return Run{batch.width.value - column, last ? dy + sequence * batch.width.value + column : nullptr,
                   dx + position};
    });
}
