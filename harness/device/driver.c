#include "harness/device/driver.h"

#include <dlfcn.h>

#include "harness/base/home.h"

#define LIBRARY "libcuda.so.1"
#define DEFAULT_MODEL "h100"

enum { OLDEST_ARCH = 80, VERSIONS_PER_MAJOR = 1000, VERSIONS_PER_MINOR = 10 };

Driver cuda;

bool driver_ok(CUresult result, const char *what, GError **error) {
    if (result == CUDA_SUCCESS) return true;
    const char *name = NULL, *cause = cuda.sim ? cuda.sim->last_error() : NULL;
    cuda.cuGetErrorName(result, &name);
    if (!cause || !*cause) cuda.cuGetErrorString(result, &cause);
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return fail_input(error, "the shape is too big for the free memory of %s (%s: %s)", cuda.name, what, name);
    if (!name || !cause) return fail_environment(error, "%s failed with CUDA error %d", what, result);
    return fail_environment(error, "%s failed with %s: %s", what, name, cause);
}

/* ---- Loading ---- */

bool driver_is_installed(void) {
    /* The message starts with another name if the library is there and something that it needs is not. */
    return dlopen(LIBRARY, RTLD_NOW) ||
           !g_str_has_prefix(dlerror(), LIBRARY ": cannot open shared object file: No such");
}

static bool load(const char *path, GError **error) {
    void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    if (!library) return fail_environment(error, "cannot load the CUDA driver: %s", dlerror());
    cuda.sim = dlsym(library, "ftsim");

    const char *missing = NULL;
#define LOOK_UP(name)                              \
    cuda.name = dlsym(library, G_STRINGIFY(name)); \
    if (!cuda.name) missing = G_STRINGIFY(name);
    DRIVER_FUNCTIONS(LOOK_UP)
#undef LOOK_UP

    /* An old driver also lacks functions, but its age is the cause to name. */
    int *version = &cuda.gpu.driver;
    if (cuda.cuDriverGetVersion && cuda.cuDriverGetVersion(version) == CUDA_SUCCESS &&
        *version / VERSIONS_PER_MAJOR < CUDA_VERSION / VERSIONS_PER_MAJOR)
        return fail_environment(error,
                                "the NVIDIA driver supports CUDA %d.%d, and kernels are built with CUDA %d: update it",
                                *version / VERSIONS_PER_MAJOR, *version % VERSIONS_PER_MAJOR / VERSIONS_PER_MINOR,
                                CUDA_VERSION / VERSIONS_PER_MAJOR);
    return !missing || fail_environment(error, "the CUDA driver '%s' lacks %s", path, missing);
}

static bool start_real_driver(int *count, GError **error) {
    if (!driver_is_installed())
        return fail_environment(error,
                                "no NVIDIA driver is installed (there is no " LIBRARY "); --device sim needs none");
    return load(LIBRARY, error) && DRIVER(cuInit, (0), error) && DRIVER(cuDeviceGetCount, (count), error);
}

char **driver_real_devices(GError **error) {
    int count = 0;
    if (driver_is_installed() && !start_real_driver(&count, error)) return NULL;
    char **names = g_new0(char *, count + 1);
    for (int i = 0; i < count; i++) names[i] = g_strdup_printf("cuda:%d", i);
    return names;
}

char **driver_simulated_devices(GError **error) {
    g_autofree char *path = home_path("sim/" LIBRARY);
    if (!load(path, error)) return NULL;
    if (!cuda.sim) {
        fail_environment(error, "'%s' is not the simulator", path);
        return NULL;
    }
    GPtrArray *names = g_ptr_array_new();
    for (const char *model; (model = cuda.sim->model_name(names->len));)
        g_ptr_array_add(names, g_strconcat("sim:", model, NULL));
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, false);
}

/* ---- Opening ---- */

