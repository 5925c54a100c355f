/* Launchers made without a sweep, for tests and benchmarks that need a header of many ops. */
#ifndef TESTS_SUPPORT_UNTUNED_H
#define TESTS_SUPPORT_UNTUNED_H

#include "tuner/dispatch/launcher.h"

/* One GPU's table: the default variant and, for each of an array of Call, another that is legal for it. */
Launcher *untuned_launcher(const GArray *calls, const Gpu *gpu, GError **error);

/* Compiles a config and adds it, as launcher_add_variant does. Gives NO_VARIANT and an error if that fails. */
int untuned_add_variant(Launcher *launcher, Table *table, const Config *config, GError **error);

#endif
