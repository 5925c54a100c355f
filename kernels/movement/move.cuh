// Every op of this family copies runs of elements. An op counts positions through one of its tensors and says, for a
// position, where the run that starts there comes from and goes. The params:
//
//   VEC      elements in one access. Runs must begin and end at multiples of it, unless RAGGED
//   RAGGED   a vector may hold the end of one run and the start of the next; both tensors must still be aligned for it
//   ITEMS    vectors that a thread has in flight
//   THREADS  in a block
#pragma once

#include "../common/divide.cuh"
#include "../common/vector.cuh"

#ifndef RAGGED
#define RAGGED 0
#endif

using Element = Packed<T, 1>;
using Vector = Packed<T, VEC>;

struct Run {
    Index length;
    const T *from;         // null: the filler
    T *to;                 // null: nothing is moved
    T *cleared = nullptr;  // a second place, which gets the filler

    DEVICE Run after(Index count) const {
        return {length - count, from ? from + count : nullptr, to ? to + count : nullptr,
                cleared ? cleared + count : nullptr};
    }

    template <int W>
    DEVICE Packed<T, W> read(const Packed<T, W> &filler) const {
        return from && to ? load_packed<W>(from) : filler;
    }

    template <int W>
    DEVICE void write(const Packed<T, W> &values, const Packed<T, W> &filler) const {
        if (to) store_packed(to, values);
        if (cleared) store_packed(cleared, filler);
    }
};

DEVICE Vector repeat(Element element) {
    Elements<Element, VEC> copies;
#pragma unroll
    for (int i = 0; i < VEC; i++) copies.item[i] = element;
    return bit_cast<Vector>(copies);
}

template <class Route>
DEVICE void move_singly(Index position, Index end, Route route, Element filler) {
#pragma unroll 1
    for (; position < end; position++) {
        const Run run = route(position);
        run.write(run.read(filler), filler);
    }
}

// A warp takes ITEMS neighbouring stretches, so that a thread's next vector is usually in the run that it already
// knows.
template <class Route>
DEVICE void move(Index count, Route route, Element filler = {}) {
    constexpr int stretch = WARP * VEC;
    const Index warp = Index(blockIdx.x) * (THREADS / WARP) + threadIdx.x / WARP;
    const Index first = warp * (ITEMS * stretch) + threadIdx.x % WARP * VEC;
    const Vector fillers = repeat(filler);

    Run runs[ITEMS], run{};
    Vector values[ITEMS];
#pragma unroll
    for (int item = 0; item < ITEMS; item++) {
        const Index position = first + item * stretch;
        if (run.length > stretch) {
            run = run.after(stretch);
        } else {
            run = position < count ? route(position) : Run{};
        }
        runs[item] = run;
        if (RAGGED && run.length < VEC) {
            move_singly(position, min(position + VEC, count), route, filler);
            runs[item] = {};
        }
        values[item] = runs[item].read(fillers);
    }
#pragma unroll
    for (int item = 0; item < ITEMS; item++) runs[item].write(values[item], fillers);
}
