// A copy of a matrix in which the rows that `index` names are exchanged with those of a smaller one.
//
//   overwrite  copies the whole matrix, then moves the named rows: best when they are few
//   routed     first notes for each row where it stands in `index`, so that no row is moved twice
#include "move.cuh"

#ifdef DESIGN_OVERWRITE

KERNEL(THREADS) copy_all(const T *from, T *to, Index count) {
    move(count, [&](Index position) { return Run{count - position, from + position, to + position}; });
}

KERNEL(THREADS) put_rows(const Index *index, const T *src, T *y, Index count, Divisor width) {
    move(count, [&](Index position) {
        const auto [k, column] = width.divide(position);
        return Run{width.value - column, src + position, y + index[k] * width.value + column};
    });
}

KERNEL(THREADS) take_rows(const T *dy, const Index *index, T *dx, T *dsrc, Index count, Divisor width) {
    move(count, [&](Index position) {
        const auto [k, column] = width.divide(position);
        const Index named = index[k] * width.value + column;
        return Run{width.value - column, dy + named, dsrc + position, dx + named};
    });
}

#else

// A row's route is its place in `index`, counted from 1.
constexpr int UNNAMED = 0;

KERNEL(THREADS) clear_routes(int *routes, Index rows) {
    const Index row = Index(blockIdx.x) * THREADS + threadIdx.x;
    if (row < rows) routes[row] = UNNAMED;
}

KERNEL(THREADS) set_routes(const Index *index, int *routes, int count) {
    const Index k = Index(blockIdx.x) * THREADS + threadIdx.x;
    if (k < count) routes[index[k]] = k + 1;
}

KERNEL(THREADS) merge_rows(const T *x, const int *routes, const T *src, T *y, Index count, Divisor width) {
    move(count, [&](Index position) {
        const auto [row, column] = width.divide(position);
        const int route = routes[row], k = route - 1;
        return Run{width.value - column, route == UNNAMED ? x + position : src + k * width.value + column,
                   y + position};
    });
}

KERNEL(THREADS) part_rows(const T *dy, const int *routes, T *dx, T *dsrc, Index count, Divisor width) {
    move(count, [&](Index position) {
        const auto [row, column] = width.divide(position);
        const int route = routes[row], k = route - 1;
        if (route == UNNAMED) return Run{width.value - column, dy + position, dx + position};
        return Run{width.value - column, dy + position, dsrc + k * width.value + column, dx + position};
    });
}

#endif
