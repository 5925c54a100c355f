#include "tests/sim/rig.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "harness/base/home.h"
#include "harness/compile/compile.h"

#ifdef __SANITIZE_ADDRESS__
#define SIMULATOR "checked-sim/libcuda.so.1"
#else
#define SIMULATOR "sim/libcuda.so.1"
#endif

static bool is_simulated(void) { return g_str_has_prefix(test_device(), "sim"); }

static void *driver(void) {
    static void *library;
    if (library) return library;
    g_autofree char *path = is_simulated() ? home_path(SIMULATOR) : g_strdup("libcuda.so.1");
    library = dlopen(path, RTLD_NOW);
    ck_assert_msg(library, "%s", dlerror());
    return library;
}

void *rig_symbol(const char *name) {
    void *symbol = dlsym(driver(), name);
    if (!symbol) ck_abort_msg("the driver lacks %s", name);
    return symbol;
}

void rig_assert_result(CUresult result, CUresult expected, const char *call) {
    if (result == expected) return;
    const ftsim_api *sim = dlsym(driver(), "ftsim");
    ck_abort_msg("%.500s gave %d, not %d: %s", call, result, expected, sim ? sim->last_error() : "");
}

void rig_open(void) {
    static CUcontext context;
    if (context) return;
    const char *which = strchr(test_device(), ':');
    if (which && is_simulated()) g_setenv("FUSETUNE_SIM_GPUS", which + 1, false);
    assert_cuda(CU(cuInit)(0));
    const CUdevice device = which && !is_simulated() ? (CUdevice)strtol(which + 1, NULL, 10) : 0;
    assert_cuda(CU(cuDevicePrimaryCtxRetain)(&context, device));
    assert_cuda(CU(cuCtxSetCurrent)(context));
}

const ftsim_api *rig_simulator(void) {
    require_simulator();
    rig_open();
    return rig_symbol("ftsim");
}

int rig_arch(void) {
    rig_open();
    CUdevice device = 0;
    int major = 0, minor = 0;
    assert_cuda(CU(cuCtxGetDevice)(&device));
    assert_cuda(CU(cuDeviceGetAttribute)(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    assert_cuda(CU(cuDeviceGetAttribute)(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
    return 10 * major + minor;
}

CUlibrary rig_load_ptx(const char *text) {
    rig_open();
    CUlibrary library = NULL;
    assert_cuda(CU(cuLibraryLoadData)(&library, text, NULL, NULL, 0, NULL, NULL, 0));
    return library;
}

CUlibrary rig_load_cuda(const char *name) {
    g_autofree char *relative = g_build_filename("tests", "sim", name, NULL);
    g_autofree char *path = g_canonicalize_filename(relative, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(Binary) binary = compile_source(path, NULL, (const char *[]){NULL}, rig_arch(), &error);
    assert_no_error(error);
    return rig_load_ptx(g_bytes_get_data(binary->ptx, NULL));
}

CUkernel rig_kernel(CUlibrary library, const char *name) {
    CUkernel kernel = NULL;
    assert_cuda(CU(cuLibraryGetKernel)(&kernel, library, name));
    return kernel;
}

CUdeviceptr rig_upload(const void *data, size_t bytes) {
    rig_open();
    CUdeviceptr pointer = 0;
    assert_cuda(CU(cuMemAlloc)(&pointer, bytes));
    if (data) assert_cuda(CU(cuMemcpyHtoD)(pointer, data, bytes));
    return pointer;
}

void rig_download(void *data, CUdeviceptr from, size_t bytes) { assert_cuda(CU(cuMemcpyDtoH)(data, from, bytes)); }

CUresult rig_run(CUkernel kernel, Shape shape, void **arguments) {
    const CUresult result = CU(cuLaunchKernel)((CUfunction)kernel, shape.blocks, 1, 1, shape.threads, 1, 1,
                                               shape.shared_bytes, NULL, arguments, NULL);
    return result == CUDA_SUCCESS ? CU(cuCtxSynchronize)() : result;
}

ftsim_counts rig_counts(void) {
    ftsim_counts counts[2];
    ck_assert_uint_eq(rig_simulator()->take_counts(counts, G_N_ELEMENTS(counts)), 1);
    return counts[0];
}
