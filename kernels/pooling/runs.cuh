// With nchw, a thread may take a run of VEC neighbouring windows along w. They share their loads and their index
// arithmetic, which is otherwise most of the work. A row must be whole runs, and PAD is its padding.
#pragma once

#include "formula.cuh"

#ifndef DESIGN_STAGED
constexpr int PAD = 0;
#endif

// `Count` aligned elements of a row and a few either side, as floats or as integers.
template <class Item, int Count, int Before, int After>
struct Line {
    Item item[Before + Count + After];

    DEVICE Item &operator[](int i) { return item[Before + i]; }
    DEVICE Item operator[](int i) const { return item[Before + i]; }

    // `start` is at column `first`. Beyond the row's ends the elements are `outside`.
    template <class E>
    DEVICE void read(const E *start, int first, int width, Item outside) {
        const auto middle = load_packed<Count>(start);
#pragma unroll
        for (int i = -Before; i < Count + After; i++) {
            if (i >= 0 && i < Count) {
                (*this)[i] = element(middle, i);
            } else {
                const bool inside = i < 0 ? first >= -i : first < width - i;
                const Item beside = element(load_packed<1>(start + (inside ? i : 0)), 0);
                (*this)[i] = inside ? beside : outside;
            }
        }
    }

private:
    template <class E, int W>
    static DEVICE Item element(const Packed<E, W> &packed, int i) {
        if constexpr (is_same<Item, float>) {
            return widen(packed)[i];
        } else {
            return bit_cast<Elements<E, W>>(packed).item[i];
        }
    }
};

template <int Windows>
class Run {
    static constexpr int size = Axis<2>::fixed_size, stride = Axis<2>::fixed_stride, cells = Windows * stride;
    static constexpr int cells_after = size > stride + PAD ? size - stride - PAD : 0;
    static constexpr int windows_before = (size - 1 - PAD) / stride, windows_after = (stride - 1 + PAD) / stride;

    // What one row of windows hands to the run's cells.
    struct Sources {
        Line<float, Windows, windows_before, windows_after> gradient;
        Line<u32, Windows, windows_before, windows_after> note;
    };

public:
    static DEVICE Tally tally(const Pooling &pooling, const Place &place, const T *x) {
        const int first = place.at.w * stride;
        Tally tally = pooling.begin_window(place.at);
        pooling.d.each_in_window(place.at.d, [&](Step i) {
            pooling.h.each_in_window(place.at.h, [&](Step j) {
                Line<float, cells, PAD, cells_after> line;
                line.read(x + pooling.x_offset(place, {i.at, j.at, first}), first, pooling.w.extent(),
                          pooling.neutral());
#pragma unroll
                for (int k = 0; k < size; k++) {
                    const Vector cell = generate<Windows>([&](int window) { return line[window * stride + k - PAD]; });
                    pooling.add(tally, cell, pooling.rank({i.rank, j.rank, k}), i.inside & j.inside);
                }
            });
        });
        return tally;
    }

    // Along w a patch here ignores the padding, so that its cells are an aligned vector.
    template <class NoteItem>
    static DEVICE void spread(const Pooling &pooling, const Place &place, const T *dy, const NoteItem *notes,
                              const T *x, T *dx) {
        Sources sources[Axis<0>::reach][Axis<1>::reach];
        each_row_over(pooling, place, {}, [&](Step i, Step j) {
            sources[pooling.d.back(i)][pooling.h.back(j)] = fetch(pooling, place, i, j, dy, notes);
        });
        pooling.d.each_in_patch(place.at.d, [&](Step d) {
            pooling.h.each_in_patch(place.at.h, [&](Step h) {
                if (!(d.inside & h.inside)) return;
                const Offset at = pooling.x_offset(place, {d.at, h.at, place.at.w * stride});
                const Floats<cells> row = pooling.is_norm() ? load<cells>(x + at) : Floats<cells>{};
                Floats<cells> total = {};
                each_row_over(pooling, place, {d.rank, h.rank}, [&](Step i, Step j) {
                    const u32 rank = pooling.rank({i.rank, j.rank, 0});
                    add_shares(pooling, total, sources[pooling.d.back(i)][pooling.h.back(j)], row, rank);
                });
                store(dx + at, total);
            });
        });
    }

private:
    template <class F>
    static DEVICE void each_row_over(const Pooling &pooling, const Place &place, Point offset, F f) {
        pooling.d.each_over(place.at.d, offset.d,
                            [&](Step i) { pooling.h.each_over(place.at.h, offset.h, [&](Step j) { f(i, j); }); });
    }

    template <class NoteItem>
    static DEVICE Sources fetch(const Pooling &pooling, const Place &place, Step i, Step j, const T *dy,
                                const NoteItem *notes) {
        const Point first = {i.at, j.at, place.at.w};
        const Offset at = pooling.y_offset(place, first);
        const int width = pooling.w.windows();
        Sources sources = {};
        if (!(i.inside & j.inside)) return sources;

        sources.gradient.read(dy + at, first.w, width, 0.0f);
        if (pooling.needs_x()) sources.note.read(notes + at, first.w, width, 0);
#pragma unroll
        for (int window = -windows_before; window < Windows + windows_after; window++) {
            sources.gradient[window] *= pooling.weight({first.d, first.h, min(max(first.w + window, 0), width - 1)});
        }
        return sources;
    }

    static DEVICE void add_shares(const Pooling &pooling, Floats<cells> &total, const Sources &sources,
                                  const Floats<cells> &x, u32 first_rank) {
#pragma unroll
        for (int window = -windows_before; window < Windows + windows_after; window++) {
#pragma unroll
            for (int k = 0; k < size; k++) {
                const int cell = window * stride + k - PAD;
                if (cell < 0 || cell >= cells) continue;
                total[cell] += pooling.share(sources.gradient[window], sources.note[window], x[cell], first_rank + k);
            }
        }
    }
};

template <int Windows = VEC>
DEVICE Tally tally_place(const Pooling &pooling, const T *x, const Place &place) {
    if constexpr (RUNS) {
        return Run<Windows>::tally(pooling, place, x);
    } else {
        return pooling.tally(x, place, place.at);
    }
}
