#include "harness/check/checker.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "harness/base/cores.h"
#include "harness/check/reference.h"

/* Each answer holds a file descriptor, and a process usually gets 1024. */
enum { MOST_ANSWERS = 400 };

/* More cores work on more calls at once, and an answer that is dropped while it is in use has to be computed again. */
static const int64_t BYTES_PER_CORE = (int64_t)1 << 29, MOST_BYTES = (int64_t)1 << 34;

typedef struct {
    Answer answer; /* first, so that an Answer is also its Entry */
    GMutex computing;
    bool computed;
    GError *error;
    int64_t bytes; /* under the checker's lock, as is `recent` */
    GList recent;
} Entry;

struct Checker {
    uint64_t seed;
    GMutex lock;
    GHashTable *entries; /* by id */
    GQueue recent;       /* the same entries, the latest first */
    int64_t bytes, most_bytes;
    int computed;
    GHashTable *passes; /* the worst ratio by the trial's id */
};

static void entry_clear(void *pointer) {
    Entry *entry = pointer;
    if (entry->answer.file >= 0) close(entry->answer.file);
    g_free(entry->answer.refusal);
    g_clear_error(&entry->error);
    g_mutex_clear(&entry->computing);
}

void answer_unref(Answer *answer) { g_atomic_rc_box_release_full(answer, entry_clear); }

Checker *checker_new(uint64_t seed) {
    Checker *checker = g_new0(Checker, 1);
    checker->seed = seed;
    checker->most_bytes = MIN(BYTES_PER_CORE * core_count(), MOST_BYTES);
    g_mutex_init(&checker->lock);
    checker->entries = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)answer_unref);
    checker->passes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return checker;
}

void checker_free(Checker *checker) {
    g_hash_table_unref(checker->entries);
    g_hash_table_unref(checker->passes);
    g_mutex_clear(&checker->lock);
    g_free(checker);
}

static Entry *find_or_add(Checker *checker, const Probe *probe) {
    const uint64_t terms[] = {probe->patterns, checker->seed};
    const Id id = id_extend(call_id(&probe->call), terms, sizeof terms);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&checker->lock);
    Entry *entry = g_hash_table_lookup(checker->entries, id.hex);
    if (entry) {
        g_queue_unlink(&checker->recent, &entry->recent);
    } else {
        entry = g_atomic_rc_box_new0(Entry);
        entry->answer = (Answer){.id = id, .probe = *probe, .seed = checker->seed, .file = -1};
        entry->recent.data = entry;
        g_mutex_init(&entry->computing);
        g_hash_table_insert(checker->entries, entry->answer.id.hex, entry);
    }
    g_queue_push_head_link(&checker->recent, &entry->recent);
    return g_atomic_rc_box_acquire(entry);
}

static void account(Checker *checker, Entry *entry, int64_t bytes) {
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&checker->lock);
    checker->computed++;
    if (g_hash_table_lookup(checker->entries, entry->answer.id.hex) != entry) return;
    entry->bytes = bytes;
    checker->bytes += bytes;
    while (checker->recent.length > MOST_ANSWERS ||
           (checker->bytes > checker->most_bytes && checker->recent.length > 1)) {
        const Entry *oldest = g_queue_pop_tail_link(&checker->recent)->data;
        checker->bytes -= oldest->bytes;
        g_hash_table_remove(checker->entries, oldest->answer.id.hex);
    }
}

static void compute(Checker *checker, Entry *entry, Bench *bench) {
    Answer *answer = &entry->answer;
    answer->file = memfd_create("fusetune-answer", MFD_CLOEXEC);
    if (answer->file < 0)
        fail_environment(&entry->error, "cannot make a file in memory: %s", g_strerror(errno));
    else if (reference_answer(&answer->probe, answer->seed, bench, answer->file, &answer->refusal, &entry->error))
        account(checker, entry, lseek(answer->file, 0, SEEK_END));
    entry->computed = true;
}

Answer *checker_answer(Checker *checker, const Probe *probe, Bench *bench, GError **error) {
    Entry *entry = find_or_add(checker, probe);
    g_mutex_lock(&entry->computing);
    if (!entry->computed) compute(checker, entry, bench);
    g_mutex_unlock(&entry->computing);
    if (!entry->error) return &entry->answer;

    g_propagate_error(error, g_error_copy(entry->error));
    answer_unref(&entry->answer);
    return NULL;
}

int checker_answer_count(Checker *checker) {
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&checker->lock);
    return checker->computed;
}

void checker_note_pass(Checker *checker, Id trial, double worst_ratio) {
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&checker->lock);
    g_hash_table_insert(checker->passes, g_strdup(trial.hex), g_memdup2(&worst_ratio, sizeof worst_ratio));
}

bool checker_has_passed(Checker *checker, Id trial, double *worst_ratio) {
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&checker->lock);
    const double *noted = g_hash_table_lookup(checker->passes, trial.hex);
    if (noted) *worst_ratio = *noted;
    return noted != NULL;
}
