/* An absent tensor is NULL: an input then has the same value everywhere, and an output is not wanted. */
#ifndef REFERENCE_OPTIONAL_H
#define REFERENCE_OPTIONAL_H

#include <stdint.h>

static inline double value_or(const double *optional, int64_t i, double absent) {
    return optional ? optional[i] : absent;
}

static inline void add_if_present(double *optional, int64_t i, double value) {
    if (optional) optional[i] += value;
}

#endif
