/* Turns a GPU's tuned cases into a decision tree in C.
 *
 * It tests the optional tensors first, then the attrs that select, then the dims, each of which it cuts at the
 * geometric mean of two neighbouring tuned values. Every tuned case so has a region of its own, and on a grid of shapes
 * that is the set of calls nearest to it. A leaf lists its case's variant, those of the nearest other cases and
 * stand-ins, and the default. */
#ifndef TUNER_DISPATCH_TREE_H
#define TUNER_DISPATCH_TREE_H

#include "tuner/dispatch/launcher.h"

/* Appends the body of an ft_chooser; with NULL for the table, of the one for every other GPU. Returns a bit for each
 * tensor that it tests. */
uint64_t tree_write(GString *out, const Launcher *launcher, const Table *table);

#endif
