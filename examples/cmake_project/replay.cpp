// Captures a tuned layer_norm in a graph, and replays it.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "tuned.h"

namespace {

constexpr int ROWS = 64, COLUMNS = 768;

void require(CUresult result) {
    if (result == CUDA_SUCCESS) return;
    std::fprintf(stderr, "CUDA error %d\n", result);
    std::exit(EXIT_FAILURE);
}

void *allocate(size_t floats) {
    CUdeviceptr address = 0;
    require(cuMemAlloc(&address, floats * sizeof(float)));
    return reinterpret_cast<void *>(address);
}

}  // namespace

int main() {
    CUcontext context = nullptr;
    CUstream stream = nullptr;
    require(cuInit(0));
    require(cuDevicePrimaryCtxRetain(&context, 0));
    require(cuCtxSetCurrent(context));
    require(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    require(model_load());

    // Rows of 5, 9, 5, 9, ... become -1, 1, -1, 1, ...
    std::vector<float> values(ROWS * COLUMNS);
    for (size_t i = 0; i < values.size(); i++) values[i] = i % 2 ? 9 : 5;
    void *x = allocate(values.size()), *y = allocate(values.size()), *mean = allocate(ROWS), *rstd = allocate(ROWS);
    require(cuMemcpyHtoD(reinterpret_cast<CUdeviceptr>(x), values.data(), values.size() * sizeof(float)));

    CUgraph graph = nullptr;
    CUgraphExec replay = nullptr;
    require(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    require(model_layer_norm_f32(stream, x, nullptr, nullptr, y, mean, rstd, ROWS, COLUMNS, 0));
    require(cuStreamEndCapture(stream, &graph));
    require(cuGraphInstantiateWithFlags(&replay, graph, 0));
    require(cuGraphLaunch(replay, stream));
    require(cuMemcpyDtoH(values.data(), reinterpret_cast<CUdeviceptr>(y), values.size() * sizeof(float)));

    bool right = true;
    for (size_t i = 0; i < values.size(); i++) right &= std::abs(values[i] - (i % 2 ? 1 : -1)) < 1e-5;
    std::printf("the graph's result is %s\n", right ? "right" : "wrong");
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
