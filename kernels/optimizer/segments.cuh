// Many tensors as segments of one flat buffer. Work is cut by position, never by segment, so empty, tiny and unaligned
// segments cost no launch, no idle block and no narrow access.
#pragma once

#include "../common/row.cuh"

constexpr int CHUNK = LANES * ITEMS * VEC;

// The segments first to last. In a manifest, all of them: [{"ptr": "offsets"}, {"i32": 0}, {"i32": "K - 1"}].
struct Segments {
    const Index *offsets;
    int first, last;

    // Those that hold this block's chunk. The whole warp must call it.
    DEVICE Segments in_chunk(Index count) const {
        const Index begin = Index(blockIdx.x) * CHUNK, end = min(begin + CHUNK, count);
        const int start = find_together(begin, first);
        return {offsets, start, end <= offsets[start + 1] ? start : find_together(end - 1, start)};
    }

    // For each element of a slot, the entry of `values` that belongs to its segment.
    template <class At>
    DEVICE Floats<At::width> spread(const float *values, const At &at) const {
        if (first == last) return splat<At::width>(values[first]);
        return generate<At::width>([&](int i) { return values[find(at.position + i)]; });
    }

private:
    // The last segment that starts at or before `position`, which is not an empty one.
    DEVICE int find(Index position) const {
        int low = first, high = last;
#pragma unroll 1
        while (low < high) {
            const int middle = (low + high + 1) >> 1;
            if (offsets[middle] <= position) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return low;
    }

    // The same by a warp, which looks in 32 places at once: 1000 segments take two trips to memory instead of ten.
    DEVICE int find_together(Index position, int low) const {
#pragma unroll 1
        for (int high = last; low < high;) {
            const int stride = u32(high - low) / WARP + 1, mine = low + threadIdx.x % WARP * stride;
            const int reached = __popc(__ballot_sync(WHOLE_WARP, mine <= high && offsets[mine] <= position));
            low += (reached - 1) * stride;
            high = min(high, low + stride - 1);
        }
        return low;
    }
};

// Calls f with this block's CHUNK elements, as a Row, of flat tensors that are given as a Matrix of one row. Tensors
// that are misaligned differently move by single elements, most of which have no register and are read on each use.
template <class F>
DEVICE void with_chunk(const Matrix &flat, F f) {
    const Index begin = Index(blockIdx.x) * CHUNK;
    flat.with_vector_width([&](auto width) {
        constexpr int W = decltype(width)::value;
        using Chunk = Row<W, W == VEC ? Overflow::none : Overflow::streamed>;
        f(Chunk(flat, 0, begin, min(flat.width - begin, Index(CHUNK))));
    });
}
