#include "harness/bench/bench.h"
#include "tuner/cli/columns.h"
#include "tuner/cli/command.h"
#include "tuner/cli/print.h"

static const double MIB = 1 << 20, GIB = 1 << 30;

static json_t *device_json(const Bench *bench) {
    const Gpu *gpu = bench_gpu(bench);
    return json_pack("{ss ss sb si si sI sI si sf sf si}", "name", bench_device(bench), "gpu", gpu->name, "modelled",
                     gpu->modelled, "arch", gpu->arch, "sms", gpu->sms, "memory_bytes", (json_int_t)gpu->memory_bytes,
                     "l2_bytes", (json_int_t)gpu->l2_bytes, "shared_bytes", gpu->shared_bytes, "peak_bytes_per_second",
                     gpu->peak_bytes_per_second, "peak_flops", gpu->peak_flops, "driver", gpu->driver);
}

static void add_row(Columns *table, const Bench *bench) {
    const Gpu *gpu = bench_gpu(bench);
    columns_add(table, "%s", bench_device(bench));
    columns_add(table, "%s", gpu->name);
    columns_add(table, "sm_%d", gpu->arch);
    columns_add(table, "%d", gpu->sms);
    columns_add(table, "%.0f GiB", (double)gpu->memory_bytes / GIB);
    columns_add(table, "%.0f MiB", (double)gpu->l2_bytes / MIB);
    columns_add(table, "%.0f GB/s", 1e-9 * gpu->peak_bytes_per_second);
    columns_add(table, "%s", gpu->modelled ? "modelled" : "measured");
}

static bool list_device(const char *name, Columns *table, GError **error) {
    g_autoptr(Bench) bench = bench_open(name, error);
    if (!bench) return false;
    if (table)
        add_row(table, bench);
    else
        print_json_line(device_json(bench));
    return true;
}

static void report_failure(GError **error, ExitCode *code) {
    if (!*error) return;
    print_error(*error);
    *code = EXIT_ENVIRONMENT;
    g_clear_error(error);
}

/* A device or a driver that fails does not hide the others. */
static void list_kind(char **(*find)(GError **), Columns *table, ExitCode *code) {
    GError *error = NULL;
    g_auto(GStrv) names = find(&error);
    report_failure(&error, code);
    for (char **name = names; name && *name; name++)
        if (!list_device(*name, table, &error)) report_failure(&error, code);
}

static bool run(const Options *options, ExitCode *code, GError **error) {
    g_autoptr(Columns) table = options->json ? NULL : columns_new("device|GPU|arch|>SMs|>memory|>L2|>peak|times");
    if (options->device) {
        if (!list_device(options->device, table, error)) return false;
    } else {
        list_kind(bench_real_devices, table, code);
        list_kind(bench_simulated_devices, table, code);
    }
    if (table) columns_print(table, stdout);
    return true;
}

const Command devices_command = {
    .summary = "list the GPUs, and those that the simulator can play",
    .help =
        "The first column is what --device takes. The default is cuda:0, or sim:h100 where no NVIDIA driver is "
        "installed. With --device, only that one is listed.",
    .examples =
        "fusetune devices\n"
        "fusetune devices --device cuda:0 --json\n",
    .takes = TAKES_DEVICE | TAKES_JSON,
    .run = run,
};
