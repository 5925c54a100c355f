/* Runs a function in another process, so that its crash or hang costs that call alone.
 *
 * A worker is this same executable, spawned on first use and again after it dies. It ends when its parent does, however
 * that happens. It ignores Ctrl-C, which is the parent's to handle. A service's static variables live as long as the
 * process, and so serve as caches. A Worker is used by one thread at a time. */
#ifndef HARNESS_WORKER_WORKER_H
#define HARNESS_WORKER_WORKER_H

#include "harness/op/op.h"

/* A sequence of byte strings, read in the order in which they were put. Both ends are one executable, so a plain struct
 * may travel as it is. */
typedef struct Message Message;

Message *message_new(void);
void message_free(Message *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Message, message_free)

void message_put(Message *message, const void *data, size_t size);
void message_put_text(Message *message, const char *text);
void message_put_bytes(Message *message, GBytes *bytes);
void message_take(Message *message, void *data, size_t size);
const char *message_take_text(Message *message); /* both live as long as the message */
GBytes *message_take_bytes(Message *message);

/* An op travels as its manifest. The receiver parses each one once, loads its plan and keeps it. */
void message_put_op(Message *message, const Op *op);
const Op *message_take_op(Message *message, GError **error);

/* A request may carry one file descriptor, which stays the sender's. The service's copy closes with the message. */
void message_attach(Message *message, int descriptor);
int message_attached(const Message *message);

typedef bool Service(Message *request, Message *reply, GError **error);

typedef enum {
    WORKER_REPLIED,
    WORKER_FAILED,    /* the service's error, or no process could be started */
    WORKER_CRASHED,   /* the error names the signal or the exit code */
    WORKER_TIMED_OUT, /* it has been killed */
} WorkerStatus;

typedef struct Worker Worker;

Worker *worker_new(void);
void worker_free(Worker *worker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Worker, worker_free)

/* Sets `error` unless the worker replied. The caller frees the reply. */
WorkerStatus worker_call(Worker *worker, Service *service, Message *request, double seconds, Message **reply,
                         GError **error);

/* The same on one of the program's idle workers, or a new one. For services that use no device. Safe on any thread. */
WorkerStatus worker_call_any(Service *service, Message *request, double seconds, Message **reply, GError **error);

/* Ends the process; the next call starts another. */
void worker_stop(Worker *worker);

/* Called by a service, on any thread: the call's deadline becomes this many seconds from now. */
void worker_set_deadline(double seconds);

/* The first thing that main calls. In a worker it does not return. */
void worker_serve_if_asked(int argc, char **argv);

#endif
