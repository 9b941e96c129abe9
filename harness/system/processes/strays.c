#include "harness/system/processes/strays.h"

#include "base/linux.h"

#include <signal.h>
#include <sys/wait.h>

/* Bounds the chase after a program that keeps forking, or that is not ours to kill. */
enum { ROUNDS_MAX = 100 };

struct nursery {
    struct event *on_child;
};

/* A process has one set of children, so this is one table too. */
static GHashTable *claimed(void)
{
    static GHashTable *pids;
    return pids ? pids : (pids = g_hash_table_new(NULL, NULL));
}

void claim_child(pid_t pid)
{
    g_hash_table_add(claimed(), GINT_TO_POINTER(pid));
}

void disclaim_child(pid_t pid)
{
    g_hash_table_remove(claimed(), GINT_TO_POINTER(pid));
}

static void reap_orphans(evutil_socket_t signal_number G_GNUC_UNUSED, short what G_GNUC_UNUSED,
                         void *context G_GNUC_UNUSED)
{
    for (;;) {
        siginfo_t end = { 0 };
        if (waitid(P_ALL, 0, &end, WEXITED | WNOHANG | WNOWAIT) != 0 || !end.si_pid ||
            g_hash_table_contains(claimed(), GINT_TO_POINTER(end.si_pid)))
            return;
        waitpid(end.si_pid, NULL, 0);
    }
}

struct nursery *nursery_new(struct loop *loop)
{
    g_autoptr(GArray) inherited = child_processes();
    if (inherited->len)
        return NULL;
    adopt_orphans();
    struct nursery *nursery = g_new(struct nursery, 1);
    nursery->on_child = evsignal_new(loop->base, SIGCHLD, reap_orphans, NULL);
    evsignal_add(nursery->on_child, NULL);
    return nursery;
}

void nursery_free(struct nursery *nursery)
{
    if (!nursery)
        return;
    event_free(nursery->on_child);
    g_free(nursery);
    for (int round = 0; round < ROUNDS_MAX; round++) {
        g_autoptr(GArray) children = child_processes();
        if (!children->len)
            return;
        for (guint i = 0; i < children->len; i++) {
            if (kill(g_array_index(children, pid_t, i), SIGKILL) == 0)
                waitpid(g_array_index(children, pid_t, i), NULL, 0);
        }
    }
}

/* 60 bits of a digest, so that no other run and no real limit has the same. */
static uint64_t number_of(const char *mark)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, mark, -1);
    digest[15] = '\0';
    return g_ascii_strtoull(digest, NULL, 16);
}

void mark_descendants(const char *name, const char *value)
{
    g_setenv(name, value, true);
    set_inherited_number(number_of(value));
}

/* Takes over the array, and returns whether it had any. */
static bool kill_all(GArray *pids)
{
    bool has_any = pids->len;
    for (guint i = 0; i < pids->len; i++)
        kill(g_array_index(pids, pid_t, i), SIGKILL);
    g_array_unref(pids);
    return has_any;
}

void kill_processes_with_variable(const char *name, const char *value, pid_t since)
{
    g_autofree char *entry = g_strconcat(name, "=", value, NULL);
    for (int round = 0; round < ROUNDS_MAX; round++) {
        if (!kill_all(processes_with_variable(entry, since)))
            return;
    }
}

void kill_marked_processes(const char *name, const char *value)
{
    for (int round = 0; round < ROUNDS_MAX; round++) {
        kill_processes_with_variable(name, value, 0);
        if (!kill_all(processes_with_number(number_of(value))))
            return;
    }
}
