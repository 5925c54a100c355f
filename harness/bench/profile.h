/* What a variant does in one call, counted on the simulator. */
#ifndef HARNESS_BENCH_PROFILE_H
#define HARNESS_BENCH_PROFILE_H

#include "harness/bench/bench.h"

typedef struct {
    ftsim_counts counts; /* summed over the launches; the block's figures are those of the launch that takes longest */
    int launches;
    double bytes_min;
    int registers, spill_bytes; /* the most that any kernel uses */
} Profile;

/* The bench must be a simulated one. The variant may come from another manifest of the same op. */
bool profile_count(Bench *bench, const Call *call, const Variant *variant, Profile *profile, Outcome *outcome,
                   GError **error);

/* The simulated device most like this GPU, such as "sim:h100". The caller frees it. */
char *profile_device_like(const Gpu *gpu, GError **error);

/* bytes_min, bytes_moved, instructions, registers, spill_bytes and the other counts, by name. */
json_t *profile_json(const Profile *profile);

#endif
