/* Chooses the fewest variants that serve every case. */
#ifndef TUNER_DISPATCH_COVER_H
#define TUNER_DISPATCH_COVER_H

#include <glib.h>
#include <stdbool.h>

/* `cases` has an array of int for each case: the variants that are good enough for it, at least one, best first.
 * `chosen` comes with the variants that are shipped anyway, and gets the others. The cover is the smallest there is,
 * unless proving that would take more than a fixed amount of work; the result never depends on the clock. */
void cover_choose(const GPtrArray *cases, int variant_count, bool *chosen);

#endif
