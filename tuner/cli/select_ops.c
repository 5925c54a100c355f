/* The ops and the devices of a command line. */
#include "tuner/cli/select.h"

static bool add_op(GPtrArray *ops, const char *argument, GError **error) {
    g_autoptr(Op) op = op_load(argument, error);
    if (!op) return false;
    for (guint i = 0; i < ops->len; i++) {
        const Op *other = ops->pdata[i];
        if (id_equal(other->id, op->id)) return true;
        if (g_str_equal(other->name, op->name))
            return fail_input(error, "'%s' and '%s' both define the op '%s'", other->path, op->path, op->name);
    }
    g_ptr_array_add(ops, g_steal_pointer(&op));
    return true;
}

GPtrArray *select_ops(const Options *options, GError **error) {
    g_auto(GStrv) names = options->argument_count ? g_strdupv(options->arguments) : op_catalogue();
    g_autoptr(GPtrArray) ops = g_ptr_array_new_with_free_func((GDestroyNotify)op_free);
    for (char **name = names; *name; name++)
        if (!add_op(ops, *name, error)) return NULL;
    return g_steal_pointer(&ops);
}

/* From its brace, as a byte order mark may come first. */
json_t *select_manifest(const Op *op) { return json_loads(strchr(op->text, '{'), JSON_DISABLE_EOF_CHECK, NULL); }

/* Two workers on one real GPU would spoil each other's times. A simulated one may be given twice, as two GPUs. */
static bool add_device(GPtrArray *benches, const char *name, GError **error) {
    g_autoptr(Bench) bench = bench_open(name, error);
    if (!bench) return false;
    for (guint i = 0; i < benches->len && !bench_gpu(bench)->modelled; i++)
        if (g_str_equal(bench_device(benches->pdata[i]), bench_device(bench))) return true;
    g_ptr_array_add(benches, g_steal_pointer(&bench));
    return true;
}

static bool add_real_devices(GPtrArray *benches, GError **error) {
    g_auto(GStrv) names = bench_real_devices(error);
    if (!names) return false;
    if (!*names) return fail_environment(error, "--device all: there is no NVIDIA GPU here");
    for (char **name = names; *name; name++)
        if (!add_device(benches, *name, error)) return false;
    return true;
}

GPtrArray *select_devices(const Options *options, GError **error) {
    g_autoptr(GPtrArray) benches = g_ptr_array_new_with_free_func((GDestroyNotify)bench_close);
    if (options->devices->len == 0 && !add_device(benches, NULL, error)) return NULL;
    for (guint i = 0; i < options->devices->len; i++) {
        const char *name = options->devices->pdata[i];
        if (!(g_str_equal(name, "all") ? add_real_devices(benches, error) : add_device(benches, name, error)))
            return NULL;
    }
    return g_steal_pointer(&benches);
}
