// A batch of sequences: [L, B, D] for axis 0, and [B, L, D] for axis 1.
#pragma once

#include "move.cuh"

// Where a position falls: element `column` of step `time` of a sequence.
struct Step {
    Index time, sequence, column;
};

struct Batch {
    Divisor width, minor;  // D; and B for axis 0, or L for axis 1
    Index steps, count;    // L and B
    int axis;

    DEVICE Index elements() const { return steps * count * width.value; }

    DEVICE Step find(Index position) const {
        const auto [row, column] = width.divide(position);
        const auto [outer, inner] = minor.divide(row);
        return axis == 0 ? Step{outer, inner, column} : Step{inner, outer, column};
    }

    DEVICE Index position(Index time, Index sequence, Index column) const {
        return (axis == 0 ? time * count + sequence : sequence * steps + time) * width.value + column;
    }

    DEVICE Index length(const Index *lengths, Index sequence) const { return lengths ? lengths[sequence] : steps; }
};
