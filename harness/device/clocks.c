#include "harness/device/clocks.h"

#include <dlfcn.h>
#include <nvml.h>

#include "harness/device/driver.h"

/* The other reasons, such as an idle GPU or clocks that the user has set, say nothing against a measurement. */
static const uint64_t SLOWDOWNS = nvmlClocksEventReasonSwPowerCap | nvmlClocksThrottleReasonHwSlowdown |
                                  nvmlClocksEventReasonSwThermalSlowdown | nvmlClocksThrottleReasonHwThermalSlowdown |
                                  nvmlClocksThrottleReasonHwPowerBrakeSlowdown;

#define NVML_FUNCTIONS(X) \
    X(nvmlInit_v2)        \
    X(nvmlDeviceGetHandleByPciBusId_v2) X(nvmlDeviceGetClockInfo) X(nvmlDeviceGetCurrentClocksEventReasons)

static struct {
    NVML_FUNCTIONS(LIBRARY_MEMBER)
    nvmlDevice_t device;
} nvml;

/* NVML numbers GPUs in its own way and ignores CUDA_VISIBLE_DEVICES, so the device is found by its PCI address. */
static bool nvml_open(void) {
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    if (!library) return false;
#define LOOK_UP(name)                  \
    nvml.name = dlsym(library, #name); \
    if (!nvml.name) return false;
    NVML_FUNCTIONS(LOOK_UP)
#undef LOOK_UP

    char address[NVML_DEVICE_PCI_BUS_ID_BUFFER_SIZE];
    return cuda.cuDeviceGetPCIBusId(address, sizeof address, cuda.device) == CUDA_SUCCESS &&
           nvml.nvmlInit_v2() == NVML_SUCCESS &&
           nvml.nvmlDeviceGetHandleByPciBusId_v2(address, &nvml.device) == NVML_SUCCESS;
}

static int read_mhz(nvmlClockType_t clock) {
    unsigned mhz = 0;
    return nvml.nvmlDeviceGetClockInfo(nvml.device, clock, &mhz) == NVML_SUCCESS ? (int)mhz : 0;
}

Clocks clocks_read(void) {
    static enum { UNTRIED, OPEN, ABSENT } state;
    if (state == UNTRIED) state = nvml_open() ? OPEN : ABSENT;
    if (state == ABSENT) return (Clocks){0};

    unsigned long long reasons = 0;
    if (nvml.nvmlDeviceGetCurrentClocksEventReasons(nvml.device, &reasons) != NVML_SUCCESS) reasons = 0;
    return (Clocks){read_mhz(NVML_CLOCK_SM), read_mhz(NVML_CLOCK_MEM), reasons & SLOWDOWNS};
}
