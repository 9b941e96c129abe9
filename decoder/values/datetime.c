/* Dates are days since 2000-01-01, and times are microseconds. */
#include "decoder/events/scalars.h"
#include "decoder/values/types.h"

#include <stdlib.h>

/* The server's own limits: from 4714-11-24 BC, to before 5874898 for dates and 294277 for times. */
enum { DAYS_MIN = -2451545, DATE_DAYS_END = 2145031949, TIMESTAMP_DAYS_END = 106751983 };

enum { ZONE_SECONDS_END = 16 * 3600 };

static bool append_infinity(GString *out, bool is_lowest, bool is_highest)
{
    if (is_lowest || is_highest)
        g_string_append(out, is_lowest ? "-infinity" : "infinity");
    return is_lowest || is_highest;
}

/* Returns the era, which follows the time. */
static const char *append_date(GString *out, int64_t days)
{
    struct civil_date date = civil_date_of(days);
    append_decimal(out, (uint64_t)(date.year > 0 ? date.year : 1 - date.year), 4);
    append_decimal(g_string_append_c(out, '-'), date.month, 2);
    append_decimal(g_string_append_c(out, '-'), date.day, 2);
    return date.year > 0 ? "" : " BC";
}

static void append_time(GString *out, uint64_t time)
{
    append_clock(out, time / G_USEC_PER_SEC);
    if (time % G_USEC_PER_SEC == 0)
        return;
    append_decimal(g_string_append_c(out, '.'), time % G_USEC_PER_SEC, 6);
    while (out->str[out->len - 1] == '0')
        g_string_truncate(out, out->len - 1);
}

static void append_zone(GString *out, int32_t seconds_east)
{
    append_clock(g_string_append_c(out, seconds_east < 0 ? '-' : '+'), (uint64_t)abs(seconds_east));
    size_t unneeded = (seconds_east % 60 == 0) + (seconds_east % 3600 == 0);
    g_string_truncate(out, out->len - unneeded * strlen(":00"));
}

void convert_date(struct conversion *conversion)
{
    int32_t days = (int32_t)cursor_u32(&conversion->input);
    if (!append_infinity(conversion->out, days == INT32_MIN, days == INT32_MAX) &&
        conversion_needs(conversion, days >= DAYS_MIN && days < DATE_DAYS_END))
        g_string_append(conversion->out, append_date(conversion->out, days));
}

void convert_time(struct conversion *conversion)
{
    uint64_t time = cursor_u64(&conversion->input);
    if (conversion_needs(conversion, time <= G_TIME_SPAN_DAY))
        append_time(conversion->out, time);
}

void convert_timetz(struct conversion *conversion)
{
    convert_time(conversion);
    int32_t seconds_west = (int32_t)cursor_u32(&conversion->input);
    if (conversion_needs(conversion, llabs(seconds_west) < ZONE_SECONDS_END))
        append_zone(conversion->out, -seconds_west);
}

/* GLib works out a zone's rules for a few centuries only, but the calendar repeats every 400 years.
 */
static int32_t zone_offset(GTimeZone *zone, int64_t timestamp)
{
    const int64_t cycle = (int64_t)DAYS_IN_400_YEARS * 24 * 3600;
    int64_t seconds = floor_divide(timestamp, G_USEC_PER_SEC);
    if (seconds > 2 * cycle)
        seconds = cycle + seconds % cycle;
    seconds -= timestamp_from_unix(0) / G_USEC_PER_SEC;
    return g_time_zone_get_offset(zone,
                                  g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, seconds));
}

static void append_timestamp(struct conversion *conversion, bool with_zone)
{
    GString *out = conversion->out;
    int64_t timestamp = (int64_t)cursor_u64(&conversion->input);
    int64_t days = floor_divide(timestamp, G_TIME_SPAN_DAY);
    if (append_infinity(out, timestamp == INT64_MIN, timestamp == INT64_MAX) ||
        !conversion_needs(conversion, days >= DAYS_MIN && days < TIMESTAMP_DAYS_END))
        return;
    int32_t offset = with_zone && conversion->zone ? zone_offset(conversion->zone, timestamp) : 0;
    timestamp += offset * G_TIME_SPAN_SECOND;
    days = floor_divide(timestamp, G_TIME_SPAN_DAY);
    const char *era = append_date(out, days);
    append_time(g_string_append_c(out, ' '), (uint64_t)(timestamp - days * G_TIME_SPAN_DAY));
    if (with_zone)
        append_zone(out, offset);
    g_string_append(out, era);
}

void convert_timestamp(struct conversion *conversion)
{
    append_timestamp(conversion, false);
}

void convert_timestamptz(struct conversion *conversion)
{
    append_timestamp(conversion, true);
}

/* `previous` is the last part that was printed, or 0. After a negative one a plus is spelled out.
 */
static GString *start_interval_part(GString *out, int64_t previous, int64_t part)
{
    g_string_append(out, previous ? " " : "");
    return g_string_append(out, part < 0 ? "-" : previous < 0 ? "+" : "");
}

void convert_interval(struct conversion *conversion)
{
    GString *out = conversion->out;
    int64_t time = (int64_t)cursor_u64(&conversion->input);
    int32_t days = (int32_t)cursor_u32(&conversion->input);
    int32_t months = (int32_t)cursor_u32(&conversion->input);
    if (append_infinity(out, time == INT64_MIN && days == INT32_MIN && months == INT32_MIN,
                        time == INT64_MAX && days == INT32_MAX && months == INT32_MAX))
        return;

    const struct {
        int64_t count;
        const char *unit;
    } parts[] = { { months / 12, " year" }, { months % 12, " mon" }, { days, " day" } };
    int64_t previous = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (parts[i].count == 0)
            continue;
        append_signed(start_interval_part(out, previous, parts[i].count), llabs(parts[i].count));
        g_string_append(g_string_append(out, parts[i].unit), parts[i].count == 1 ? "" : "s");
        previous = parts[i].count;
    }
    if (time || !previous)
        append_time(start_interval_part(out, previous, time),
                    time < 0 ? -(uint64_t)time : (uint64_t)time);
}
