// Where the cells of each utterance lie in a lattice tensor, padded or packed.
#pragma once

#include "../common/base.cuh"

// Cell (t, u) is row first + t * pitch + u, for t < frames and u < labels. The manifests keep rows under 2^30.
struct Lattice {
    int first, pitch;
    int frames, labels;

    DEVICE bool holds(int t, int u) const { return t < frames && u < labels; }
    DEVICE Index row(int t, int u) const { return first + t * pitch + u; }
};

// In a manifest: [{"ptr": "f_len"}, {"ptr": "g_len"}, {"ptr": "offsets"}, {"i32": "L"}, {"i32": "U"}, {"i32": 0}].
struct Batch {
    const Index *f_len, *g_len, *offsets;
    int most_frames, most_labels;
    int uncounted_labels;  // 1 where y_len stands in for g_len

    DEVICE bool is_packed() const { return offsets; }

    DEVICE Lattice operator[](int b) const {
        const int frames = f_len[b], labels = int(g_len[b]) + uncounted_labels;
        if (is_packed()) return {int(offsets[b]), labels, frames, labels};
        return {b * most_frames * most_labels, most_labels, frames, labels};
    }
};
