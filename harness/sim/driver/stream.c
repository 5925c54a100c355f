/* Streams and events. A context has one modelled clock, so the work of its streams never overlaps. */
#include <stdlib.h>

#include "harness/sim/driver/driver.h"

struct CUevent_st {
    CUcontext context;
    u64 context_id;
    bool timed, recorded, captured;
    f64 time_us;
};

bool stream_is_default(CUstream stream) {
    return stream == NULL || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

CUresult stream_context(CUstream stream, CUcontext *context) {
    if (stream_is_default(stream)) return context_current(context);
    TRY(handle_check(stream, HANDLE_STREAM));
    *context = stream->context;
    return context_check_owner(stream->context, stream->context_id);
}

static CUresult record(CUcontext context, CUevent event) {
    TRY(handle_check(event, HANDLE_EVENT));
    event->recorded = true;
    event->captured = false;
    event->time_us = context->clock_us;
    return CUDA_SUCCESS;
}

CUresult task_run(CUcontext context, const Task *task) {
    /* After a fault nothing runs, but only a synchronising call says so. */
    if (context->fault.code != CUDA_SUCCESS) return CUDA_SUCCESS;
    if (task->kind == TASK_RECORD) return record(context, task->event);
    return task->kind == TASK_LAUNCH ? launch_run_task(context, task) : memory_run_task(context, task);
}

CUresult stream_submit(CUstream stream, const Task *task) {
    CUcontext context = NULL;
    TRY(stream_context(stream, &context));
    if (stream_is_capturing(stream)) return capture_add(stream, task);
    TRY(capture_allows_stream_call(stream, context, "work"));
    return task_run(context, task);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    LOCK_DRIVER();
    CUcontext context = NULL;
    TRY(context_current(&context));
    REQUIRE(stream != NULL && flags <= CU_STREAM_NON_BLOCKING);
    *stream = must_have(malloc(sizeof **stream));
    **stream =
        (struct CUstream_st){.context = context, .context_id = context->id, .blocking = flags == CU_STREAM_DEFAULT};
    handle_add(*stream, HANDLE_STREAM);
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
    LOCK_DRIVER();
    TRY(handle_check(stream, HANDLE_STREAM));
    capture_abandon(stream);
    handle_remove(stream);
    free(stream);
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
    LOCK_DRIVER();
    CUcontext context = NULL;
    TRY(stream_context(stream, &context));
    TRY(capture_allows_stream_call(stream, context, "synchronising"));
    return context_synchronize(context);
}

CUresult cuStreamQuery(CUstream stream) { return cuStreamSynchronize(stream); }

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context) {
    LOCK_DRIVER();
    REQUIRE(context != NULL);
    return stream_context(stream, context);
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
    LOCK_DRIVER();
    CUcontext context = NULL;
    TRY(context_current(&context));
    REQUIRE(event != NULL && flags <= (CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING));
    *event = must_have(malloc(sizeof **event));
    **event =
        (struct CUevent_st){.context = context, .context_id = context->id, .timed = !(flags & CU_EVENT_DISABLE_TIMING)};
    handle_add(*event, HANDLE_EVENT);
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
    LOCK_DRIVER();
    TRY(handle_check(event, HANDLE_EVENT));
    handle_remove(event);
    free(event);
    return CUDA_SUCCESS;
}

static CUresult check_event(CUevent event) {
    TRY(handle_check(event, HANDLE_EVENT));
    return context_check_owner(event->context, event->context_id);
}

CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags) {
    LOCK_DRIVER();
    CUcontext context = NULL;
    TRY(stream_context(stream, &context));
    TRY(check_event(event));
    REQUIRE(flags <= CU_EVENT_RECORD_EXTERNAL);
    if (event->context != context)
        return REFUSE(CUDA_ERROR_INVALID_HANDLE, "the event and the stream have different contexts");
    const bool capturing = stream_is_capturing(stream);
    if (flags && !capturing)
        return REFUSE(CUDA_ERROR_ILLEGAL_STATE, "an external event needs a stream that is capturing");
    /* In a graph, an ordinary event only marks a dependency, and has no time. */
    event->captured = capturing && !flags;
    return event->captured ? CUDA_SUCCESS : stream_submit(stream, &(Task){.kind = TASK_RECORD, .event = event});
}

CUresult cuEventRecord(CUevent event, CUstream stream) { return cuEventRecordWithFlags(event, stream, 0); }

static CUresult await_event(CUevent event) {
    TRY(check_event(event));
    if (event->captured) return REFUSE(CUDA_ERROR_CAPTURED_EVENT, "the event was last recorded in a capturing stream");
    return context_synchronize(event->context);
}

CUresult cuEventSynchronize(CUevent event) {
    LOCK_DRIVER();
    return await_event(event);
}

CUresult cuEventQuery(CUevent event) { return cuEventSynchronize(event); }

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
    LOCK_DRIVER();
    REQUIRE(milliseconds != NULL);
    TRY(await_event(start));
    TRY(await_event(end));
    if (!start->recorded || !end->recorded || !start->timed || !end->timed || start->context != end->context)
        return REFUSE(CUDA_ERROR_INVALID_HANDLE, "both events must be recorded, with timing, in one context");
    *milliseconds = (float)((end->time_us - start->time_us) / 1000);
    return CUDA_SUCCESS;
}
