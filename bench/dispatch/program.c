/* Times the header of "bench_dispatch shapes" on a driver that does nothing. Each figure is the best of many passes. */
#include <stdio.h>
#include <time.h>

#define FUSETUNE_IMPLEMENTATION
#include "shapes.h"

enum { ROW_COUNTS = 40, WIDTHS = 25, ROW_STEP = 512, WIDTH_STEP = 256 };
enum { CALLS = 1 << 16, PASSES = 30 };

#define TENSOR ((void *)(1 << 20))

typedef CUresult Action(const int64_t *dims);

static int64_t shapes[CALLS][2];

static CUresult bare(const int64_t *dims) {
    void *tensor = TENSOR;
    int64_t rows = dims[0], columns = dims[1];
    float eps = 1e-5F;
    void *arguments[] = {&tensor, &tensor, &tensor, &tensor, &tensor, &tensor, &rows, &columns, &eps};
    return cuLaunchKernel(NULL, (unsigned)rows, 1, 1, 128, 1, 1, 0, NULL, arguments, NULL);
}

static CUresult choose(const int64_t *dims) {
    static const uint64_t tensors[] = {1, 1, 1, 1, 1, 1};
    const ft_scope call = {.tensors = tensors, .dims = dims};
    ft_chooser *volatile chooser = tuned_ft_layer_norm_f16_tables[0].choose;
    return *chooser(&call) < 0 ? CUDA_ERROR_NOT_FOUND : CUDA_SUCCESS;
}

static CUresult forward(const int64_t *dims) {
    return ft_layer_norm_f16(NULL, TENSOR, TENSOR, TENSOR, TENSOR, TENSOR, TENSOR, dims[0], dims[1], 1e-5);
}

static CUresult backward(const int64_t *dims) {
    return ft_layer_norm_backward_f16(NULL, TENSOR, TENSOR, TENSOR, TENSOR, TENSOR, TENSOR, TENSOR, TENSOR, dims[0],
                                      dims[1], TENSOR, SIZE_MAX);
}

static double now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static double nanoseconds(Action *action) {
    double best = 1e9;
    for (int pass = 0; pass < PASSES; pass++) {
        const double start = now_ns();
        for (int i = 0; i < CALLS; i++) {
            if (action(shapes[i]) == CUDA_SUCCESS) continue;
            fprintf(stderr, "a call failed: %s\n", ft_explain());
            exit(EXIT_FAILURE);
        }
        best = ft_min_real(best, (now_ns() - start) / CALLS);
    }
    return best;
}

/* Each random shape is used `repeats` times in a row. */
static void report(const char *title, int repeats, int off_the_grid) {
    for (int i = 0; i < CALLS; i++) {
        shapes[i][0] = i % repeats ? shapes[i - 1][0] : (random() % ROW_COUNTS + 1) * ROW_STEP + off_the_grid;
        shapes[i][1] = i % repeats ? shapes[i - 1][1] : (random() % WIDTHS + 1) * WIDTH_STEP + off_the_grid;
    }
    const double floor = nanoseconds(bare);
    printf("%-42s %8.1f %11.1f %20.1f\n", title, nanoseconds(choose), nanoseconds(forward) - floor,
           nanoseconds(backward) - floor);
}

int main(void) {
    puts("ns on the host, with 1,000 tuned shapes (targets: choosing 50; each kernel 100 over a bare cuLaunchKernel)");
    printf("%-42s %8s %11s %20s\n", "", "choosing", "layer_norm", "backward, 2 kernels");
    report("a tuned shape, repeated", 256, 0);
    report("another tuned shape at every call", 1, 0);
    report("an odd shape, for the default, repeated", 256, 1);
    return 0;
}
