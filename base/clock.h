/* clock.h: times are microseconds on the monotonic clock. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <sys/time.h>

#define NEVER INT64_MAX
#define SECONDS(count) ((int64_t)(count)*G_USEC_PER_SEC)

static inline int64_t deadline_in(int64_t duration_us)
{
    return g_get_monotonic_time() + duration_us;
}

/* Returns the time since 1970. A later change of the system's date does not show in it. */
int64_t unix_time_of(int64_t monotonic_us);

static inline struct timeval timeval_from_us(int64_t duration_us)
{
    duration_us = MAX(0, duration_us);
    return (struct timeval){ duration_us / G_USEC_PER_SEC, duration_us % G_USEC_PER_SEC };
}
