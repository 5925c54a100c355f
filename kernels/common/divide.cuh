// Division by a number that is the same for a whole launch, in a few multiplications. An integer division takes 20
// instructions in 32 bits and up to 100 in 64.
#pragma once

#include "base.cuh"

template <class Integer>
struct Division {
    Integer quotient, remainder;
};

// In a manifest: [{"i64": "D"}, {"i64": "ceil_div(1 << 62, D)"}].
struct Divisor {
    Index value;
    u64 reciprocal;

    // For n >= 0 and n * D < 2^31, in 32 bits throughout.
    DEVICE Division<int> divide_small(int n) const {
        const int quotient = __umulhi(2 * n, u32(reciprocal >> 31) + 1);
        return {quotient, n - quotient * int(value)};
    }

    // For 0 <= n < 2^31, where the estimate is exact.
    DEVICE Division<int> divide(int n) const {
        const int quotient = estimate(u32(n));
        return {quotient, n - quotient * int(value)};
    }

    // For 0 <= n < 2^62, where the estimate may be one too large.
    DEVICE Division<Index> divide(Index n) const {
        const Index quotient = estimate(n), remainder = n - quotient * value;
        if (remainder < 0) return {quotient - 1, remainder + value};
        return {quotient, remainder};
    }

private:
    DEVICE u64 estimate(u64 n) const { return __umul64hi(n << 2, reciprocal); }
};
