/* The functions that mathematics.cu evaluates: a name, a range, and the error allowed in units of the last place. */
#ifndef TESTS_SIM_FUNCTIONS_H
#define TESTS_SIM_FUNCTIONS_H

// clang-format off
#define FUNCTIONS(X) \
    X(exp, -80, 80, 2) X(expm1, -2, 2, 2) X(log, 0, 1000, 2) X(log1p, -1, 3, 2) X(log2, 0, 9, 2) X(cbrt, -9, 9, 2) \
    X(sin, -9, 9, 2) X(cos, 0, 0x1p100, 2) X(tan, -0x1p20, 0x1p20, 4) X(asin, -1, 1, 2) X(atan, -50, 50, 2) \
    X(tanh, -6, 6, 2) X(sinh, -9, 9, 3) X(erf, -4, 4, 2) X(erfc, -2, 9, 5) X(tgamma, 0, 30, 10) X(round, -64, 64, 0)
#define FAST_FUNCTIONS(X) X(exp, -4, 4, 8) X(log, 2, 1000, 4) X(exp10, -2, 2, 8)
// clang-format on

enum { RESULTS_PER_THREAD = 64 };

#endif
