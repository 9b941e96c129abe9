/* process.h: a program that we start, and that does not outlive us.
 *
 * It runs in a session of its own, so a Ctrl-C reaches only us, and we end things in order. */
#pragma once

#include "base/loop.h"
#include "harness/system/processes/account.h"

/* Zeroed, it is a process that is not running. */
struct process {
    pid_t pid; /* 0 once it has been reaped */
    int wait_status;
    int signal_fd; /* its stdin, if it reads its signals there; else 0 */
};

struct launch {
    const char *const *arguments;
    char **environment;
    const char *directory;
    const struct account *account; /* NULL for the present user */
    int stdout_fd;
    int stderr_fd;
    int orphan_signal;  /* what it gets if we are killed */
    bool reads_signals; /* it stands in for another, and takes their numbers as lines on stdin */
    /* Runs in the child in place of the exec, and does not return. May be NULL. */
    void (*exec)(const struct launch *launch);
    const void *data; /* for that */
};

/* Returns this process's environment with more variables: names and values in turn, then NULL. */
char **environment_with(const char *const *variables);

bool process_start(struct process *process, const struct launch *launch, GError **error);

/* A condition. Reaps the process if it has ended. */
bool process_has_exited(void *process);

/* Signals the process alone, if it is still there. */
void process_signal(const struct process *process, int signal_number);

/* Sends the signal and waits for the exit, whatever interrupts us. If that does not come soon,
 * kills the process's whole group. */
void process_stop(struct process *process, struct loop *loop, int signal_number);

/* Waits for the exit, and stops the process with the signal at the deadline or on an interrupt.
 * SIGKILL goes to its whole group. Returns NULL if it exited with 0, and else how it ended. */
char *process_await(struct process *process, struct loop *loop, int64_t deadline_us,
                    int signal_number);

/* Returns "exited with code 1" or "was killed by signal 9 (Killed)". */
char *describe_wait_status(int wait_status);

/* Runs a program to its end, and returns its stdout without the space around it. Unless it exits
 * with 0, the error holds its stderr. */
char *process_output(struct loop *loop, const char *const *arguments, int64_t deadline_us,
                     GError **error);

/* Returns a view of the loop in which no wait is ended by a signal, for work that must not be left
 * half done. Signals are still noted in the loop itself. The view needs no freeing. */
static inline struct loop uninterrupted(const struct loop *loop)
{
    struct loop view = *loop;
    view.interrupted_by = 0;
    return view;
}
