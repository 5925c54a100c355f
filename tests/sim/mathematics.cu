// The device's libm, with its tables, local arrays and slow paths, and its fast forms.
#include "functions.h"

#define SINGLE(name, least, most, error) *out++ = name##f(float(least + (most - least) * share));
#define TWICE(name, least, most, error) *out++ = name(double(float(least + (most - least) * share)));
#define FAST(name, least, most, error) *out++ = __##name##f(float(least + (most - least) * share));

extern "C" __global__ void evaluate(double *results) {
    const double share = (threadIdx.x + 0.5) / blockDim.x;
    double *out = results + threadIdx.x * RESULTS_PER_THREAD;
    FUNCTIONS(SINGLE)
    FUNCTIONS(TWICE)
    FAST_FUNCTIONS(FAST)
}
