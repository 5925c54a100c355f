/* One variant, for a command that runs just one. */
#ifndef TUNER_RUN_VARIANT_H
#define TUNER_RUN_VARIANT_H

#include "harness/bench/outcome.h"
#include "harness/compile/binary.h"

/* The config that `object` names, or the op's default if that is NULL. */
bool variant_choose(const Call *call, const Gpu *gpu, const json_t *object, Config *config, GError **error);

/* Compiles the config for `arch`. One that does not compile, or is not legal for the call, is bad input. */
bool variant_build(const Call *call, const Gpu *gpu, const Config *config, int arch, Variant *variant, GError **error);

void variant_clear(Variant *variant);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Variant, variant_clear)

/* Says on stderr what went wrong when the variant ran. */
void variant_report_failure(const Variant *variant, const Call *call, const Outcome *outcome);

#endif
