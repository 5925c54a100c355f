/* A program that uses a header of op.json as a real one might. It prints the variant that each step took, and exits
 * with 1 at the first thing that is wrong. */
#include <cuda.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What the header asks of the driver is counted on its way. */
static int loads, libraries, launches;

static CUresult counted(int *counter, int change, CUresult result) {
    if (result == CUDA_SUCCESS) __atomic_add_fetch(counter, change, __ATOMIC_RELAXED);
    return result;
}

#define cuLibraryLoadData(...) counted(&loads, 1, counted(&libraries, 1, cuLibraryLoadData(__VA_ARGS__)))
#define cuLibraryUnload(...) counted(&libraries, -1, cuLibraryUnload(__VA_ARGS__))
#define cuLaunchKernel(...) counted(&launches, 1, cuLaunchKernel(__VA_ARGS__))
#define FUSETUNE_IMPLEMENTATION
#define N "a program's own macro"
#include "tuned.h"

enum { THREADS = 6, MOST_DEVICES = 2 };

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define CHECK(call) EXPECT((call) == CUDA_SUCCESS)

static void expect(bool holds, const char *what, int line) {
    if (holds) return;
    fprintf(stderr, "line %d: %s; the header says: %s\n", line, what, ft_explain());
    exit(1);
}

typedef struct {
    int64_t rows, columns;

    bool biased;
    CUstream stream;
    float *x, *weights, *bias, *y;
    void *scratch;
    size_t scratch_bytes;
} Job;

static float *upload(const float *values, size_t count, int offset) {
    CUdeviceptr block = 0;
    CHECK(cuMemAlloc(&block, (count + offset) * sizeof *values));
    CHECK(cuMemcpyHtoD(block + offset * sizeof *values, values, count * sizeof *values));
    return (float *)(uintptr_t)block + offset;
}

/* Row r holds r, r + 1, ..., so what is left after centring is the same in every row. */
static Job job_new(int64_t rows, int64_t columns, int offset, bool biased) {
    const float weights[] = {1, 2, 3, 4}, bias[] = {10, 20, 30};
    const size_t count = (size_t)(rows * columns);
    float *x = malloc(count * sizeof *x);
    for (size_t i = 0; i < count; i++) x[i] = (float)(i / columns % 100 + i % columns);
    Job job = {.rows = rows, .columns = columns, .biased = biased};
    CHECK(cuStreamCreate(&job.stream, CU_STREAM_DEFAULT));
    job.x = upload(x, count, offset);
    job.y = upload(x, count, offset);
    job.weights = upload(weights, 4, offset);
    job.bias = biased ? upload(bias, 3, offset) : NULL;
    job.scratch_bytes = ft_shift_f32_scratch_bytes(rows, columns, biased ? 3 : 0, FT_SHIFT_MODE_CENTRED, 1);
    EXPECT(job.scratch_bytes == rows * sizeof(float));
    job.scratch = upload(x, (size_t)rows, 0);
    free(x);
    return job;
}

static CUresult launch(Job job) {
    return ft_shift_f32(job.stream, job.x, job.weights, job.bias, job.y, job.rows, job.columns, job.biased ? 3 : 0,
                        FT_SHIFT_MODE_CENTRED, 1, job.scratch, job.scratch_bytes);
}

static bool is_right(Job job) {
    const size_t count = (size_t)(job.rows * job.columns);
    float *y = malloc(count * sizeof *y);
    CHECK(cuStreamSynchronize(job.stream));
    CHECK(cuMemcpyDtoH(y, (uintptr_t)job.y, count * sizeof *y));
    bool right = true;
    for (size_t i = 0; i < count; i++) {
        const int64_t column = (int64_t)i % job.columns;
        right &= y[i] == (float)((2 * column - (job.columns - 1)) * (column % 4 + 1) +
                                 (job.biased ? 10 * (column % 3 + 1) : 0));
    }
    free(y);
    return right;
}

