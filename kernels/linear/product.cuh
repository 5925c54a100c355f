// A block's tile of c(m, n) = the sum over k of a(m, k) * b(n, k), through a ring of shared-memory stages. 16-bit types
// use tensor cores. f32 uses full multiply-adds, into the same layout of sums, so everything else is shared. The
// params:
//
//   TILE_M, TILE_N    the block's tile
//   WARP_M, WARP_N    a warp's part of it
//   TILE_K            the depth of a stage: 64 or 128 bytes
//   STAGES            stages in the ring
//   ALIGNED           every tensor and every row of one starts at a multiple of 16 bytes
#pragma once

#include "../common/mma.cuh"

constexpr int WARPS_N = TILE_N / WARP_N, PRODUCT_THREADS = TILE_M / WARP_M * WARPS_N * WARP;

enum class Along { rows, columns };  // how k runs through the tensor: along its rows, or down its columns

// One of the two matrices, with `count` values of its own index.
template <Along K, int Tile>
struct Operand {
    // With k down the columns, f32 is read along one row at a time, which needs no permutation.
    using Stage = Choose<K == Along::rows, SharedTile<T, Tile, TILE_K>, SharedTile<T, TILE_K, Tile, sizeof(T) == 2>>;

    const T *data;
    Index count, depth;

    DEVICE void fill(Stage stage, Index first, Index k) const {
        const int own = min(count - first, Index(Tile)), deep = min(depth - k, Index(TILE_K));
        if constexpr (K == Along::rows) {
            stage.template fill<PRODUCT_THREADS, ALIGNED>(data + first * depth + k, depth, own, deep);
        } else {
            stage.template fill<PRODUCT_THREADS, ALIGNED>(data + k * count + first, count, deep, own);
        }
    }

    static DEVICE Fragment fragment(Stage stage, int index, int k) {
        return K == Along::rows ? stage.fragment(index, k) : stage.transposed_fragment(k, index);
    }

    // Four values of k at index + 8 * eighths. Rows eight apart are permuted alike, so the second term is a constant
    // offset in the load.
    static DEVICE Floats<4> four(Stage stage, int index, int eighths, int k) {
        if constexpr (K == Along::rows) return load<4>(stage.at(index, k) + 8 * eighths * TILE_K);
        return generate<4>([&](int i) { return stage.data[(k + i) * Tile + index + 8 * eighths]; });
    }
};

template <Along K>
using Left = Operand<K, TILE_M>;
template <Along K>
using Right = Operand<K, TILE_N>;

class WarpSums {
    static constexpr int down = WARP_M / 16, across = WARP_N / 8;

public:
    template <class A, class B>
    DEVICE void add(typename A::Stage a, typename B::Stage b) {
        if constexpr (sizeof(T) == 2) {
#pragma unroll
            for (int k = 0; k < TILE_K; k += 16) add_on_tensor_cores<A, B>(a, b, k);
        } else {
#pragma unroll 1
            for (int k = 0; k < TILE_K; k += 4) add_in_f32<A, B>(a, b, k);
        }
    }

    // Calls f(row, column, values) for runs of W neighbouring sums, by their place in the block's tile. They pass
    // through `shared`, 16 rows at a time, since a lane's own sums are only two wide.
    template <int W, class F>
    DEVICE void hand_out(float *shared, F f) const {
        constexpr int pitch = WARP_N + 8, runs = WARP_N / W;
        float *band = shared + warp() * 16 * pitch;
#pragma unroll
        for (int m = 0; m < down; m++) {
#pragma unroll
            for (int i = 0; i < 2 * across; i++) {
                const Accumulator &sum = sums[m][i / 2];
                store(band + row_of(i % 2) * pitch + column_of(i / 2, 0),
                      Floats<2>{sum[i % 2 * 2], sum[i % 2 * 2 + 1]});
            }
            __syncwarp();
#pragma unroll 1
            for (int run = lane(); run < 16 * runs; run += WARP) {
                const int row = run / runs, column = run % runs * W;
                f(first_row() + 16 * m + row, first_column() + column, load<W>(band + row * pitch + column));
            }
            __syncwarp();
        }
    }

private:
    Accumulator sums[down][across] = {};

    static DEVICE u32 warp() { return threadIdx.x / WARP; }
    static DEVICE u32 lane() { return threadIdx.x % WARP; }
    static DEVICE int first_row() { return warp() / WARPS_N * WARP_M; }
    static DEVICE int first_column() { return warp() % WARPS_N * WARP_N; }

