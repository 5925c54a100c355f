#include "tuner/cli/interrupt.h"

#include <glib.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "tuner/cli/print.h"

static sem_t arrived;
static atomic_int caught;
static const char *_Atomic farewell;
static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;

void interrupt_set_farewell(const char *text) { farewell = text; }

/* A mutex is not fair, so no new hold may begin once a signal has come. */
void interrupt_hold(void) {
    while (caught) pause();
    pthread_mutex_lock(&held);
}

void interrupt_release(void) { pthread_mutex_unlock(&held); }

static void add_children(const char *process, GPtrArray *processes) {
    g_autofree char *threads = g_build_filename("/proc", process, "task", NULL);
    g_autoptr(GDir) folder = g_dir_open(threads, 0, NULL);
    for (const char *thread; folder && (thread = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(threads, thread, "children", NULL);
        g_autofree char *text = NULL;
        if (!g_file_get_contents(path, &text, NULL, NULL)) continue;
        g_auto(GStrv) children = g_strsplit(g_strstrip(text), " ", -1);
        for (char **child = children; *child; child++) g_ptr_array_add(processes, g_strdup(*child));
    }
}

/* Workers end with their parent anyway. This is for compilers, which SIGTERM lets remove their temporary files. */
static void end_descendants(void) {
    g_autoptr(GPtrArray) processes = g_ptr_array_new_with_free_func(g_free);
    add_children("self", processes);
    for (guint i = 0; i < processes->len; i++) add_children(processes->pdata[i], processes);
    for (guint i = 0; i < processes->len; i++) kill((pid_t)g_ascii_strtoll(processes->pdata[i], NULL, 0), SIGTERM);
}

static void *wait_for_signal(void *unused) {
    while (sem_wait(&arrived) != 0) continue;
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec++;
    /* Never released, so that nothing is stored about the processes that are about to be ended. */
    pthread_mutex_timedlock(&held, &limit);

    print_status(NULL);
    if (farewell) print_notice("%s", farewell);
    flockfile(stderr);
    end_descendants();
    signal(caught, SIG_DFL);
    raise(caught);
    return unused;
}

static void note_signal(int number) {
    caught = number;
    sem_post(&arrived);
}

void interrupt_watch(void) {
    static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};
    sem_init(&arrived, 0, 0);
    g_thread_unref(g_thread_new("interrupt", wait_for_signal, NULL));

    /* A second signal of the same kind takes its default course. */
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = (int)(SA_RESTART | SA_RESETHAND)};
    for (size_t i = 0; i < G_N_ELEMENTS(SIGNALS); i++) {
        struct sigaction before;
        sigaction(SIGNALS[i], NULL, &before);
        if (before.sa_handler != SIG_IGN) sigaction(SIGNALS[i], &action, NULL);
    }
}
