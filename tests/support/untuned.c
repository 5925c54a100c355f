#include "tests/support/untuned.h"

#include "harness/compile/compile.h"
#include "tuner/space/gap.h"
#include "tuner/space/space.h"

int untuned_add_variant(Launcher *launcher, Table *table, const Config *config, GError **error) {
    const int arch = table ? table->gpu.arch : PORTABLE_ARCH;
    g_autoptr(Binary) binary = compile_variant(launcher->op, launcher->dtype, config, arch, COMPILE_PLAIN, error);
    if (binary && binary->failure) fail_input(error, "%s", binary->failure);
    return binary && !binary->failure ? launcher_add_variant(launcher, table, config, binary) : NO_VARIANT;
}

static bool has_point(const Table *table, const Call *call) {
    for (guint i = 0; i < table->points->len; i++)
        if (!calls_differ(&g_array_index(table->points, Point, i).call, call)) return true;
    return false;
}

Launcher *untuned_launcher(const GArray *calls, const Gpu *gpu, GError **error) {
    const Call *first = &g_array_index(calls, Call, 0);
    g_autoptr(Launcher) launcher = launcher_new(first->op, first->dtype);
    Table *table = launcher_add_table(launcher, gpu);
    Config fallback;
    if (!config_default(first->op, first->dtype, &fallback, error)) return NULL;
    table->fallback = untuned_add_variant(launcher, table, &fallback, error);
    if (table->fallback == NO_VARIANT) return NULL;

    for (const Call *call = first; call < first + calls->len; call++) {
        if (has_point(table, call)) continue;
        Point point = {.call = *call, .variant = table->fallback};
        g_autoptr(GArray) configs = space_spread(call, gpu, 2, 1);
        if (configs->len > 1)
            point.variant = untuned_add_variant(launcher, table, &g_array_index(configs, Config, 1), error);
        if (point.variant == NO_VARIANT) return NULL;
        g_array_append_val(table->points, point);
    }
    return g_steal_pointer(&launcher);
}
