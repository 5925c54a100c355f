/* What a worker is sent and sends back: a sequence of byte strings, taken in the order in which they were put. Both
 * ends are one executable, so a plain struct may travel as it is. Taking anything but what was put is a bug. */
#ifndef HARNESS_WORKER_MESSAGE_H
#define HARNESS_WORKER_MESSAGE_H

#include "harness/op/op.h"

typedef struct Message Message;

Message *message_new(void);
void message_free(Message *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Message, message_free)

void message_put(Message *message, const void *data, size_t size);
void message_take(Message *message, void *data, size_t size);

/* Texts and bytes may be NULL. What is taken lives as long as the message. */
void message_put_text(Message *message, const char *text);
void message_put_bytes(Message *message, GBytes *bytes);
const char *message_take_text(Message *message);
GBytes *message_take_bytes(Message *message);

/* Any function of the executable can be a service: it travels as its offset, so there is no table of them. */
typedef bool Service(Message *request, Message *reply, GError **error);
void message_put_service(Message *message, Service *service);
Service *message_take_service(Message *message);

/* An op travels as its manifest. The receiver parses each one once, loads its plan and keeps it. */
void message_put_op(Message *message, const Op *op);
const Op *message_take_op(Message *message, GError **error);

/* A request may carry one file descriptor, which stays the sender's. The service's copy closes with the message. */
void message_attach(Message *message, int descriptor);
int message_attached(const Message *message);

/* Puts all that `other` holds, its descriptor too, without copying the bytes. */
void message_put_all(Message *message, const Message *other);

/* Both give up if the other end has gone, or at `deadline`, which is a time as g_get_monotonic_time gives it. */
bool message_send(const Message *message, int socket, int64_t deadline);
Message *message_receive(int socket, int64_t deadline);

#endif
