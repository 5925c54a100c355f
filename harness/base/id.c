#include "harness/base/id.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

Id id_of(const void *data, size_t size) {
    const XXH128_hash_t hash = XXH3_128bits(data, size);
    Id id;
    snprintf(id.hex, sizeof id.hex, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    return id;
}

Id id_of_text(const char *text) { return id_of(text, strlen(text)); }

Id id_extend(Id id, const void *data, size_t size) {
    const Id parts[] = {id, id_of(data, size)};
    return id_of(parts, sizeof parts);
}

Id id_extend_text(Id id, const char *text) { return id_extend(id, text, strlen(text)); }

bool id_equal(Id a, Id b) { return strcmp(a.hex, b.hex) == 0; }
