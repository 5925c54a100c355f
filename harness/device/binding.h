/* Matches a design's launches with the kernels of one binary, in the form that the runtime takes. Needs no device. */
#ifndef HARNESS_DEVICE_BINDING_H
#define HARNESS_DEVICE_BINDING_H

#include "fusetune/runtime.h"
#include "harness/compile/binary.h"

/* Points into the variant's binary, which must outlive it. Bad input if a launch's arguments and its kernel's
 * parameters disagree in number or kind. */
ft_binary *bindings_new(const Variant *variant, GError **error);
void bindings_free(ft_binary *bindings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ft_binary, bindings_free)

#endif
