// The RNN-T loss and its gradient for the logits, which are read twice. No log-softmax is stored.
//
//   loss_exits     each cell's softmax normaliser, and the log-probabilities of its blank and its label
//   loss_paths     the sums over paths (paths.cuh), and the loss
//   loss_gradient  softmax times the probability of passing through the cell, less that of each exit
#include "../common/divide.cuh"
#include "../softmax/exponentials.cuh"
#include "paths.cuh"

// softmax(x) = exp(x - top) * share
struct alignas(8) Normaliser {
    float top, share;
};

struct Cell {
    int utterance;
    int place;  // in the workspace
    int label;  // the class that leads to the next label, or -1 after the last
};

// From a row of the logits to its cell.
struct Cells {
    Batch batch;
    const Index *labels;
    Divisor per_utterance, per_frame;  // of a padded lattice
    int utterances;

    DEVICE bool is_live(int row) const {
        if (batch.is_packed()) return true;
        const auto [b, within] = per_utterance.divide(row);
        const auto [t, u] = per_frame.divide(within);
        return batch[b].holds(t, u);
    }

    DEVICE Cell operator[](int row) const {
        const int b = batch.is_packed() ? find_utterance(row) : per_utterance.divide(row).quotient;
        const Lattice lattice = batch[b];
        const int within = row - lattice.first;
        const int t = batch.is_packed() ? u32(within) / u32(lattice.pitch) : per_frame.divide(within).quotient;
        const int u = within - t * lattice.pitch;
        const int label = u + 1 < lattice.labels ? labels[b * (batch.most_labels - 1) + u] : -1;
        return {b, place_of(lattice, t, u), label};
    }

private:
    DEVICE int find_utterance(int row) const {
        int b = 0;
#pragma unroll 1
        for (int step = 1 << (31 - __clz(utterances)); step > 0; step >>= 1) {
            if (b + step < utterances && int(batch.offsets[b + step]) <= row) b += step;
        }
        return b;
    }
};

template <class AnyRow, class Logits>
DEVICE Exponentials exponentials_of(const AnyRow &row, const Logits &xs) {
    if constexpr (OVERFLOW == Overflow::streamed) return row_exponentials(row, xs, LOG2_E);
    const float top = row_maximum(row, xs);
    return {top, row.sum([&](auto at) { return sum(exponential(xs(at), top, LOG2_E)); })};
}

KERNEL(THREADS)
loss_exits(const T *__restrict__ x, Normaliser *__restrict__ normalisers, Exits<float> *__restrict__ exits, Cells cells,
           Index rows, Index classes, int blank) {
    const Matrix matrix(rows, classes, x);
    for_each_row(matrix, [&](auto row) {
        const bool live = cells.is_live(row.index);
        if (LANES >= WARP && !live) return;  // a shorter row stays, for the other rows of its warp
        const auto xs = row.cache([&](auto at) { return live ? at.load_packed(x) : Packed<T, decltype(at)::width>{}; });
        const Exponentials known = exponentials_of(row, xs);
        if (!live || !row.leads()) return;

        const Cell cell = cells[row.index];
        const float log_total = fast_log2(known.total);
        const auto log_probability = [&](int column) {
            const Slot<1, Place::beyond> at{0, row.index * classes + column, column, &matrix.tiles};
            return (at.load(x)[0] - known.top) * LOG2_E - log_total;
        };
        exits[cell.place] = {log_probability(blank), cell.label < 0 ? -INF : log_probability(cell.label)};
        normalisers[row.index] = {known.top, fast_reciprocal(known.total)};
    });
}

// Subtracts `amount` in one column, if the slot has it. Few vectors do, and the others pay a single test.
template <class At>
DEVICE void subtract_at(Floats<At::width> &values, const At &at, int column, float amount) {
    const u32 item = column - int(at.column);
    if (item < At::width)
        values = generate<At::width>([&](int i) { return i == item ? values[i] - amount : values[i]; });
}

KERNEL(THREADS)
loss_gradient(const T *__restrict__ x, const float *__restrict__ dloss, T *__restrict__ dx,
              const Normaliser *__restrict__ normalisers, Workspace workspace, Cells cells, Index rows, Index classes,
              int blank) {
    for_each_row(Matrix(rows, classes, x, dx), [&](auto row) {
        if (!cells.is_live(row.index)) {
            row.each([&](auto at) { at.store(dx, splat<decltype(at)::width>(0.0f)); });
            return;
        }
        const auto xs = row.cache(x);
        const Normaliser normaliser = normalisers[row.index];
        const Cell cell = cells[row.index];
        const double arrival = workspace.arrivals[cell.place] - workspace.totals[cell.utterance];
        const Exits<double> onward = workspace.onwards[cell.place];
        const float weight = dloss ? dloss[cell.utterance] : 1.0f;
        const Exits<float> flow{weight * fast_exp2(float(arrival + onward.blank)),
                                weight * fast_exp2(float(arrival + onward.label))};
        const float share = (flow.blank + flow.label) * normaliser.share;

        row.each([&](auto at) {
            auto gradient = exponential(xs(at), normaliser.top, LOG2_E) * share;
            subtract_at(gradient, at, blank, flow.blank);
            subtract_at(gradient, at, cell.label, flow.label);
            at.store(dx, gradient);
        });
    });
}
