/* Writes the headers that bench/dispatch.sh times. Their variants are compiled but not tuned: speed here is the host's.
 *
 *     bench_dispatch shapes       layer_norm and its backward pass, with 1,000 shapes each
 *     bench_dispatch catalogue    every op and precision, with a variant for each of its manifest's shapes
 */
#include <stdio.h>
#include <string.h>

#include "harness/worker/worker.h"
#include "tests/support/untuned.h"
#include "tuner/dispatch/header.h"

/* bench/dispatch/program.c walks the same grid. */
enum { ROW_COUNTS = 40, WIDTHS = 25, ROW_STEP = 512, WIDTH_STEP = 256 };

static const Gpu GPU = {.name = "Stub", .arch = 90, .sms = 132, .shared_bytes = 227 << 10};

/* A variant is compiled for each width, and serves it at every number of rows. */
static Launcher *launcher_of_shapes(const Op *op, GError **error) {
    g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(Call));
    g_array_set_size(calls, WIDTHS);
    for (int i = 0; i < WIDTHS; i++) {
        g_autoptr(json_t) shape = json_pack("{si, si}", "R", ROW_STEP, "N", WIDTH_STEP * (i + 1));
        if (!call_parse(op, DTYPE_F16, shape, &g_array_index(calls, Call, i), error)) return NULL;
    }
    Launcher *launcher = untuned_launcher(calls, &GPU, error);
    for (int i = WIDTHS; launcher && i < ROW_COUNTS * WIDTHS; i++) {
        GArray *points = launcher_table(launcher, 0)->points;
        Point point = g_array_index(points, Point, i - WIDTHS);
        point.call.dims[0] += ROW_STEP;
        g_array_append_val(points, point);
    }
    return launcher;
}

static Launcher *launcher_of_manifest(const Op *op, Dtype dtype, GError **error) {
    g_autoptr(GArray) calls = call_list_shapes(op, dtype, error);
    g_autoptr(Launcher) launcher = calls ? untuned_launcher(calls, &GPU, error) : NULL;
    Config fallback;
    if (!launcher || !config_default(op, dtype, &fallback, error) ||
        untuned_add_variant(launcher, NULL, &fallback, error) == NO_VARIANT)
        return NULL;
    return g_steal_pointer(&launcher);
}

static bool add_op(GPtrArray *launchers, const Op *op, bool shapes, GError **error) {
    for (int i = 0; i < (shapes ? 1 : op->dtype_count); i++) {
        Launcher *launcher = shapes ? launcher_of_shapes(op, error) : launcher_of_manifest(op, op->dtypes[i], error);
        if (!launcher) return false;
        g_ptr_array_add(launchers, launcher);
    }
    return true;
}

int main(int argc, char **argv) {
    worker_serve_if_asked(argc, argv);
    const bool shapes = argc > 1 && strcmp(argv[1], "shapes") == 0;
    g_auto(GStrv) names = shapes ? g_strsplit("layer_norm layer_norm_backward", " ", -1) : op_catalogue();
    g_autoptr(GPtrArray) ops = g_ptr_array_new_with_free_func((GDestroyNotify)op_free);
    g_autoptr(GPtrArray) launchers = g_ptr_array_new_with_free_func((GDestroyNotify)launcher_free);
    g_autoptr(GError) error = NULL;
    for (char **name = names; *name && !error; name++) {
        Op *op = op_load(*name, &error);
        g_ptr_array_add(ops, op);
        if (op) add_op(launchers, op, shapes, &error);
    }
    g_autoptr(GString) header = error ? NULL : header_full(launchers, "ft", &error);
    if (header) return fputs(header->str, stdout) < 0;
    fprintf(stderr, "%s\n", error->message);
    return 1;
}
