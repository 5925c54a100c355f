/* A case and a config to compare: a winner from a store or from its text, or a line of a file of counts. */
#ifndef TUNER_REGRESS_SUBJECT_H
#define TUNER_REGRESS_SUBJECT_H

#include "tuner/regress/counts.h"
#include "tuner/store/record.h"

typedef struct {
    char *op;
    char *manifest; /* NULL for an op of the catalogue */
    Dtype dtype;
    json_t *call, *config; /* call_json, config_json */
    CacheMode cache;
    Gpu gpu; /* its name, architecture, SM count and whether it is modelled */

    /* Only in a file of counts. */
    bool counted;
    Counts counts;
    Id code;      /* of the binary and the steps that were counted */
    char *reason; /* why they were allowed to get worse, or NULL */
} Subject;

/* `manifest` is the path of a user's op, or NULL. */
Subject *subject_from_record(const Record *record, const char *manifest);
Subject *subject_from_config(const Call *call, const Config *config, const Gpu *gpu);
void subject_free(Subject *subject);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Subject, subject_free)

/* Whether the two differ in their configs at most. */
bool subject_is_same_case(const Subject *a, const Subject *b);

/* An empty array that owns its Subjects. */
GPtrArray *subjects_new(void);

/* A file of counts: JSON Lines, sorted, each a counted Subject. */
GPtrArray *subjects_read(const char *path, GError **error);
bool subjects_write(const char *path, const GPtrArray *subjects, GError **error);

#endif
