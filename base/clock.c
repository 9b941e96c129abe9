#include "base/clock.h"

int64_t unix_time_of(int64_t monotonic_us)
{
    static int64_t offset_us;
    if (!offset_us)
        offset_us = g_get_real_time() - g_get_monotonic_time();
    return monotonic_us + offset_us;
}
