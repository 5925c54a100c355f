/* How a generated header finds the variants to try for a call. C99 that is also C++; it needs no CUDA. */
#ifndef FUSETUNE_CHOICE_H
#define FUSETUNE_CHOICE_H

#include <stddef.h>
#include <string.h>

#include "fusetune/arithmetic.h"

/* Gives why it refuses the call, or NULL. */
typedef const char *ft_validator(const ft_scope *call);

/* Gives the dims that only absent tensors use a valid value, and then judges the call. */
typedef const char *ft_preparer(const ft_scope *call, int64_t *dims);

/* Gives the numbers of the variants to try for a valid call, best first, ending with -1. */
typedef const short *ft_chooser(const ft_scope *s);

#define FT_TRY(...)                                     \
    do {                                                \
        static const short order[] = {__VA_ARGS__, -1}; \
        return order;                                   \
    } while (0)

/* What was tuned on one kind of GPU. A list of these ends with the one for every other GPU, which has no name. */
typedef struct {
    const char *name;
    int arch, sms;
    ft_chooser *choose;
    int first_variant, variant_count; /* those that are its own */
    bool has_default;
} ft_table;

/* The table of this very model, else of another with the same architecture and number of SMs, else the last. */
FT_INLINE const ft_table *ft_find_table(const ft_table *table, const char *name, int arch, int sms) {
    const ft_table *alike = NULL;
    for (; table->name; table++) {
        if (table->arch != arch || table->sms != sms) continue;
        if (name && strcmp(table->name, name) == 0) return table;
        if (!alike) alike = table;
    }
    return alike ? alike : table;
}

/* A variant in a header of configs alone. */
typedef struct {
    ft_validator *admits;
    const int64_t *params;
    int number; /* the same for all variants with these params */
} ft_config;

FT_INLINE int ft_first_admitted(const ft_config *configs, const ft_table *table, ft_scope *call) {
    for (const short *order = table->choose(call); *order >= 0; order++) {
        call->params = configs[*order].params;
        if (!configs[*order].admits(call)) return configs[*order].number;
    }
    return -1;
}

#endif
