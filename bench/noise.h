/* Made-up timing noise, for benchmarks of the code that has to cope with it. */
#ifndef BENCH_NOISE_H
#define BENCH_NOISE_H

#include <glib.h>
#include <math.h>

/* A factor around 1 whose logarithm is normal, with this deviation. */
static inline double noise_factor(GRand *random, double deviation) {
    const double radius = sqrt(-2 * log(1 - g_rand_double(random)));
    return exp(deviation * radius * cos(2 * G_PI * g_rand_double(random)));
}

#endif
