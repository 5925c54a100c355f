// How the designs share windows and patches out among threads.
#pragma once

#include "formula.cuh"

// A thread for each point of the grid, in every plane.
template <class F>
DEVICE void for_my_place(const Pooling &pooling, const Grid &grid, F f) {
    const Index number = Index(blockIdx.x) * THREADS + threadIdx.x;
    if (number < pooling.planes * grid.count() * pooling.vectors()) f(pooling.locate(number, grid));
}

// A block's run of whole planes. They are contiguous in memory, so they move to and from shared memory in 16-byte
// accesses whatever their extents, and no window reaches beyond them, so nothing is read twice.
class Stage {
    static constexpr int SECTOR = 32;
    static constexpr int run = WIDEST_ACCESS / sizeof(T), sector = SECTOR / sizeof(T);

public:
    // A tensor's part of the run. The copy lies at the same offset within a sector as the original.
    struct Span {
        Index start;
        int length;
        T *copy;
    };

    DEVICE Stage(const Pooling &pooling, int most_planes)
        : pooling(pooling),
          first(Index(blockIdx.x) * most_planes),
          planes(min(pooling.planes - first, Index(most_planes))) {}

    // The manifest allows two sectors beyond the data for each of these calls.
    template <class E>
    DEVICE E *allocate(int plane_size) {
        extern __shared__ __align__(WIDEST_ACCESS) u8 memory[];
        u8 *const start = memory + used;
        used += (ceil_div(planes * plane_size * u32(sizeof(E)), u32(SECTOR)) + 1) * SECTOR;
        return reinterpret_cast<E *>(start);
    }

    DEVICE Span span(int plane_size) {
        const Index start = first * plane_size;
        return {start, planes * plane_size, allocate<T>(plane_size) + u32(start) % sector};
    }

    static DEVICE void begin_load(const Span &span, const T *tensor) {
        const T *const from = tensor + span.start;
        walk(
            span, [&](int i) { span.copy[i] = from[i]; }, [&](int i) { copy_async(span.copy + i, from + i); });
    }

    static DEVICE void finish_loads() {
        asm volatile("cp.async.wait_all;" : : : "memory");
        __syncthreads();
    }

    static DEVICE void write_back(const Span &span, T *tensor) {
        T *const to = tensor + span.start;
        __syncthreads();
        walk(
            span, [&](int i) { to[i] = span.copy[i]; },
            [&](int i) { store_unsplit(to + i, load_packed<run>(span.copy + i)); });
    }

    // Planes are numbered from the run's first.
    template <class F>
    DEVICE void each_place(const Grid &grid, F f) const {
        constexpr int step = RUNS ? VEC : 1;
        const int count = planes * grid.count() * pooling.vectors();
#pragma unroll 1
        for (int number = threadIdx.x * step; number < count; number += THREADS * step) f(pooling.locate(number, grid));
    }

private:
    const Pooling &pooling;
    Index first;
    int planes;
    u32 used = 0;

    static DEVICE void copy_async(T *shared, const T *global) {
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                     :
                     : "r"(u32(__cvta_generic_to_shared(shared))), "l"(__cvta_generic_to_global(global))
                     : "memory");
    }

    // Vectors begin at a sector, so that no two warps share one.
    template <class Single, class Whole>
    static DEVICE void walk(const Span &span, Single single, Whole whole) {
        const int thread = threadIdx.x;
        const int head = min(int(-u32(span.start) % sector), span.length);
        const int tail = span.length - u32(span.length - head) % run;
#pragma unroll 1
        for (int i = head + thread * run; i < tail; i += THREADS * run) whole(i);
        const int ragged = thread < head ? thread : tail + thread - head;
        if (ragged < span.length) single(ragged);
    }
};
