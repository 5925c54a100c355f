/* Ids that come from content: 128 bits of XXH3, as text. */
#ifndef HARNESS_BASE_ID_H
#define HARNESS_BASE_ID_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char hex[33];
} Id;

Id id_of(const void *data, size_t size);
Id id_of_text(const char *text);

/* The id of everything that went into `id`, followed by one more part. Start from (Id){0}. */
Id id_extend(Id id, const void *data, size_t size);
Id id_extend_text(Id id, const char *text);

bool id_equal(Id a, Id b);

#endif
