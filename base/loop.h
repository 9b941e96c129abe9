/* loop.h: a process's one event loop, and the one way to wait: run it until a condition holds or a
 * deadline passes.
 *
 * - Conditions are tested outside the loop's callbacks, so a condition may itself wait.
 * - SIGINT, SIGTERM, SIGHUP and SIGQUIT end every wait, so that callers unwind and clean up as they
 *   do after any failure.
 * - A second such signal says that the user will not wait for the clean-up's slow parts. A forked
 *   child gets signals from its parent too, so it goes by what loop_tell_child tells it. */
#pragma once

#include "base/clock.h"

#include <event2/event.h>
#include <glib.h>
#include <stdbool.h>

enum haste { HASTE_NONE, HASTE_ASKED, HASTE_INSISTED };

struct loop {
    struct event_base *base;
    GPtrArray *signal_events;
    struct event *timer;
    int interrupted_by; /* a signal's number, or 0 */
    int64_t interrupted_us;
    enum haste haste;
    bool is_child;
};

struct loop *loop_new(void);
void loop_free(struct loop *loop);

typedef struct loop Loop;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Loop, loop_free)

typedef bool (*condition)(void *context);

/* For a condition that only the loop's events or a child's exit can change. Returns whether it came
 * to hold. */
bool loop_wait(struct loop *loop, condition holds, void *context, int64_t deadline_us);

/* For a condition that has to be asked for, as by a query. It is tested often at first, then less.
 */
bool loop_poll(struct loop *loop, condition holds, void *context, int64_t deadline_us);

/* Like loop_wait, but for cleaning up: a signal does not end it. */
bool loop_wait_regardless(struct loop *loop, condition holds, void *context, int64_t deadline_us);

/* Waits until `fd` is ready for `what`, EV_READ or EV_WRITE or both. */
bool loop_wait_for_fd(struct loop *loop, int fd, short what, int64_t deadline_us);

void loop_run_until_interrupted(struct loop *loop);

/* Forks. In the child the loop starts empty, and the parent's events must not be touched. */
pid_t loop_fork(struct loop *loop);

/* Passes the loop's haste on to a child of loop_fork. */
void loop_tell_child(const struct loop *loop, pid_t child);

/* Ends the process by the signal that interrupted it, as its parent expects. */
G_GNUC_NORETURN void die_by_signal(int signal_number);
