/* jansson, with g_autoptr(json_t). */
#ifndef HARNESS_BASE_JSON_H
#define HARNESS_BASE_JSON_H

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

#endif