    // Within the warp's part: this lane's i-th row, and a column of its n-th Accumulator.
    static DEVICE int row_of(int i) { return 8 * i + lane() / 4; }
    static DEVICE int column_of(int n, int second) { return 8 * n + lane() % 4 * 2 + second; }

    template <class A, class B>
    DEVICE void add_on_tensor_cores(typename A::Stage a, typename B::Stage b, int k) {
        Fragment rights[across / 2];
#pragma unroll
        for (int n = 0; n < across / 2; n++) rights[n] = B::fragment(b, first_column() + 16 * n, k);
#pragma unroll
        for (int m = 0; m < down; m++) {
            const Fragment left = A::fragment(a, first_row() + 16 * m, k);
#pragma unroll
            for (int n = 0; n < across; n++) multiply_add<T>(sums[m][n], left, rights[n / 2], n % 2);
        }
    }

    template <class A, class B>
    DEVICE void add_in_f32(typename A::Stage a, typename B::Stage b, int k) {
        Floats<4> lefts[2 * down];
#pragma unroll
        for (int i = 0; i < 2 * down; i++) lefts[i] = A::four(a, first_row() + row_of(0), i, k);
#pragma unroll
        for (int j = 0; j < 2 * across; j++) {
            const Floats<4> right = B::four(b, first_column() + column_of(0, j % 2), j / 2, k);
#pragma unroll
            for (int i = 0; i < 4 * 2 * down; i++) {
                float &sum = sums[i / 8][j / 2][i / 4 % 2 * 2 + j % 2];
                sum = fmaf(lefts[i / 4][i % 4], right[i % 4], sum);
            }
        }
    }
};

// Blocks that run together take a patch eight tiles high, so that they share both operands in L2.
struct TileCorner {
    Index row, column;

    DEVICE TileCorner(Index rows, Index columns) {
        constexpr u32 PATCH = 8;
        const u32 down = ceil_div(rows, TILE_M), per_patch = min(ceil_div(columns, TILE_N) * PATCH, Index(gridDim.x));
        const u32 top = blockIdx.x / per_patch * PATCH, within = blockIdx.x % per_patch,
                  height = min(down - top, PATCH);
        row = Index(top + within % height) * TILE_M;
        column = Index(within / height) * TILE_N;
    }
};

// Calls f(m, n, values) for runs of the block's tile that fill 16 bytes of an Out, or for single sums if not ALIGNED.
// grid.x is the number of tiles. Dynamic shared memory is STAGES * (TILE_M + TILE_N) * TILE_K elements.
template <class Out, class A, class B, class F>
DEVICE void product(const A &a, const B &b, F f) {
    extern __shared__ __align__(128) char ring[];
    const TileCorner corner(a.count, b.count);
    const auto stage_a = [](int slot) {
        return typename A::Stage{reinterpret_cast<T *>(ring) + slot * (TILE_M + TILE_N) * TILE_K};
    };
    const auto stage_b = [&](int slot) { return typename B::Stage{stage_a(slot).data + TILE_M * TILE_K}; };
    const auto start_filling = [&](int slot, Index k) {
        if (k < a.depth) {
            a.fill(stage_a(slot), corner.row, k);
            b.fill(stage_b(slot), corner.column, k);
        }
        end_batch_of_copies();
    };

#pragma unroll 1
    for (int slot = 0; slot < STAGES - 1; slot++) start_filling(slot, slot * TILE_K);
    WarpSums sums;
    int ready = 0, spent = STAGES - 1;
#pragma unroll 1
    for (Index k = 0; k < a.depth; k += TILE_K) {
        wait_for_all_but<STAGES - 2>();
        __syncthreads();  // this stage has landed for everyone, and everyone is done with the one before
        start_filling(spent, k + (STAGES - 1) * TILE_K);
        sums.add<A, B>(stage_a(ready), stage_b(ready));
        spent = ready;
        ready = ready + 1 == STAGES ? 0 : ready + 1;
    }
    __syncthreads();

    constexpr int W = ALIGNED ? WIDEST_ACCESS / sizeof(Out) : 1;
    sums.hand_out<W>(reinterpret_cast<float *>(ring), [&](int row, int column, const Floats<W> &values) {
        const Index m = corner.row + row, n = corner.column + column;
        if (m < a.count && n < b.count) f(m, n, values);
    });
}
