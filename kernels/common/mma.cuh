// Tensor cores, and the asynchronous copies and shared-memory tiles that feed them.
#pragma once

#include "vector.cuh"

// A 16 by 16 operand of 16-bit elements, spread over a warp: its four 8 by 8 quarters, down the rows first. In each,
// lane l holds the elements 2 * (l % 4) and the next of row l / 4.
struct Fragment {
    u32 quarter[4];
};

// A 16 by 8 result. Lane l holds the columns 2 * (l % 4) and the next, of row l / 4 and then of row l / 4 + 8.
using Accumulator = Floats<4>;

// sum += a * (8 rows of b, the first or the second `half`) transposed.
template <class E>
DEVICE void multiply_add(Accumulator &sum, const Fragment &a, const Fragment &b, int half) {
#define MMA(type)                                                                                           \
    asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type                                              \
        ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "                                               \
        "{%0, %1, %2, %3};"                                                                                 \
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])                                            \
        : "r"(a.quarter[0]), "r"(a.quarter[1]), "r"(a.quarter[2]), "r"(a.quarter[3]), "r"(b.quarter[half]), \
          "r"(b.quarter[half + 2]))
    if constexpr (is_same<E, __half>) {
        MMA("f16");
    } else {
        MMA("bf16");
    }
#undef MMA
}

DEVICE u32 shared_address(const void *shared) { return __cvta_generic_to_shared(shared); }

// 16 bytes, or zeros without reading if not `present`. They have landed after the wait that covers their batch.
DEVICE void copy_async(void *shared, const void *global, bool present) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                 :
                 : "r"(shared_address(shared)), "l"(__cvta_generic_to_global(global)), "r"(present ? 16 : 0)
                 : "memory");
}

DEVICE void end_batch_of_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

template <int Batches>
DEVICE void wait_for_all_but() {
    asm volatile("cp.async.wait_group %0;" : : "n"(Batches) : "memory");
}

// A row-major tile in shared memory, with rows of 64 bytes or a multiple of 128. Each row's 16-byte chunks are, by
// default, permuted so that a column of eight chunks covers every bank once.
template <class E, int Rows, int Columns, bool Permuted = true>
struct SharedTile {
    static constexpr int chunk = WIDEST_ACCESS / sizeof(E), chunks = Columns / chunk, elements = Rows * Columns;
    static_assert(chunks == 4 || chunks % 8 == 0);

    E *data;

    DEVICE E *at(u32 row, u32 column) const {
        const u32 turn = !Permuted ? 0 : chunks == 4 ? row / 2 % 4 : row % 8;
        return data + row * Columns + (column ^ turn * chunk);
    }

    // The block copies the tile whose first element is `corner`, of which only `rows` by `columns` exist; the rest
    // become zeros. If `Aligned`, the corner, the pitch and `columns` are multiples of 16 bytes and the copy is
    // asynchronous.
    template <int Threads, bool Aligned>
    DEVICE void fill(const E *corner, Index pitch, int rows, int columns) const {
        constexpr int width = Aligned ? chunk : 1, per_row = Columns / width;
        static_assert(Rows * per_row % Threads == 0);
#pragma unroll(Aligned ? Rows *per_row / Threads : 4)
        for (u32 turn = 0; turn < Rows * per_row / Threads; turn++) {
            const u32 piece = turn * Threads + threadIdx.x, row = piece / per_row, column = piece % per_row * width;
            const bool present = int(row) < rows && int(column) < columns;
            const E *source = corner + row * pitch + column;
            if constexpr (Aligned) {
                copy_async(at(row, column), present ? source : corner, present);
            } else {
                store_packed(at(row, column), present ? load_packed<1>(source) : Packed<E, 1>{});
            }
        }
    }

    // The 16 by 16 elements from (row, column) on.
    DEVICE Fragment fragment(int row, int column) const {
        const u32 lane = threadIdx.x % WARP;
        Fragment f;
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(f.quarter[0]), "=r"(f.quarter[1]), "=r"(f.quarter[2]), "=r"(f.quarter[3])
                     : "r"(shared_address(at(row + lane % 16, column + lane / 16 * 8)))
                     : "memory");
        return f;
    }

    // The transpose of the same.
    DEVICE Fragment transposed_fragment(int row, int column) const {
        const u32 lane = threadIdx.x % WARP;
        Fragment f;
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(f.quarter[0]), "=r"(f.quarter[1]), "=r"(f.quarter[2]), "=r"(f.quarter[3])
                     : "r"(shared_address(at(row + lane / 16 * 8 + lane % 8, column + lane / 8 % 2 * 8)))
                     : "memory");
        return f;
    }
};
