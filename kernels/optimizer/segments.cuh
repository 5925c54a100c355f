// Many tensors as segments of one flat buffer. Work is cut by position, never by segment, so empty, tiny and unaligned
// segments cost no launch, no idle block and no narrow access.
#pragma once

#include "../common/floats.cuh"

// The segments first to last, which hold some run of positions.
struct Segments {
    const Index *offsets;
    Index first, last;

    // The last segment that starts at or before `position`, which is not an empty one.
    DEVICE Index find(Index position) const {
        Index low = first, high = last;
#pragma unroll 1
        while (low < high) {
            const Index middle = (low + high + 1) >> 1;
            if (offsets[middle] <= position) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return low;
    }

    // Those that hold the positions [begin, end).
    DEVICE Segments covering(Index begin, Index end) const {
        const Index start = find(begin);
        return {offsets, start, end <= offsets[start + 1] ? start : Segments{offsets, start, last}.find(end - 1)};
    }

    // For W positions from `position` on, the entry of `values` that belongs to the segment of each.
    template <int W>
    DEVICE Floats<W> spread(const float *values, Index position) const {
        if (first == last) return splat<W>(values[first]);
        return generate<W>([&](int i) { return values[find(position + i)]; });
    }
};
