#include "base/loop.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

enum { POLL_US_MIN = 1000, POLL_US_MAX = 25000 };

/* Programs such as timeout and sudo can deliver one signal twice. */
enum { SAME_SIGNAL_US = 300000 };

enum { TELLS_ASKED = SIGUSR1, TELLS_INSISTED = SIGUSR2 };

static void on_signal(evutil_socket_t signal_number, short what G_GNUC_UNUSED, void *context)
{
    struct loop *loop = context;
    int64_t now_us = g_get_monotonic_time();
    if (signal_number == SIGCHLD)
        return;
    if (signal_number == TELLS_ASKED || signal_number == TELLS_INSISTED) {
        loop->haste = MAX(loop->haste, signal_number == TELLS_ASKED ? HASTE_ASKED : HASTE_INSISTED);
        return;
    }
    if (!loop->interrupted_by) {
        loop->interrupted_by = signal_number;
        loop->interrupted_us = now_us;
    }
    if (!loop->is_child)
        loop->haste = now_us - loop->interrupted_us > SAME_SIGNAL_US ? HASTE_INSISTED : HASTE_ASKED;
}

static void note_events(evutil_socket_t fd G_GNUC_UNUSED, short what, void *events)
{
    if (events)
        *(short *)events = what;
}

/* Under nohup a hang-up is to be ignored, and in a shell's background job a quit. */
static bool is_ignored(int signal_number)
{
    struct sigaction action;
    return sigaction(signal_number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static void loop_init(struct loop *loop)
{
    static const int signals[] = { SIGINT,  SIGTERM,     SIGHUP,        SIGQUIT,
                                   SIGCHLD, TELLS_ASKED, TELLS_INSISTED };
    struct event_config *config = event_config_new();
    event_config_set_flag(config, EVENT_BASE_FLAG_PRECISE_TIMER | EVENT_BASE_FLAG_NOLOCK |
                                      EVENT_BASE_FLAG_NO_CACHE_TIME);
    loop->base = event_base_new_with_config(config);
    event_config_free(config);
    if (!loop->base)
        g_error("cannot create an event loop: %s", g_strerror(errno));

    loop->timer = evtimer_new(loop->base, note_events, NULL);
    loop->signal_events = g_ptr_array_new_with_free_func((GDestroyNotify)event_free);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        if ((signals[i] == SIGHUP || signals[i] == SIGQUIT) && is_ignored(signals[i]))
            continue;
        if ((signals[i] == TELLS_ASKED || signals[i] == TELLS_INSISTED) && !loop->is_child)
            continue;
        struct event *event = evsignal_new(loop->base, signals[i], on_signal, loop);
        evsignal_add(event, NULL);
        g_ptr_array_add(loop->signal_events, event);
    }
}

static void loop_clear(struct loop *loop)
{
    g_ptr_array_unref(loop->signal_events);
    event_free(loop->timer);
    event_base_free(loop->base);
}

struct loop *loop_new(void)
{
    struct loop *loop = g_new0(struct loop, 1);
    loop_init(loop);
    return loop;
}

void loop_free(struct loop *loop)
{
    if (loop)
        loop_clear(loop);
    g_free(loop);
}

/* Handles one round of events. Returns false if the deadline had already passed. */
static bool turn(struct loop *loop, int64_t deadline_us)
{
    int64_t left_us = deadline_us - g_get_monotonic_time();
    if (deadline_us != NEVER) {
        const struct timeval left = timeval_from_us(left_us);
        evtimer_add(loop->timer, &left);
    }
    event_base_loop(loop->base, EVLOOP_ONCE);
    evtimer_del(loop->timer);
    return left_us > 0;
}

static bool wait_until(struct loop *loop, condition holds, void *context, int64_t deadline_us,
                       bool interruptible)
{
    for (bool in_time = true; !(interruptible && loop->interrupted_by);
         in_time = turn(loop, deadline_us)) {
        if (holds(context))
            return true;
        if (!in_time)
            break;
    }
    return false;
}

bool loop_wait(struct loop *loop, condition holds, void *context, int64_t deadline_us)
{
    return wait_until(loop, holds, context, deadline_us, true);
}

bool loop_wait_regardless(struct loop *loop, condition holds, void *context, int64_t deadline_us)
{
    return wait_until(loop, holds, context, deadline_us, false);
}

static bool never(void *context G_GNUC_UNUSED)
{
    return false;
}

bool loop_poll(struct loop *loop, condition holds, void *context, int64_t deadline_us)
{
    for (int64_t pause_us = POLL_US_MIN; !loop->interrupted_by;
         pause_us = MIN(pause_us * 5 / 4, POLL_US_MAX)) {
        bool is_last = g_get_monotonic_time() >= deadline_us;
        if (holds(context))
            return true;
        if (is_last)
            break;
        loop_wait(loop, never, NULL, MIN(deadline_us, deadline_in(pause_us)));
    }
    return false;
}

static bool has_events(void *events)
{
    return *(short *)events != 0;
}

bool loop_wait_for_fd(struct loop *loop, int fd, short what, int64_t deadline_us)
{
    short events = 0;
    struct event *event = event_new(loop->base, fd, what, note_events, &events);
    event_add(event, NULL);
    bool ready = loop_wait(loop, has_events, &events, deadline_us);
    event_free(event);
    return ready;
}

void loop_run_until_interrupted(struct loop *loop)
{
    loop_wait(loop, never, NULL, NEVER);
}

/* Until the child has its own loop, a signal to it would be reported to the parent's. */
pid_t loop_fork(struct loop *loop)
{
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    fflush(NULL);
    sigprocmask(SIG_SETMASK, &all, &previous);
    pid_t pid = fork();
    int failure = errno;
    if (pid == 0) {
        /* Otherwise every worker would draw what its parent draws next. */
        g_autoptr(GRand) fresh = g_rand_new();
        g_random_set_seed(g_rand_int(fresh));
        event_reinit(loop->base);
        loop_clear(loop);
        loop->is_child = true;
        loop_init(loop);
    }
    sigprocmask(SIG_SETMASK, &previous, NULL);
    errno = failure;
    return pid;
}

void loop_tell_child(const struct loop *loop, pid_t child)
{
    if (loop->haste != HASTE_NONE)
        kill(child, loop->haste == HASTE_ASKED ? TELLS_ASKED : TELLS_INSISTED);
}

void die_by_signal(int signal_number)
{
    fflush(NULL);
    /* After cleaning up, SIGQUIT's core file would show nothing. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
    signal(signal_number, SIG_DFL);
    raise(signal_number);
    _exit(128 + signal_number);
}
