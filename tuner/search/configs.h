/* A set of configs, numbered from 0 in the order added. */
#ifndef TUNER_SEARCH_CONFIGS_H
#define TUNER_SEARCH_CONFIGS_H

#include <glib.h>
#include <stdint.h>

enum { CONFIGS_ABSENT = -1 };

typedef struct Configs Configs;

Configs *configs_new(int param_count);
void configs_free(Configs *configs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Configs, configs_free)

/* Both return the config's number. */
int configs_add(Configs *configs, const int64_t *config);
int configs_find(const Configs *configs, const int64_t *config);

int configs_count(const Configs *configs);
int configs_param_count(const Configs *configs);

/* Valid as long as the set. */
const int64_t *configs_get(const Configs *configs, int number);

#endif