static bool choose_real(const char *number, GError **error) {
    guint64 ordinal = 0;
    if (!g_ascii_string_to_unsigned(number, 10, 0, INT_MAX, &ordinal, NULL))
        return fail_input(error, "unknown device 'cuda:%s': a GPU is named by its number, as in cuda:0", number);
    int count = 0;
    if (!start_real_driver(&count, error)) return false;
    if ((int)ordinal >= count)
        return fail_input(error, "there is no cuda:%s: the driver sees %d GPU(s)", number, count);
    g_snprintf(cuda.name, sizeof cuda.name, "cuda:%d", (int)ordinal);
    return DRIVER(cuDeviceGet, (&cuda.device, (int)ordinal), error);
}

static bool choose_simulated(const char *model, GError **error) {
    g_auto(GStrv) names = driver_simulated_devices(error);
    if (!names) return false;
    g_snprintf(cuda.name, sizeof cuda.name, "sim:%s", model);
    if (!g_strv_contains((const char *const *)names, cuda.name)) {
        g_autofree char *choices = g_strjoinv(", ", names);
        return fail_input(error, "unknown device 'sim:%s': the simulator plays %s", model, choices);
    }
    g_setenv("FUSETUNE_SIM_GPUS", model, true);
    return DRIVER(cuInit, (0), error) && DRIVER(cuDeviceGet, (&cuda.device, 0), error);
}

static bool choose(const char *device, GError **error) {
    g_autofree char *kind = g_ascii_strdown(device, -1);
    char *which = strchr(kind, ':');
    if (which) *which++ = '\0';
    if (g_str_equal(kind, "cuda")) return choose_real(which ? which : "0", error);
    if (g_str_equal(kind, "sim")) return choose_simulated(which ? which : DEFAULT_MODEL, error);
    return fail_input(error, "unknown device '%s': expected cuda, cuda:N, sim or sim:MODEL", device);
}

static bool read_attribute(CUdevice_attribute attribute, int *value, GError **error) {
    return DRIVER(cuDeviceGetAttribute, (value, attribute, cuda.device), error);
}

static bool read_peaks(Gpu *gpu, GError **error) {
    int sm_khz = 0, memory_khz = 0, bus_bits = 0;
    if (!read_attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE, &sm_khz, error) ||
        !read_attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, &memory_khz, error) ||
        !read_attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, &bus_bits, error))
        return false;
    const double transfers_per_cycle = 2, flops_per_lane = 2, lanes_per_sm = gpu->arch == OLDEST_ARCH ? 64 : 128;
    gpu->peak_bytes_per_second = 1e3 * memory_khz * transfers_per_cycle * bus_bits / CHAR_BIT;
    gpu->peak_flops = 1e3 * sm_khz * flops_per_lane * lanes_per_sm * gpu->sms;
    return true;
}

static bool describe(Gpu *gpu, GError **error) {
    int major = 0, minor = 0, l2_bytes = 0;
    size_t memory_bytes = 0;
    if (!DRIVER(cuDeviceGetName, (gpu->name, sizeof gpu->name, cuda.device), error) ||
        !DRIVER(cuDeviceTotalMem, (&memory_bytes, cuda.device), error) ||
        !read_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major, error) ||
        !read_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor, error) ||
        !read_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &gpu->sms, error) ||
        !read_attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &gpu->shared_bytes, error) ||
        !read_attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, &l2_bytes, error))
        return false;
    gpu->arch = 10 * major + minor;
    gpu->memory_bytes = (int64_t)memory_bytes;
    gpu->l2_bytes = l2_bytes;
    gpu->modelled = cuda.sim != NULL;
    if (gpu->arch < OLDEST_ARCH)
        return fail_environment(error, "%s (%s) is sm_%d, and fusetune needs sm_%d or newer", cuda.name, gpu->name,
                                gpu->arch, OLDEST_ARCH);
    return read_peaks(gpu, error);
}

bool driver_open(const char *device, GError **error) {
    if (cuda.stream) return true;
    CUcontext context = NULL;
    return choose(device, error) && describe(&cuda.gpu, error) &&
           DRIVER(cuDevicePrimaryCtxRetain, (&context, cuda.device), error) &&
           DRIVER(cuCtxSetCurrent, (context), error) &&
           DRIVER(cuStreamCreate, (&cuda.stream, CU_STREAM_DEFAULT), error);
}
