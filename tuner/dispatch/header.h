/* Writes dispatch headers (docs/dispatch.md). The same launchers always give the same bytes. */
#ifndef TUNER_DISPATCH_HEADER_H
#define TUNER_DISPATCH_HEADER_H

#include "tuner/dispatch/launcher.h"

/* `launchers` are in order of op, and `prefix` is an identifier, such as "ft". It is bad input if two public names
 * would be the same. */

/* With binaries and launch code. */
GString *header_full(const GPtrArray *launchers, const char *prefix, GError **error);

/* With the configs and a selector alone. */
GString *header_configs(const GPtrArray *launchers, const char *prefix, GError **error);

#endif
