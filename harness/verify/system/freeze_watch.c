#include "harness/verify/system/freeze_watch.h"

#include "harness/verify/model/timing.h"

#include <time.h>

struct freeze_watch {
    struct event *timer;
    int64_t seen_us;
    int64_t frozen_us;
};

/* Time that we spend computing is no freeze. */
static int64_t idle_clock_us(void)
{
    return g_get_monotonic_time() - clock() * G_USEC_PER_SEC / CLOCKS_PER_SEC;
}

int64_t freeze_watch_us(struct freeze_watch *watch)
{
    int64_t gap_us = idle_clock_us() - watch->seen_us;
    watch->seen_us += gap_us;
    return watch->frozen_us += gap_us > FREEZE_US ? gap_us : 0;
}

static void on_timer(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *watch)
{
    freeze_watch_us(watch);
}

struct freeze_watch *freeze_watch_new(struct loop *loop)
{
    const struct timeval period = timeval_from_us(FREEZE_US / 8);
    struct freeze_watch *watch = g_new(struct freeze_watch, 1);
    *watch = (struct freeze_watch){ event_new(loop->base, -1, EV_PERSIST, on_timer, watch),
                                    .seen_us = idle_clock_us() };
    event_add(watch->timer, &period);
    return watch;
}

void freeze_watch_free(struct freeze_watch *watch)
{
    event_free(watch->timer);
    g_free(watch);
}
