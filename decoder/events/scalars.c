#include "decoder/events/scalars.h"

#include <stdio.h>
#include <time.h>

static const int64_t unix_seconds_in_2000 = 946684800;

static char *write_hex(char *out, uint32_t value)
{
    int shift = 28;
    while (shift > 0 && value >> shift == 0)
        shift -= 4;
    for (; shift >= 0; shift -= 4)
        *out++ = "0123456789ABCDEF"[value >> shift & 0xF];
    return out;
}

struct lsn_text lsn_text(uint64_t lsn)
{
    struct lsn_text result = { { 0 } };
    char *slash = write_hex(result.text, (uint32_t)(lsn >> 32));
    *slash = '/';
    write_hex(slash + 1, (uint32_t)lsn);
    return result;
}

static const char *scan_hex(const char *text, uint64_t *value)
{
    const char *at = text;
    for (*value = 0; g_ascii_isxdigit(*at); at++) {
        *value = *value << 4 | (uint64_t)g_ascii_xdigit_value(*at);
        if (*value > UINT32_MAX)
            return NULL;
    }
    return at == text ? NULL : at;
}

const char *lsn_scan(const char *text, uint64_t *lsn)
{
    uint64_t high = 0;
    uint64_t low = 0;
    const char *slash = scan_hex(text, &high);
    const char *end = slash && *slash == '/' ? scan_hex(slash + 1, &low) : NULL;
    if (end)
        *lsn = high << 32 | low;
    return end;
}

bool lsn_parse(const char *text, uint64_t *lsn)
{
    const char *end = lsn_scan(text, lsn);
    return end && *end == '\0';
}

int64_t timestamp_from_unix(int64_t unix_us)
{
    return unix_us - unix_seconds_in_2000 * G_USEC_PER_SEC;
}

void timestamp_append(GString *out, int64_t timestamp)
{
    time_t seconds = timestamp / G_USEC_PER_SEC + unix_seconds_in_2000;
    int micros = (int)(timestamp % G_USEC_PER_SEC);
    if (micros < 0) {
        micros += G_USEC_PER_SEC;
        seconds--;
    }
    struct tm parts = { 0 };
    gmtime_r(&seconds, &parts);
    char text[96];
    snprintf(text, sizeof text, "%04d-%02d-%02dT%02d:%02d:%02d.%06dZ", parts.tm_year + 1900,
             parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec, micros);
    g_string_append(out, text);
}

bool timestamp_parse(const char *text, int64_t *timestamp)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, utc);
    if (!time)
        return false;
    /* GLib truncates the seconds as a double, which can lose the last microsecond. */
    const char *point = strpbrk(text, ".,");
    int64_t micros = 0;
    for (int64_t unit = G_USEC_PER_SEC / 10; point && g_ascii_isdigit(*++point); unit /= 10)
        micros += g_ascii_digit_value(*point) * unit;
    *timestamp = timestamp_from_unix(g_date_time_to_unix(time) * G_USEC_PER_SEC + micros);
    return true;
}
