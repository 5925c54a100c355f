// The gradient of pooling, as a gather: each cell of dx is written once, with no zero fill and no atomics. The designs
// are those of pooling.cu.
//
// A thread takes a patch, the cells from one window's start to the next one's, since they lie under the same few
// windows. If windows do not overlap there is just one, which the thread tallies itself. Otherwise a first pass leaves
// a note for each window, in scratch or in shared memory.
#ifdef DESIGN_GLOBAL
#include "global.cuh"

KERNEL(THREADS)
spread(const T *__restrict__ dy, const T *__restrict__ x, T *__restrict__ dx, Pooling pooling) {
    const GlobalWindow window(pooling);
    const T *const source = dy + window.y_offset();
    const Vector gradient = (INNER ? load<VEC>(source) : splat<VEC>(load<1>(source)[0])) * pooling.weight({});
    const Note note = pooling.needs_x() ? pooling.note(window.tally(x, pooling.is_max())) : Note{};
    window.each_vector([&](Index offset, u32 rank) {
        const Vector cell = pooling.is_norm() ? load<VEC>(x + offset) : Vector{};
        store(dx + offset, pooling.share(gradient, note, cell, rank));
    });
}

#else
#include "runs.cuh"
#include "share_out.cuh"

constexpr int REACH = FIXED ? Axis<0>::reach * Axis<1>::reach * Axis<2>::reach : 1;
constexpr bool DISJOINT = FIXED && REACH == 1 && !RUNS;

// A rank in a fixed window fits a byte.
using NoteItem = Choose<FIXED && Form(FORM) == Form::max, u8, u32>;

template <class To, class From>
DEVICE Elements<To, VEC> convert(const Elements<From, VEC> &from) {
    Elements<To, VEC> to;
#pragma unroll
    for (int i = 0; i < VEC; i++) to.item[i] = from.item[i];
    return to;
}

// What a window hands to its cells.
struct Source {
    Vector gradient;
    Note note;
};

struct Backward {
    const Pooling &pooling;
    const T *dy, *x;
    T *dx;
    NoteItem *notes;

    DEVICE void write_note(const Place &place) const {
        const auto note = convert<NoteItem>(pooling.note(tally_place(pooling, x, place)));
        store_packed(notes + pooling.y_offset(place, place.at), bit_cast<Packed<NoteItem, VEC> >(note));
    }

    template <int Windows = VEC>
    DEVICE void spread_patch(const Place &place) const {
        if constexpr (RUNS) {
            Run<Windows>::spread(pooling, place, dy, notes, x, dx);
        } else if constexpr (FIXED) {
            // The patch's first cell lies under every window that any of them does.
            Source sources[REACH];
            pooling.each_over(place.at, {}, [&](Point window, Point offset, bool exists) {
                sources[slot(offset)] = fetch(place, window, exists);
            });
            gather(place, [&](Point, Point offset) { return sources[slot(offset)]; });
        } else {
            gather(place, [&](Point window, Point) { return fetch(place, window, true); });
        }
    }

private:
    static DEVICE int slot(Point offset) {
        const int d = offset.d / Axis<0>::fixed_stride, h = offset.h / Axis<1>::fixed_stride;
        return (d * Axis<1>::reach + h) * Axis<2>::reach + offset.w / Axis<2>::fixed_stride;
    }

    DEVICE Note read_note(Offset at) const {
        return convert<u32>(bit_cast<Elements<NoteItem, VEC> >(load_packed<VEC>(notes + at)));
    }

    DEVICE Source fetch(const Place &place, Point window, bool exists) const {
        const Offset at = pooling.y_offset(place, window);
        Source source = {load<VEC>(dy + at) * pooling.weight(window)};
        if (pooling.needs_x() && !DISJOINT) source.note = read_note(at);
        if (pooling.needs_x() && DISJOINT && exists) source.note = pooling.note(pooling.tally(x, place, window));
        if (!exists) source.gradient = {};
        if (!exists && pooling.is_norm()) source.note = {};
        return source;
    }

    template <class SourceOf>
    DEVICE void gather(const Place &place, SourceOf source_of) const {
        pooling.each_in_patch(place, [&](Offset at, Point in_patch, bool inside) {
            const Vector cell = pooling.is_norm() && inside ? load<VEC>(x + at) : Vector{};
            Vector total = {};
            pooling.each_over(place.at, in_patch, [&](Point window, Point offset, bool) {
                const Source source = source_of(window, offset);
                total += pooling.share(source.gradient, source.note, cell, pooling.rank(offset));
            });
            if (inside) store(dx + at, total);
        });
    }
};

#ifdef DESIGN_STAGED
// dx takes the place of x in shared memory: by then a cell is read only by the thread that writes it.
KERNEL(THREADS)
spread(const T *__restrict__ dy, const T *__restrict__ x, T *__restrict__ dx, Pooling pooling, Grid patches,
       int staged_planes) {
    Stage stage(pooling, staged_planes);
    const auto xs = stage.span(pooling.x_plane()), dys = stage.span(pooling.y_plane());
    const Backward backward = {pooling, dys.copy, xs.copy, xs.copy, stage.allocate<NoteItem>(pooling.y_plane())};
    if (pooling.needs_x()) stage.begin_load(xs, x);
    stage.begin_load(dys, dy);
    stage.finish_loads();
    if (pooling.needs_x() && !DISJOINT) {
        stage.each_place(pooling.windows(), [&](const Place &place) { backward.write_note(place); });
        __syncthreads();
    }
    stage.each_place(patches, [&](const Place &place) { backward.spread_patch(place); });
    stage.write_back(xs, dx);
}

#else
KERNEL(THREADS) write_notes(const T *__restrict__ x, NoteItem *__restrict__ notes, Pooling pooling) {
    const Backward backward = {pooling, nullptr, x, nullptr, notes};
    for_my_place(pooling, pooling.windows(), [&](const Place &place) { backward.write_note(place); });
}

KERNEL(THREADS)
spread(const T *__restrict__ dy, const T *__restrict__ x, T *__restrict__ dx, NoteItem *__restrict__ notes,
       Pooling pooling, Grid patches) {
    const Backward backward = {pooling, dy, x, dx, notes};
    for_my_place(pooling, patches, [&](const Place &place) { backward.spread_patch(place); });
}
#endif
#endif
