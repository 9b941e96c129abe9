/* Waiting, and the statuses that failures carry. */
#include "tests/support/suite.h"

#include "base/loop.h"
#include "base/status.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static bool counts_down(void *left)
{
    return --*(int *)left <= 0;
}

static bool never_holds(void *context G_GNUC_UNUSED)
{
    return false;
}

TEST(a_wait_lasts_until_its_deadline)
{
    g_autoptr(Loop) loop = loop_new();
    int64_t deadline_us = deadline_in(20000);
    ck_assert(!loop_wait(loop, never_holds, NULL, deadline_us));
    ck_assert_int_ge(g_get_monotonic_time(), deadline_us);
    ck_assert(!loop_poll(loop, never_holds, NULL, deadline_in(5000)));
}

TEST(a_condition_is_tested_even_if_the_deadline_has_passed)
{
    g_autoptr(Loop) loop = loop_new();
    ck_assert(loop_wait(loop, counts_down, &(int){ 1 }, 0));
    ck_assert(loop_poll(loop, counts_down, &(int){ 1 }, 0));
}

TEST(polling_needs_no_event)
{
    g_autoptr(Loop) loop = loop_new();
    ck_assert(loop_poll(loop, counts_down, &(int){ 5 }, NEVER));
}

TEST(a_descriptor_is_waited_for)
{
    g_autoptr(Loop) loop = loop_new();
    int fds[2];
    ck_assert_int_eq(pipe(fds), 0);
    ck_assert(!loop_wait_for_fd(loop, fds[0], EV_READ, deadline_in(1000)));
    ck_assert_int_eq(write(fds[1], "x", 1), 1);
    ck_assert(loop_wait_for_fd(loop, fds[0], EV_READ, NEVER));
}

TEST(a_signal_ends_every_wait_but_those_that_clean_up)
{
    g_autoptr(Loop) loop = loop_new();
    raise(SIGTERM);
    loop_run_until_interrupted(loop);
    ck_assert_int_eq(loop->interrupted_by, SIGTERM);
    ck_assert(!loop_poll(loop, counts_down, &(int){ 1 }, NEVER));
    ck_assert(loop_wait_regardless(loop, counts_down, &(int){ 2 }, deadline_in(1000)));
}

struct child {
    pid_t pid;
    int status;
};

static bool has_exited(void *context)
{
    struct child *child = context;
    return waitpid(child->pid, &child->status, WNOHANG) > 0;
}

TEST(a_signal_to_a_child_stays_with_the_child)
{
    g_autoptr(Loop) loop = loop_new();
    struct child child = { .pid = loop_fork(loop) };
    if (child.pid == 0) {
        loop_run_until_interrupted(loop);
        die_by_signal(loop->interrupted_by);
    }
    kill(child.pid, SIGTERM);
    ck_assert(loop_wait(loop, has_exited, &child, NEVER));
    ck_assert(WIFSIGNALED(child.status) && WTERMSIG(child.status) == SIGTERM);
}

TEST(a_failure_outranks_no_verdict_which_outranks_a_pass)
{
    ck_assert_int_eq(status_worse(STATUS_NO_VERDICT, STATUS_FAILED), STATUS_FAILED);
    ck_assert_int_eq(status_worse(STATUS_FAILED, STATUS_NO_VERDICT), STATUS_FAILED);
    ck_assert_int_eq(status_worse(STATUS_PASSED, STATUS_NO_VERDICT), STATUS_NO_VERDICT);
    ck_assert_int_eq(status_worse(STATUS_NO_VERDICT, STATUS_PASSED), STATUS_NO_VERDICT);
}

TEST(an_error_from_a_library_gives_no_verdict)
{
    g_autoptr(GError) error = g_error_new_literal(G_FILE_ERROR, STATUS_FAILED, "it broke");
    error_append(&error, " %d times", 2);
    ck_assert_int_eq(error_status(error), STATUS_NO_VERDICT);
    ck_assert_str_eq(error->message, "it broke 2 times");
}
