// Max, average, sum and lp pooling.
//
//   any, direct  a thread reads its window from global memory
//   staged       a block moves whole planes through shared memory
//   global       several threads share a window that is a whole plane
#ifdef DESIGN_GLOBAL
#include "global.cuh"

KERNEL(THREADS) pool(const T *__restrict__ x, T *__restrict__ y, Pooling pooling, int) {
    constexpr int results = INNER ? VEC : 1;
    const GlobalWindow window(pooling);
    const Vector total = window.tally(x, false).value;
    if (!window.leads()) return;
    store(y + window.y_offset(), generate<results>([&](int i) { return pooling.finish(total[i], {}); }));
}

#else
#include "runs.cuh"
#include "share_out.cuh"

DEVICE void pool_window(const Pooling &pooling, const Place &place, const T *x, T *y) {
    const Vector total = tally_place(pooling, x, place).value;
    const auto result = [&](int i) { return pooling.finish(total[i], place.at.of_element(i)); };
    store(y + pooling.y_offset(place, place.at), generate<VEC>(result));
}

KERNEL(THREADS) pool(const T *__restrict__ x, T *__restrict__ y, Pooling pooling, int staged_planes) {
#ifdef DESIGN_STAGED
    Stage stage(pooling, staged_planes);
    const auto xs = stage.span(pooling.x_plane()), ys = stage.span(pooling.y_plane());
    stage.begin_load(xs, x);
    stage.finish_loads();
    stage.each_place(pooling.windows(), [&](const Place &place) { pool_window(pooling, place, xs.copy, ys.copy); });
    stage.write_back(ys, y);
#else
    for_my_place(pooling, pooling.windows(), [&](const Place &place) { pool_window(pooling, place, x, y); });
#endif
}
#endif
