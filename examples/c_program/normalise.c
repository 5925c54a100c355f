/* Calls the tuned layer_norm on the shape that it was tuned for and on two others, and checks each result. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define FUSETUNE_IMPLEMENTATION
#include "tuned.h"

static const double EPS = 1e-5, TOLERANCE = 1e-4;

static void require(CUresult result, const char *what) {
    if (result == CUDA_SUCCESS) return;
    const char *name = "an unknown error";
    cuGetErrorName(result, &name);
    fprintf(stderr, "%s gave %s\n", what, name);
    exit(EXIT_FAILURE);
}

#define REQUIRE(call) require(call, #call)

static int row_is_right(const float *x, const float *y, int columns) {
    double mean = 0, variance = 0;
    for (int i = 0; i < columns; i++) mean += x[i] / (double)columns;
    for (int i = 0; i < columns; i++) variance += (x[i] - mean) * (x[i] - mean) / columns;
    for (int i = 0; i < columns; i++)
        if (!(fabs(y[i] - (x[i] - mean) / sqrt(variance + EPS)) <= TOLERANCE)) return 0;
    return 1;
}

static int normalise(int rows, int columns) {
    const size_t count = (size_t)rows * columns, bytes = count * sizeof(float);
    float *x = malloc(bytes), *y = malloc(bytes);
    if (!x || !y) exit(EXIT_FAILURE);
    for (size_t i = 0; i < count; i++) x[i] = 3 + sinf((float)i);

    CUdeviceptr in = 0, out = 0, mean = 0, rstd = 0;
    REQUIRE(cuMemAlloc(&in, bytes));
    REQUIRE(cuMemAlloc(&out, bytes));
    REQUIRE(cuMemAlloc(&mean, rows * sizeof(float)));
    REQUIRE(cuMemAlloc(&rstd, rows * sizeof(float)));
    REQUIRE(cuMemcpyHtoD(in, x, bytes));

    /* On the default stream, without the optional gamma and beta. */
    REQUIRE(
        ft_layer_norm_f32(NULL, (void *)in, NULL, NULL, (void *)out, (void *)mean, (void *)rstd, rows, columns, EPS));
    printf("%d x %d: %s\n", rows, columns, ft_explain());
    REQUIRE(cuMemcpyDtoH(y, out, bytes));

    int right = 1;
    for (size_t start = 0; start < count; start += columns) right &= row_is_right(x + start, y + start, columns);
    cuMemFree(in);
    cuMemFree(out);
    cuMemFree(mean);
    cuMemFree(rstd);
    free(x);
    free(y);
    return right;
}

int main(void) {
    CUdevice device = 0;
    CUcontext context = NULL;
    REQUIRE(cuInit(0));
    REQUIRE(cuDeviceGet(&device, 0));
    REQUIRE(cuDevicePrimaryCtxRetain(&context, device));
    REQUIRE(cuCtxSetCurrent(context));

    const int right = normalise(512, 768) && normalise(7, 1001) && normalise(100, 3);
    puts(right ? "all 3 calls are right" : "a result is wrong");
    REQUIRE(ft_release());
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
