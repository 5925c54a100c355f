/* Matrices spread over a warp.
 *
 * A register holds a tile of 8 rows, with four lanes to a row: a row is eight 16-bit values or four 32-bit ones. The
 * registers of A go down its 16 rows, then along K. Those of B, whose tiles are transposed, go along K, then along N.
 * Those of an accumulator go down, then along N; in f32 each tile takes two, for its even and its odd columns.
 */
#ifndef SIM_ISA_MATRIX_H
#define SIM_ISA_MATRIX_H

#include "harness/sim/isa/lower.h"

enum { TILE_ROWS = 8, LANES_PER_TILE_ROW = LANES / TILE_ROWS, TILE_ROW_BYTES = 16, MATRIX_ROWS = 16 };

/* Faults unless all 32 lanes are active. */
void matrix_require_whole_warp(Warp *warp);

static inline void take_sync_aligned(Statement *statement) {
    require(statement, take(statement, "sync") && take(statement, "aligned"));
}

/* The registers of list operand `index`, of which the first `count` are wanted. */
void fragment_inputs(Statement *statement, u32 index, u32 length, u32 count, Value *values);

/* matrix_memory.c */
void decode_tile_transfer(Statement *statement);
void decode_fragment_transfer(Statement *statement);

#endif
