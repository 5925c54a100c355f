#include "harness/bench/bench.h"

#include <stdio.h>

/* Without persistence mode, the driver of a large machine takes many seconds to start. */
static const double OPENING_SECONDS = 120;

/* Loading, filling and comparing are the harness's own work, so this only has to end a hang some day. */
static const double HOST_WORK_SECONDS = 900;

struct Bench {
    Worker *worker;
    char device[sizeof cuda.name];
    Gpu gpu;
};

/* Calls a service that starts a driver. No variant is involved, so a crash or a hang is an error like any other. */
static Message *ask_driver(Worker *worker, Service *service, const char *device, GError **error) {
    g_autoptr(Message) request = message_new();
    message_put_text(request, device);
    Message *reply = NULL;
    const WorkerStatus status = worker_call(worker, service, request, OPENING_SECONDS, &reply, error);
    if (status == WORKER_CRASHED || status == WORKER_TIMED_OUT)
        g_prefix_error(error, "the CUDA driver did not start: ");
    if (!reply) worker_stop(worker);
    return reply;
}

static bool serve_list(Message *request, Message *reply, GError **error) {
    const bool simulated = g_str_equal(message_take_text(request), "sim");
    g_auto(GStrv) names = simulated ? driver_simulated_devices(error) : driver_real_devices(error);
    if (!names) return false;
    g_autofree char *list = g_strjoinv(" ", names);
    message_put_text(reply, list);
    return true;
}

static char **list_devices(const char *kind, GError **error) {
    g_autoptr(Worker) worker = worker_new();
    g_autoptr(Message) reply = ask_driver(worker, serve_list, kind, error);
    return reply ? g_strsplit(message_take_text(reply), " ", -1) : NULL;
}

char **bench_real_devices(GError **error) { return list_devices("cuda", error); }

char **bench_simulated_devices(GError **error) { return list_devices("sim", error); }

static bool serve_open(Message *request, Message *reply, GError **error) {
    const char *device = message_take_text(request);
    if (!device) device = driver_is_installed() ? "cuda" : "sim";
    if (!driver_open(device, error)) return false;
    message_put(reply, cuda.name, sizeof cuda.name);
    message_put(reply, &cuda.gpu, sizeof cuda.gpu);
    return true;
}

static bool open_device(Bench *bench, const char *device, GError **error) {
    g_autoptr(Message) reply = ask_driver(bench->worker, serve_open, device, error);
    if (!reply) return false;
    message_take(reply, bench->device, sizeof bench->device);
    message_take(reply, &bench->gpu, sizeof bench->gpu);
    return true;
}

Bench *bench_open(const char *device, GError **error) {
    g_autoptr(Bench) bench = g_new0(Bench, 1);
    bench->worker = worker_new();
    if (!open_device(bench, device, error)) return NULL;
    if (!device && g_str_has_prefix(bench->device, "sim"))
        fprintf(stderr, "fusetune: no NVIDIA driver is installed, so this runs on %s; its times are modelled\n",
                bench->device);
    return g_steal_pointer(&bench);
}

void bench_close(Bench *bench) {
    if (bench) worker_free(bench->worker);
    g_free(bench);
}

const char *bench_device(const Bench *bench) { return bench->device; }

const Gpu *bench_gpu(const Bench *bench) { return &bench->gpu; }

void bench_expect_host_work(void) { worker_set_deadline(HOST_WORK_SECONDS); }

static bool serve_on_device(Message *request, Message *reply, GError **error) {
    if (!driver_open(message_take_text(request), error)) return false;
    if (cuda.sim) cuda.sim->set_mode(FTSIM_STRICT);
    return message_take_service(request)(request, reply, error);
}

bool bench_call(Bench *bench, Service *service, Message *request, Message **reply, Outcome *outcome, GError **error) {
    if (!worker_is_running(bench->worker) && !open_device(bench, bench->device, error)) return false;
    g_autoptr(Message) envelope = message_new();
    message_put_text(envelope, bench->device);
    message_put_service(envelope, service);
    message_put_all(envelope, request);

    g_autoptr(Message) answer = NULL;
    g_autoptr(GError) cause = NULL;
    *outcome = (Outcome){0};
    switch (worker_call(bench->worker, serve_on_device, envelope, HOST_WORK_SECONDS, &answer, &cause)) {
    case WORKER_REPLIED: message_take(answer, outcome, sizeof *outcome); break;
    case WORKER_CRASHED: outcome_set(outcome, STATUS_FAULT, "%s", cause->message); break;
    case WORKER_TIMED_OUT: outcome_set(outcome, STATUS_TIMEOUT, "%s", cause->message); break;
    case WORKER_FAILED:
        worker_stop(bench->worker);
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }

    /* After a kernel's fault every call of the driver fails, until the process ends. */
    if (outcome->status == STATUS_FAULT || outcome->status == STATUS_TIMEOUT) worker_stop(bench->worker);
    if (reply) *reply = outcome->status == STATUS_OK ? g_steal_pointer(&answer) : NULL;
    return true;
}
