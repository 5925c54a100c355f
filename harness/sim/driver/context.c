#include <stdlib.h>

#include "harness/sim/driver/driver.h"

enum { MAX_STACKED_CONTEXTS = 64 };

static _Thread_local CUcontext stack[MAX_STACKED_CONTEXTS];
static _Thread_local int stacked;
static struct CUctx_st primaries[MAX_DEVICES];
static u64 last_id;

static CUcontext top(void) { return stacked ? stack[stacked - 1] : NULL; }
static bool is_primary(CUcontext context) { return context == &primaries[context->device]; }

static CUresult check_usable(CUcontext context) {
    if (!handle_is(context, HANDLE_CONTEXT) || !context->active)
        return REFUSE(CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context has been destroyed or reset");
    return context->fault_reported ? context_synchronize(context) : CUDA_SUCCESS;
}

CUresult context_current(CUcontext *context) {
    TRY(driver_check_started());
    *context = top();
    return *context ? check_usable(*context) : REFUSE(CUDA_ERROR_INVALID_CONTEXT, "this thread has no current context");
}

CUresult context_check_owner(CUcontext context, u64 id) {
    TRY(check_usable(context));
    return context->id == id ? CUDA_SUCCESS
                             : REFUSE(CUDA_ERROR_CONTEXT_IS_DESTROYED, "the handle's context has been reset");
}

CUresult context_synchronize(CUcontext context) {
    if (context->fault.code == CUDA_SUCCESS) return CUDA_SUCCESS;
    context->fault_reported = true;
    return REFUSE(context->fault.code, "%s", context->fault.message);
}

static void activate(CUcontext context, CUdevice device) {
    *context = (struct CUctx_st){.device = device, .id = ++last_id, .active = true, .retained = context->retained};
    if (!handle_is(context, HANDLE_CONTEXT)) handle_add(context, HANDLE_CONTEXT);
}

static void deactivate(CUcontext context) {
    allocations_free_all(context);
    context->active = false;
}

static CUresult push(CUcontext context) {
    if (stacked == MAX_STACKED_CONTEXTS)
        return REFUSE(CUDA_ERROR_OUT_OF_MEMORY, "this thread has pushed too many contexts");
    stack[stacked++] = context;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    LOCK_DRIVER();
    TRY(device_check(device));
    REQUIRE(context != NULL);
    *context = &primaries[device];
    if (!primaries[device].active) activate(*context, device);
    primaries[device].retained++;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
    LOCK_DRIVER();
    TRY(device_check(device));
    if (primaries[device].retained == 0)
        return REFUSE(CUDA_ERROR_INVALID_CONTEXT, "the primary context is not retained");
    if (--primaries[device].retained == 0) deactivate(&primaries[device]);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
    LOCK_DRIVER();
    TRY(device_check(device));
    deactivate(&primaries[device]);
    return CUDA_SUCCESS;
}

CUresult cuCtxCreate(CUcontext *context, CUctxCreateParams *parameters, unsigned flags, CUdevice device) {
    LOCK_DRIVER();
    TRY(device_check(device));
    REQUIRE(context != NULL && (flags & ~CU_CTX_FLAGS_MASK) == 0);
    if (parameters && (parameters->execAffinityParams || parameters->cigParams))
        return REFUSE(CUDA_ERROR_NOT_SUPPORTED, "the simulator lacks contexts with parameters");
    TRY(push(NULL));
    *context = stack[stacked - 1] = must_have(calloc(1, sizeof **context));
    activate(*context, device);
    return CUDA_SUCCESS;
}

CUresult cuCtxDestroy(CUcontext context) {
    LOCK_DRIVER();
    REQUIRE(context != NULL);
    TRY(handle_check(context, HANDLE_CONTEXT));
    if (is_primary(context)) return REFUSE(CUDA_ERROR_INVALID_CONTEXT, "a primary context is released, not destroyed");
    if (top() == context) stacked--;
    deactivate(context);
    handle_remove(context);
    free(context);
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
    LOCK_DRIVER();
    TRY(context ? handle_check(context, HANDLE_CONTEXT) : driver_check_started());
    if (stacked) stacked--;
    return context ? push(context) : CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
    LOCK_DRIVER();
    TRY(driver_check_started());
    REQUIRE(context != NULL);
    *context = top();
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
    LOCK_DRIVER();
    TRY(handle_check(context, HANDLE_CONTEXT));
    return push(context);
}

CUresult cuCtxPopCurrent(CUcontext *context) {
    LOCK_DRIVER();
    TRY(driver_check_started());
    if (!stacked) return REFUSE(CUDA_ERROR_INVALID_CONTEXT, "this thread has no current context");
    if (context) *context = top();
    stacked--;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device) {
    LOCK_DRIVER();
    TRY(handle_check(top(), HANDLE_CONTEXT));
    REQUIRE(device != NULL);
    *device = top()->device;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetId(CUcontext context, unsigned long long *id) {
    LOCK_DRIVER();
    if (!context) context = top();
    TRY(handle_check(context, HANDLE_CONTEXT));
    REQUIRE(id != NULL);
    if (!context->active) return check_usable(context);
    *id = context->id;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void) {
    LOCK_DRIVER();
    CUcontext context = NULL;
    TRY(context_current(&context));
    TRY(capture_allows_context_sync(context));
    return context_synchronize(context);
}
