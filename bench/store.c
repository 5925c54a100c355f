/* Times `show` and `report`, with their peak memory, on a usual store and on one with a million trials.
 *
 *     bench_store [FOLDER]
 *
 * The results in the stores are made up. With FOLDER, the stores and reports are kept there. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/base/file.h"
#include "harness/base/home.h"
#include "harness/compile/compile.h"
#include "tuner/store/store.h"

enum { BLOCKS = 8, ITEMS = 8, STAGES = 8, VARIANTS = BLOCKS * ITEMS * STAGES, FINALISTS = 5, SAMPLES = 3, RUNS = 3 };
enum { SKIPPED_EVERY = 11, WRONG_EVERY = 37 };

static const char MANIFEST[] =
    "{\"name\": \"made_up_%d\", \"doc\": \"Never run.\", \"source\": \"kernel.cu\", \"reference\": \"kernel.cu\","
    " \"dtypes\": [\"f32\", \"f16\", \"bf16\"], \"dims\": [\"n\"], \"flops\": \"n * %d\", \"shapes\": [{\"n\": 1}],"
    " \"tensors\": {\"x\": {\"role\": \"in\", \"shape\": [\"n\"]}, \"y\": {\"role\": \"out\", \"shape\": [\"n\"]}},"
    " \"params\": {\"BLOCK\": [32, 64, 96, 128, 160, 192, 224, 256], \"ITEMS\": [1, 2, 3, 4, 5, 6, 7, 8],"
    "            \"STAGES\": [1, 2, 3, 4, 5, 6, 7, 8]},"
    " \"launches\": [{\"kernel\": \"kernel\", \"grid\": [1], \"block\": [\"BLOCK\"], \"args\": [\"x\", \"y\"]}]}";

static const Gpu GPUS[] = {
    {"Made-up GPU 1", 80, 108, 160 << 10, 13000, .peak_bytes_per_second = 2e12, .peak_flops = 20e12},
    {"Made-up GPU 2", 90, 132, 220 << 10, 13000, .peak_bytes_per_second = 3.3e12, .peak_flops = 66e12},
};

typedef struct {
    const char *name;
    int ops, gpus, shapes, trials; /* every op has three precisions */
} Size;

static const Size SIZES[] = {{"usual", 30, 1, 4, 64}, {"million", 30, 2, 11, VARIANTS}};

static GError *error;

static void require(bool done) {
    if (done) return;
    fprintf(stderr, "bench_store: %s\n", error ? error->message : "a command failed");
    exit(EXIT_FAILURE);
}

static Variant make_variant(const Op *op, Dtype dtype, int number, Id sources) {
    const int64_t block = 32L * (1 + number % BLOCKS), items = 1 + number / BLOCKS % ITEMS,
                  stages = 1 + number / BLOCKS / ITEMS;
    const Variant variant = {op, dtype, {.values = {block, items, stages}}, binary_new()};
    variant.binary->sources = sources;
    variant.binary->id = variant.binary->build =
        id_extend(id_extend(sources, &dtype, sizeof dtype), &number, sizeof number);
    variant.binary->compiler = g_strdup("none");
    variant.binary->cubin = g_bytes_new(variant.binary->id.hex, sizeof(Id));
    variant.binary->ptx = g_bytes_ref(variant.binary->cubin);
    return variant;
}

static double make_up_time(const Case *tuned, const Config *config) {
    const double least = fmax(call_bytes(&tuned->call) / tuned->gpu.peak_bytes_per_second,
                              call_flops(&tuned->call) / tuned->gpu.peak_flops);
    const double misfit = fabs(log((double)config->values[0] / 160)) + fabs(log((double)config->values[1] / 4));
    return 3 + least * G_USEC_PER_SEC * (1.1 + 0.3 * misfit) * g_random_double_range(1, 1.05);
}

