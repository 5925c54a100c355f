// Both sums of the gradient from one read of it. A block takes a strip of LANES vectors and a run of FRAMES frames, and
// walks along the labels. Each thread sums df for its ITEMS frames in registers. The block sums dg over its run, and a
// second kernel adds the runs in order.
#include "../common/divide.cuh"
#include "../common/reduce.cuh"
#include "../common/vector.cuh"
#include "lattice.cuh"

constexpr int FRAMES = THREADS / LANES * ITEMS;
constexpr int WARP_FRAMES = WARP / LANES * ITEMS;
constexpr int COLUMNS = LANES * VEC;
constexpr int LOADS_IN_FLIGHT = 8;
constexpr int LABELS = LOADS_IN_FLIGHT / ITEMS;  // between two barriers

// A vector of dy with its gate, as loaded.
struct Gated {
    Packed<T, VEC> values;
    Packed<u8, VEC> open;

    DEVICE Floats<VEC> passed(bool has_gate) const {
        const Floats<VEC> all = widen(values);
        return has_gate ? generate<VEC>([&](int i) { return is_set(open, i) ? all[i] : 0.0f; }) : all;
    }
};

using WarpSums = float[THREADS / WARP][LABELS][COLUMNS];

// One thread's ITEMS frames of one vector of columns.
struct Frames {
    const T *dy;     // at its first frame and label 0
    const u8 *gate;  // likewise, or NULL
    Index label_step, frame_step;
    int count;  // of those that are inside the lattice
    Floats<VEC> df[ITEMS];

    // Adds LABELS labels from `first` on to df, and leaves each warp's sums over its frames in `sums`.
    DEVICE void add_labels(int first, int labels, WarpSums &sums) {
        Gated loaded[LABELS][ITEMS] = {};
#pragma unroll
        for (int j = 0; j < LABELS; j++) {
#pragma unroll
            for (int i = 0; i < ITEMS; i++) {
                if (i >= count || first + j >= labels) continue;
                const Index at = (first + j) * label_step + i * frame_step;
                loaded[j][i].values = load_packed<VEC>(dy + at);
                if (gate) loaded[j][i].open = load_packed<VEC>(gate + at);
            }
        }
#pragma unroll
        for (int j = 0; j < LABELS; j++) {
            Floats<VEC> dg;
#pragma unroll
            for (int i = 0; i < ITEMS; i++) {
                const Floats<VEC> passed = loaded[j][i].passed(gate);
                df[i] += passed;
                dg = i == 0 ? passed : dg + passed;
            }
#pragma unroll
            for (int distance = LANES; distance < WARP; distance *= 2) dg += shuffle_xor(dg, distance);
            if (threadIdx.x % WARP < LANES) store(&sums[threadIdx.x / WARP][j][threadIdx.x % LANES * VEC], dg);
        }
    }
};

// Adds up the first `warps` warps' sums. `out` is the strip's first column of the first label.
DEVICE void write_partials(const WarpSums &sums, int warps, int labels, int columns, float *out, Index width) {
    for (int i = threadIdx.x; i < LABELS * COLUMNS; i += THREADS) {
        const int label = i / COLUMNS, column = i % COLUMNS;
        if (label >= labels || column >= columns) continue;
        float total = 0.0f;
#pragma unroll 4
        for (int warp = 0; warp < warps; warp++) total += sums[warp][label][column];
        out[label * width + column] = total;
    }
}

// `partials` is [B][runs][U][H]. Only what lies inside a lattice is written. Without the second bound the
// assembler spills to fit one more block.
KERNEL(THREADS, 1)
joint_gradients(const T *__restrict__ dy, const u8 *__restrict__ gate, T *__restrict__ df, float *__restrict__ partials,
                Batch batch, Index width, Divisor strips, Divisor runs, float scale) {
    __shared__ __align__(WIDEST_ACCESS) WarpSums sums[2];  // used in turn, so that one barrier a step is enough
    const auto [batch_run, strip] = strips.divide(int(blockIdx.x));
    const auto [b, run] = runs.divide(batch_run);
    const Lattice lattice = batch[b];
    const Index first_column = Index(strip) * COLUMNS, column = first_column + threadIdx.x % LANES * VEC;
    const int first_frame = run * FRAMES + threadIdx.x / LANES * ITEMS;
    const int warps = ceil_div(min(max(lattice.frames - run * FRAMES, 0), FRAMES), WARP_FRAMES);
    const int columns = min(width - first_column, Index(COLUMNS));

    const Index start = lattice.row(min(first_frame, lattice.frames), 0) * width + column;
    Frames mine{dy + start, gate ? gate + start : nullptr, width, lattice.pitch * width,
                column < width ? lattice.frames - first_frame : 0};
    float *out = partials + Index(batch_run) * batch.most_labels * width + first_column;
#pragma unroll 1
    for (int u = 0, turn = 0; warps > 0 && u < lattice.labels; u += LABELS, turn ^= 1) {
        if (threadIdx.x / WARP < warps) mine.add_labels(u, lattice.labels, sums[turn]);
        __syncthreads();
        write_partials(sums[turn], warps, lattice.labels - u, columns, out + u * width, width);
    }

#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
        if (column < width && first_frame + i < batch.most_frames)
            store(df + (b * batch.most_frames + first_frame + i) * width + column, mine.df[i] * scale);
    }
}

// A thread for each W elements of dg.
KERNEL(THREADS)
joint_label_sums(const float *__restrict__ partials, T *__restrict__ dg, Batch batch, Index width,
                 Divisor per_utterance, int runs, Index count, float scale) {
    constexpr int W = vector_alignment<float, VEC> / sizeof(float);
    const Index position = (Index(blockIdx.x) * THREADS + threadIdx.x) * W;
    if (position >= count) return;
    const auto [b, within] = per_utterance.divide(position);
    const Lattice lattice = batch[b];
    const int written = within < lattice.labels * width ? ceil_div(lattice.frames, FRAMES) : 0;

    Floats<W> total{};
#pragma unroll 2
    for (int run = 0; run < written; run++)
        total += load<W>(partials + (b * runs + run) * per_utterance.value + within);
    store(dg + position, total * scale);
}
