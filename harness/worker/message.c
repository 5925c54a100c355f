#include "harness/worker/message.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

struct Message {
    GPtrArray *parts; /* of GBytes or NULL */
    guint taken;
    int descriptor;
    bool owns_descriptor;
};

Message *message_new(void) {
    Message *message = g_new(Message, 1);
    *message = (Message){.parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref), .descriptor = -1};
    return message;
}

void message_free(Message *message) {
    if (!message) return;
    if (message->owns_descriptor) close(message->descriptor);
    g_ptr_array_unref(message->parts);
    g_free(message);
}

void message_put(Message *message, const void *data, size_t size) {
    g_ptr_array_add(message->parts, g_bytes_new(data, size));
}

void message_take(Message *message, void *data, size_t size) {
    GBytes *part = message_take_bytes(message);
    g_assert(part && g_bytes_get_size(part) == size);
    if (size > 0) memcpy(data, g_bytes_get_data(part, NULL), size);
}

void message_put_text(Message *message, const char *text) {
    g_ptr_array_add(message->parts, text ? g_bytes_new(text, strlen(text) + 1) : NULL);
}

void message_put_bytes(Message *message, GBytes *bytes) {
    g_ptr_array_add(message->parts, bytes ? g_bytes_ref(bytes) : NULL);
}

const char *message_take_text(Message *message) {
    GBytes *part = message_take_bytes(message);
    return part ? g_bytes_get_data(part, NULL) : NULL;
}

GBytes *message_take_bytes(Message *message) {
    g_assert(message->taken < message->parts->len);
    return g_ptr_array_index(message->parts, message->taken++);
}

void message_put_service(Message *message, Service *service) {
    const uintptr_t offset = (uintptr_t)service - (uintptr_t)message_new;
    message_put(message, &offset, sizeof offset);
}

Service *message_take_service(Message *message) {
    uintptr_t offset = 0;
    message_take(message, &offset, sizeof offset);
    return (Service *)((uintptr_t)message_new + offset); /* NOLINT(performance-no-int-to-ptr) */
}

void message_attach(Message *message, int descriptor) { message->descriptor = descriptor; }

int message_attached(const Message *message) { return message->descriptor; }

void message_put_all(Message *message, const Message *other) {
    for (guint i = 0; i < other->parts->len; i++) message_put_bytes(message, g_ptr_array_index(other->parts, i));
    message_attach(message, other->descriptor);
}

/* On the socket a message is its number of parts, then their sizes, then their bytes. The descriptor rides on the
 * first of these. */

static const size_t NULL_PART = SIZE_MAX;

typedef struct {
    int socket;
    int64_t deadline;
} Link;

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} DescriptorSlot;

/* After a send or a receive that moved nothing: whether it is worth trying again. */
static bool await_socket(Link link, ssize_t result, short event) {
    if (result == 0 || (errno != EAGAIN && errno != EINTR)) return false;
    const int64_t left_ms = (link.deadline - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND + 1;
    if (left_ms <= 0) return false;
    poll(&(struct pollfd){.fd = link.socket, .events = event}, 1, (int)MIN(left_ms, INT_MAX));
    return true;
}

static void advance(struct iovec *rest, ssize_t moved) {
    rest->iov_base = (char *)rest->iov_base + moved;
    rest->iov_len -= (size_t)moved;
}

static bool send_all(Link link, const void *data, size_t size, int descriptor) {
    DescriptorSlot slot = {.bytes = {0}};
    slot.header = (struct cmsghdr){CMSG_LEN(sizeof descriptor), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&slot.header), &descriptor, sizeof descriptor);
    for (struct iovec rest = {(void *)data, size}; rest.iov_len > 0;) {
        struct msghdr packet = {.msg_iov = &rest, .msg_iovlen = 1, .msg_control = &slot};
        if (descriptor >= 0 && rest.iov_len == size) packet.msg_controllen = sizeof slot;
        const ssize_t sent = sendmsg(link.socket, &packet, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent > 0) advance(&rest, sent);
        if (sent <= 0 && !await_socket(link, sent, POLLOUT)) return false;
    }
    return true;
}

static bool receive_all(Link link, void *data, size_t size, Message *message) {
    for (struct iovec rest = {data, size}; rest.iov_len > 0;) {
        DescriptorSlot slot = {.bytes = {0}};
        struct msghdr packet = {.msg_iov = &rest, .msg_iovlen = 1, .msg_control = &slot, .msg_controllen = sizeof slot};
        const ssize_t received = recvmsg(link.socket, &packet, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
        if (received > 0) advance(&rest, received);
        if (received <= 0 && !await_socket(link, received, POLLIN)) return false;
        if (slot.header.cmsg_type != SCM_RIGHTS) continue;
        memcpy(&message->descriptor, CMSG_DATA(&slot.header), sizeof message->descriptor);
        message->owns_descriptor = true;
    }
    return true;
}

bool message_send(const Message *message, int socket, int64_t deadline) {
    const Link link = {socket, deadline};
    const guint count = message->parts->len;
    GBytes **parts = (GBytes **)message->parts->pdata;
    g_autofree size_t *sizes = g_new0(size_t, count);
    for (guint i = 0; i < count; i++) sizes[i] = parts[i] ? g_bytes_get_size(parts[i]) : NULL_PART;

    if (!send_all(link, &count, sizeof count, message->descriptor)) return false;
    if (!send_all(link, sizes, count * sizeof *sizes, -1)) return false;
    for (guint i = 0; i < count; i++)
        if (parts[i] && !send_all(link, g_bytes_get_data(parts[i], NULL), sizes[i], -1)) return false;
    return true;
}

static bool receive_part(Link link, size_t size, Message *message) {
    if (size == NULL_PART) {
        message_put_bytes(message, NULL);
        return true;
    }
    /* A worker whose memory is damaged may name any size, and that must not abort its parent. */
    void *data = g_try_malloc(MAX(size, 1));
    if (!data) return false;
    g_ptr_array_add(message->parts, g_bytes_new_take(data, size));
    return receive_all(link, data, size, message);
}

Message *message_receive(int socket, int64_t deadline) {
    const Link link = {socket, deadline};
    g_autoptr(Message) message = message_new();
    guint count = 0;
    if (!receive_all(link, &count, sizeof count, message)) return NULL;
    g_autofree size_t *sizes = g_try_new0(size_t, MAX(count, 1));
    if (!sizes || !receive_all(link, sizes, count * sizeof *sizes, message)) return NULL;
    for (guint i = 0; i < count; i++)
        if (!receive_part(link, sizes[i], message)) return NULL;
    return g_steal_pointer(&message);
}
