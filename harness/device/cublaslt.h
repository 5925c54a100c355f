/* Which cuBLASLt the harness uses: the file that FUSETUNE_CUBLASLT names, else the toolkit's. Only a worker loads it,
 * since it loads the driver in turn. */
#ifndef HARNESS_DEVICE_CUBLASLT_H
#define HARNESS_DEVICE_CUBLASLT_H

#include "fusetune/product.h"
#include "harness/op/dtype.h"
#include "harness/op/gpu.h"

/* One that can only bind. It refuses every product if there is no library for this GPU, and otherwise none. */
const ft_multiplier *cublaslt_unloaded(const Gpu *gpu);

/* For the open device, whatever the library's version. */
const ft_multiplier *cublaslt_multiplier(const Gpu *gpu, Dtype dtype);

/* As cublasLtGetVersion gives it, or 0 if this process has not loaded the library. */
size_t cublaslt_version(void);

#endif
