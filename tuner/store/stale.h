/* Compares records with their ops as they are today.
 *
 * A record is fresh while its op's sources are unchanged, whatever the toolkit, and that is found without a compiler.
 * Otherwise its config is rebuilt, and it is fresh if that gives the same code and the same steps: a comment makes
 * nothing stale. A record whose op, call or config no longer exists is stale. */
#ifndef TUNER_STORE_STALE_H
#define TUNER_STORE_STALE_H

#include "tuner/store/store.h"

/* The ops of a store's records as they are today, each loaded once. */
typedef struct Today Today;

Today *today_new(const Store *store);
void today_free(Today *today);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Today, today_free)

/* Makes this op, which the user has named, stand for all records of its name. It must outlive `today`. */
void today_use(Today *today, const Op *op);

/* Finds an op of the catalogue by its name, and a user's op by store_locate. The op belongs to `today`. One that is
 * gone or broken is bad input. */
const Op *today_op(Today *today, const Record *record, GError **error);

/* Sets `stale` in each of an array of Record, compiling on all cores if it must. Fails only if it cannot compile. */
bool stale_mark(Today *today, GPtrArray *records, GError **error);

#endif
