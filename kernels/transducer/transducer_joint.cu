// y(t, u) = drop(relu(f(t) + g(u))), which is bound by its writes. A thread keeps one vector of FRAMES rows of f in
// registers and walks along the labels, so that each load of g serves FRAMES stores.
#include "../common/divide.cuh"
#include "../common/random.cuh"
#include "lattice.cuh"

constexpr float PADDING = -1.0f;

struct Joint {
    T *y;
    u8 *gate;
    Index relu;
    Dropout dropout;

    // `position` is where the elements would be if the lattice were padded.
    DEVICE void write(Index at, Floats<VEC> sums, Index position) const {
        if (relu) sums = map(Max{}, sums, splat<VEC>(0.0f));
        const auto is_open = [&](int i) { return !relu || sums[i] > 0.0f; };
        if (dropout.threshold == 0) return put(at, sums, is_open);
        const Kept<VEC> kept = dropout.kept<VEC>(position & -VEC);  // the mask shows the compiler the alignment
        put(at, dropout.apply(sums, kept), [&](int i) { return kept[i] && is_open(i); });
    }

    DEVICE void write_padding(Index at) const {
        put(at, splat<VEC>(PADDING), [](int) { return false; });
    }

private:
    template <class IsOpen>
    DEVICE void put(Index at, const Floats<VEC> &values, IsOpen is_open) const {
        store_unsplit(y + at, narrow<T>(values));
        if (gate) store_unsplit(gate + at, generate_mask<VEC>(is_open));
    }
};

// grid.x shares out the vectors of each utterance's runs of frames, and grid.y the labels.
KERNEL(THREADS)
transducer_joint(const T *__restrict__ f, const T *__restrict__ g, Joint joint, Batch batch, Divisor vectors,
                 Divisor runs, Index count) {
    const Index item = Index(blockIdx.x) * THREADS + threadIdx.x;
    if (item >= count) return;
    const auto [batch_run, vector] = vectors.divide(item);
    const auto [b, run] = runs.divide(int(batch_run));
    const Index width = vectors.value * VEC, column = vector * VEC;
    const int first = run * FRAMES;
    const Lattice lattice = batch[b];
    const int end = batch.is_packed() ? lattice.frames : batch.most_frames;
    if (first >= end) return;

    const int f_row = b * batch.most_frames + first;
    Packed<T, VEC> fs[FRAMES] = {};
#pragma unroll
    for (int i = 0; i < FRAMES; i++) {
        if (first + i < lattice.frames) fs[i] = load_packed<VEC>(f + (f_row + i) * width + column);
    }

#pragma unroll 1
    for (int u = blockIdx.y; u < lattice.pitch; u += gridDim.y) {
        const Floats<VEC> gs =
            lattice.holds(first, u) ? load<VEC>(g + (b * batch.most_labels + u) * width + column) : Floats<VEC>{};
        Index at = lattice.row(first, u) * width + column;
        Index position = (f_row * batch.most_labels + u) * width + column;
#pragma unroll
        for (int i = 0; i < FRAMES; i++, at += lattice.pitch * width, position += batch.most_labels * width) {
            if (lattice.holds(first + i, u)) {
                joint.write(at, widen(fs[i]) + gs, position);
            } else if (first + i < end) {
                joint.write_padding(at);
            }
        }
    }
}
