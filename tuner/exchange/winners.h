/* The winners as text that a project can commit: JSON Lines, sorted, with no ids and no dates, so that a diff shows the
 * cases that changed and nothing else. */
#ifndef TUNER_EXCHANGE_WINNERS_H
#define TUNER_EXCHANGE_WINNERS_H

#include "tuner/store/store.h"

/* Writes an array of Record. The path of a user's manifest is given from the current folder. */
void winners_write(const Store *store, const GPtrArray *winners, FILE *stream);

/* An array of Record that frees them. They have a case, a config, a time and, for a user's op, `path` as it was
 * written; the rest is empty. record_call and record_config work on them. A file without a winner is bad input. */
GPtrArray *winners_read(const char *path, GError **error);

#endif
