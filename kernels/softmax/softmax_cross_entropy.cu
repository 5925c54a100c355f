// Each row's loss and, from the same read of the row unless the design streams it, the gradient.
#include "prediction.cuh"
#include "totals.cuh"

KERNEL(THREADS)
softmax_cross_entropy(const T *__restrict__ x, const Index *__restrict__ labels, const float *__restrict__ dloss,
                      float *__restrict__ loss, T *__restrict__ dx, Index rows, Index classes, Index ignore_index,
                      Target target, float grad_scale) {
    for_each_row(Matrix(rows, classes, x, dx), [&](auto row) {
        const Index label = labels[row.index];
        const float scale = dloss ? grad_scale * dloss[row.index] : grad_scale;
        const auto xs = row.hold(x);

        auto tally = tally_row(row, xs, label, target.elsewhere);
        const Prediction prediction = tally.template predict<RowGroup>();
        const float gaps = tally.template total_gaps<RowGroup>();
        const bool ignored = label == ignore_index;
        if (row.leads()) loss[row.index] = ignored ? 0.0f : prediction.cross_entropy(target, gaps);

        if (!dx) return;
        if (ignored) return row.each([&](auto at) { at.store(dx, splat<at.width>(0.0f)); });
        row.each([&](auto at) {
            const int place = place_of<at.width>(label, at.column);
            at.store(dx, scale * prediction.errors(prediction.probability(xs(at)), place, target));
        });
    });
}
