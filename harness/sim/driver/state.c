/* The lock, the last error and the live handles. */
#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "harness/sim/driver/driver.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local char last_error[MESSAGE_BYTES];
static void *handles;

int driver_lock(void) { return pthread_mutex_lock(&lock); }

void driver_unlock(const int *held) {
    (void)held;
    pthread_mutex_unlock(&lock);
}

void driver_explain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last_error, sizeof last_error, format, arguments);
    va_end(arguments);
}

const char *driver_last_error(void) { return last_error; }

typedef struct {
    const void *handle;
    HandleKind kind;
} Entry;

static int compare_entries(const void *a, const void *b) {
    const uintptr_t first = (uintptr_t)((const Entry *)a)->handle, second = (uintptr_t)((const Entry *)b)->handle;
    return (first > second) - (first < second);
}

static Entry *find_entry(const void *handle) {
    Entry *const *found = tfind(&(Entry){.handle = handle}, &handles, compare_entries);
    return found ? *found : NULL;
}

void handle_add(const void *handle, HandleKind kind) {
    Entry *entry = must_have(malloc(sizeof *entry));
    *entry = (Entry){handle, kind};
    must_have(tsearch(entry, &handles, compare_entries));
}

void handle_remove(const void *handle) {
    Entry *entry = find_entry(handle);
    tdelete(entry, &handles, compare_entries);
    free(entry);
}

bool handle_is(const void *handle, HandleKind kind) {
    const Entry *entry = find_entry(handle);
    return entry && entry->kind == kind;
}

CUresult handle_check(const void *handle, HandleKind kind) {
    static const struct {
        const char *noun;
        CUresult code;
    } KINDS[] = {
        [HANDLE_CONTEXT] = {"context", CUDA_ERROR_INVALID_CONTEXT},
        [HANDLE_STREAM] = {"stream", CUDA_ERROR_INVALID_HANDLE},
        [HANDLE_EVENT] = {"event", CUDA_ERROR_INVALID_HANDLE},
        [HANDLE_GRAPH] = {"graph", CUDA_ERROR_INVALID_VALUE},
        [HANDLE_GRAPH_EXEC] = {"executable graph", CUDA_ERROR_INVALID_VALUE},
        [HANDLE_LIBRARY] = {"library", CUDA_ERROR_INVALID_HANDLE},
        [HANDLE_KERNEL] = {"kernel", CUDA_ERROR_INVALID_HANDLE},
        [HANDLE_FUNCTION] = {"function", CUDA_ERROR_INVALID_HANDLE},
    };
    TRY(driver_check_started());
    if (handle_is(handle, kind)) return CUDA_SUCCESS;
    return REFUSE(KINDS[kind].code, "%p is not a live %s", handle, KINDS[kind].noun);
}