static void run(const char *step, Job job) {
    CHECK(launch(job));
    EXPECT(is_right(job));
    if (step) printf("%s: %s\n", step, ft_explain());
}

static void refuse_invalid_calls(void) {
    const Job job = job_new(3, 8, 0, false);
    Job bad[] = {job, job, job, job, job, job, job, job};
    bad[0].rows = 0;
    bad[1].columns = INT64_MAX;
    bad[2].x = NULL;
    bad[3].y = (float *)((char *)job.y + 2);
    bad[4].scratch_bytes--;
    bad[5].scratch = NULL;
    bad[6].scratch = (char *)job.scratch + 4;
    bad[7].bias = job.x; /* whose dim is 0 */
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) EXPECT(launch(bad[i]) == CUDA_ERROR_INVALID_VALUE);
    EXPECT(ft_shift_f32(job.stream, job.x, job.weights, NULL, job.y, 3, 8, 0, 2, 1, job.scratch, 12) ==
           CUDA_ERROR_INVALID_VALUE);
    EXPECT(ft_shift_f32(job.stream, job.x, job.weights, NULL, job.y, 3, 8, 0, 0, -1, job.scratch, 12) ==
           CUDA_ERROR_INVALID_VALUE);
    EXPECT(strcmp(ft_explain(), "power >= 0") == 0 && launches == 0 && loads == 0 && !is_right(job));
}

static void capture_a_first_use(void) {
    const Job job = job_new(5, 256, 0, true);
    CUgraph graph = NULL;
    CUgraphExec replay = NULL;
    CHECK(cuStreamBeginCapture(job.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    CHECK(launch(job));
    CHECK(cuStreamEndCapture(job.stream, &graph));
    EXPECT(loads > 0 && !is_right(job));
    CHECK(cuGraphInstantiateWithFlags(&replay, graph, 0));
    CHECK(cuGraphLaunch(replay, job.stream));
    EXPECT(is_right(job));
    CHECK(cuGraphExecDestroy(replay));
    CHECK(cuGraphDestroy(graph));
}

static void *run_on_a_thread(void *context) {
    EXPECT(ft_load() == CUDA_ERROR_INVALID_CONTEXT);
    CHECK(cuCtxSetCurrent(context));
    for (int columns = 254; columns <= 256; columns++) run(NULL, job_new(2, columns, 0, true));
    return NULL;
}

static void race_to_load(CUcontext *contexts, int count) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&threads[i], NULL, run_on_a_thread, contexts[i % count]) == 0);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

static void run_shapes_after_loading(void) {
    CHECK(ft_load());
    const int loaded = loads;
    run("tuned", job_new(3, 256, 0, false));
    run("between", job_new(3, 512, 0, false));
    run("odd", job_new(3, 255, 0, true));
    run("misaligned", job_new(3, 256, 1, true));
    run("tall", job_new(66000, 1, 0, false));
    EXPECT(loads == loaded);
}

int main(void) {
    EXPECT(ft_shift_f32_scratch_bytes(7, 8, 0, FT_SHIFT_MODE_PLAIN, 1) == 28);
    int devices = 0;
    CUcontext contexts[MOST_DEVICES + 1];
    CHECK(cuDeviceGetCount(&devices));
    if (devices > MOST_DEVICES) devices = MOST_DEVICES;
    for (int i = 0; i < devices; i++) CHECK(cuDevicePrimaryCtxRetain(&contexts[i], i));
    CHECK(cuCtxCreate(&contexts[devices], NULL, 0, 0));
    CHECK(cuCtxSetCurrent(contexts[0]));

    refuse_invalid_calls();
    capture_a_first_use();
    CHECK(ft_release());
    race_to_load(contexts, devices + 1);
    run_shapes_after_loading();
    CHECK(cuCtxSetCurrent(contexts[devices - 1]));
    run("last device", job_new(3, 256, 0, false));
    CHECK(ft_release());
    EXPECT(libraries == 0 && launches > 0);
    return 0;
}