static void add_case(Store *store, const Case *tuned, const Variant *variants, int count) {
    static const Outcome PASSED = {STATUS_OK, 0.4, ""}, WRONG = {STATUS_WRONG, 30, "y[17] is 3, not 2"},
                         SKIPPED = {STATUS_SKIPPED, 0, "spills 96 bytes"};
    static double samples[VARIANTS][SAMPLES];
    Trial trials[VARIANTS];
    Finalist finalists[FINALISTS] = {0};
    for (int i = 0; i < count; i++) {
        const Outcome *outcome = (i + 1) % SKIPPED_EVERY ? &PASSED : &SKIPPED;
        if ((i + 1) % WRONG_EVERY == 0) outcome = &WRONG;
        for (int j = 0; j < SAMPLES; j++) samples[i][j] = make_up_time(tuned, &variants[i].config);
        trials[i] = (Trial){&variants[i], outcome, samples[i], outcome == &PASSED ? SAMPLES : 0, tuned->call.op->id};
    }
    for (int i = 0; i < FINALISTS; i++) {
        const int chosen = i * (BLOCKS - 1);
        finalists[i] = (Finalist){&variants[chosen], PASSED.worst_ratio, samples[chosen], SAMPLES, NULL};
    }
    require(store_add_trials(store, tuned, trials, count, &error));
    require(store_add_round(store, tuned, &(Round){.finalists = finalists, .finalist_count = FINALISTS}, &error));
}

static void add_precision(Store *store, const Op *op, Dtype dtype, const Size *size) {
    Id sources;
    require(compile_sources_id(op, &sources, &error));
    Variant variants[VARIANTS];
    for (int i = 0; i < VARIANTS; i++) variants[i] = make_variant(op, dtype, i, sources);
    for (int i = 0; i < size->gpus * size->shapes; i++) {
        g_autoptr(json_t) shape = json_pack("{sI}", "n", (json_int_t)1 << (28 - i / size->gpus));
        Case tuned = {.gpu = GPUS[i % size->gpus]};
        require(call_parse(op, dtype, shape, &tuned.call, &error));
        add_case(store, &tuned, variants, size->trials);
    }
    for (int i = 0; i < VARIANTS; i++) binary_unref(variants[i].binary);
}

static void make_store(const char *db, const Size *size) {
    g_autoptr(Store) store = store_open(db, STORE_CREATE, &error);
    require(store && file_write("kernel.cu", "\n", 1, &error));
    for (int i = 0; i < size->ops; i++) {
        g_autofree char *path = g_strdup_printf("./made_up_%d.json", i);
        g_autofree char *text = g_strdup_printf(MANIFEST, i, 1 + i * i / 2);
        require(file_write(path, text, strlen(text), &error));
        g_autoptr(Op) op = op_load(path, &error);
        require(op);
        for (int j = 0; j < op->dtype_count; j++) add_precision(store, op, op->dtypes[j], size);
    }
}

static double seconds_of(struct timeval time) { return (double)time.tv_sec + (double)time.tv_usec / G_USEC_PER_SEC; }

/* The best of a few runs. A command's figures include those of its children, such as gnuplot. */
static void measure(const char *label, const char *const *words) {
    double wall = INFINITY, cpu = INFINITY;
    long peak_kib = 0;
    for (int run = 0; run < RUNS; run++) {
        const int64_t start = g_get_monotonic_time();
        GPid child = 0;
        int status = 0;
        struct rusage usage;
        require(g_spawn_async(NULL, (char **)words, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL, NULL,
                              NULL, &child, &error));
        require(wait4(child, &status, 0, &usage) == child && status == 0);
        wall = fmin(wall, (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC);
        cpu = fmin(cpu, seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime));
        peak_kib = MAX(peak_kib, usage.ru_maxrss);
    }
    printf("  %-12s %6.3f s, %6.3f s of CPU, %4ld MiB at the peak\n", label, wall, cpu, peak_kib >> 10);
}

int main(int argc, char **argv) {
    g_autofree char *program = home_path("fusetune");
    g_autofree char *folder = argc > 1 ? g_strdup(argv[1]) : g_dir_make_tmp("fusetune-bench-XXXXXX", &error);
    require(folder && g_mkdir_with_parents(folder, 0777) == 0 && chdir(folder) == 0);
    g_random_set_seed(1);

    for (const Size *size = SIZES; size < SIZES + G_N_ELEMENTS(SIZES); size++) {
        g_autofree char *db = g_strconcat(size->name, ".db", NULL);
        if (!g_file_test(db, G_FILE_TEST_EXISTS)) make_store(db, size);
        const int cases = size->ops * 3 * size->gpus * size->shapes;
        printf("a store of %d trials in %d cases\n", cases * size->trials, cases);
        measure("show", (const char *[]){program, "show", "--db", db, NULL});
        measure("show --json", (const char *[]){program, "show", "--json", "--db", db, NULL});
        measure("report", (const char *[]){program, "report", "-o", size->name, "--db", db, NULL});
    }
    if (argc == 1)
        require(g_spawn_sync(NULL, (char *[]){"rm", "-r", folder, NULL}, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL,
                             NULL, NULL, &error));
    return 0;
}
