/* The random stream of the attrs seed, stream and offset, and dropout. */
#ifndef REFERENCE_PHILOX_H
#define REFERENCE_PHILOX_H

#include <fusetune/reference.h>
#include <math.h>

typedef struct {
    uint64_t seed, stream, offset;
} Random;

static inline Random random_of(const ft_args *args) {
    return (Random){ft_attr_u64(args, "seed"), ft_attr_u64(args, "stream"), ft_attr_u64(args, "offset")};
}

/* Philox4x32-10. `position` is in the whole tensor, so add the slice's start to it. */
static inline uint32_t random_word(Random random, int64_t position) {
    const uint64_t n = random.offset + (uint64_t)position, block = n / 4;
    uint32_t c[4] = {(uint32_t)block, (uint32_t)(block >> 32), (uint32_t)random.stream,
                     (uint32_t)(random.stream >> 32)};
    uint32_t k0 = (uint32_t)random.seed, k1 = (uint32_t)(random.seed >> 32);
    for (int round = 0; round < 10; round++) {
        const uint64_t a = UINT64_C(0xD2511F53) * c[0], b = UINT64_C(0xCD9E8D57) * c[2];
        c[0] = (uint32_t)(b >> 32) ^ c[1] ^ k0;
        c[1] = (uint32_t)b;
        c[2] = (uint32_t)(a >> 32) ^ c[3] ^ k1;
        c[3] = (uint32_t)a;
        k0 += 0x9E3779B9;
        k1 += 0xBB67AE85;
    }
    return c[n % 4];
}

static inline double random_uniform(Random random, int64_t position) {
    return (random_word(random, position) >> 8) * 0x1p-24;
}

static inline bool keep(Random random, double p, int64_t position) {
    return p == 0.0 || random_word(random, position) >= floor(p * 0x1p32);
}

static inline double drop(Random random, double p, double value, int64_t position) {
    return keep(random, p, position) ? value / (1.0 - p) : 0.0;
}

#endif
