#include "harness/verify/system/freeze_watch.h"

#include "harness/verify/model/timing.h"

#include <time.h>

struct freeze_watch {
    struct event *timer;
    int64_t seen_us;
    int64_t seen_cpu_us;
    int64_t frozen_us;
};

static int64_t cpu_time_us(void)
{
    return clock() * G_USEC_PER_SEC / CLOCKS_PER_SEC;
}

int64_t frozen_part_us(int64_t gap_us, int64_t cpu_us)
{
    return gap_us > FREEZE_US + FREEZE_SLOWDOWN * cpu_us ? gap_us - cpu_us : 0;
}

int64_t freeze_watch_us(struct freeze_watch *watch)
{
    int64_t gap_us = g_get_monotonic_time() - watch->seen_us;
    int64_t cpu_us = cpu_time_us() - watch->seen_cpu_us;
    watch->seen_us += gap_us;
    watch->seen_cpu_us += cpu_us;
    return watch->frozen_us += frozen_part_us(gap_us, cpu_us);
}

static void on_timer(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *watch)
{
    freeze_watch_us(watch);
}

struct freeze_watch *freeze_watch_new(struct loop *loop)
{
    const struct timeval period = timeval_from_us(FREEZE_US / 8);
    struct freeze_watch *watch = g_new(struct freeze_watch, 1);
    *watch =
        (struct freeze_watch){ event_new(loop->base, -1, EV_PERSIST, on_timer, watch),
                               .seen_us = g_get_monotonic_time(), .seen_cpu_us = cpu_time_us() };
    event_add(watch->timer, &period);
    return watch;
}

void freeze_watch_free(struct freeze_watch *watch)
{
    event_free(watch->timer);
    g_free(watch);
}
