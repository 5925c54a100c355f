#include "harness/check/answer.h"

#include <errno.h>
#include <unistd.h>

static size_t padded(size_t bytes) { return (bytes + sizeof(double) - 1) / sizeof(double) * sizeof(double); }

static bool write_all(int file, const char *data, size_t size) {
    while (size > 0) {
        const ssize_t written = write(file, data, size);
        if (written < 0) return false;
        data += written;
        size -= (size_t)written;
    }
    return true;
}

bool answer_append(int file, const Part *part, const void *data, GError **error) {
    static GMutex lock;
    static const char padding[sizeof(double)];
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    return (write_all(file, (const char *)part, sizeof *part) && write_all(file, data, part->bytes) &&
            write_all(file, padding, padded(part->bytes) - part->bytes)) ||
           fail_environment(error, "cannot keep the expected values: %s", g_strerror(errno));
}

const void *part_data(const Part *part) { return part + 1; }

static const Part *part_after(const Part *part) {
    return (const Part *)((const char *)part_data(part) + padded(part->bytes));
}

const Part *answer_next(GMappedFile *answer, const Part *part, PartKind kind, Pattern pattern, int tensor) {
    const char *start = g_mapped_file_get_contents(answer);
    if (!start) return NULL;
    const Part *end = (const Part *)(start + g_mapped_file_get_length(answer));
    for (part = part ? part_after(part) : (const Part *)start; part < end; part = part_after(part))
        if (part->kind == kind && part->pattern == pattern && part->tensor == tensor) return part;
    return NULL;
}
