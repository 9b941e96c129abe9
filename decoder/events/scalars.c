#include "decoder/events/scalars.h"

#include <stdlib.h>

static const int64_t unix_seconds_in_2000 = 946684800;

void append_decimal(GString *out, uint64_t number, int width)
{
    int count = 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10)
        count++;
    count = MAX(count, width);
    for (char *digits = append_space(out, (size_t)count); count > 0; number /= 10)
        digits[--count] = (char)('0' + number % 10);
}

void append_signed(GString *out, int64_t number)
{
    if (number < 0)
        g_string_append_c(out, '-');
    append_decimal(out, number < 0 ? -(uint64_t)number : (uint64_t)number, 1);
}

void append_hex(GString *out, struct span bytes)
{
    static const char digits[] = "0123456789abcdef";
    char *to = append_space(out, 2 * bytes.size);
    for (size_t i = 0; i < bytes.size; i++) {
        *to++ = digits[bytes.at[i] >> 4];
        *to++ = digits[bytes.at[i] & 0xF];
    }
}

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

char *lsn_unpad_all(const char *text)
{
    static GRegex *padding;
    if (!strstr(text, "/0"))
        return NULL;
    if (!padding)
        padding = g_regex_new("\\b([0-9A-F]{1,8}/)(?=[0-9A-F]{8}\\b)0{1,7}", G_REGEX_RAW, 0, NULL);
    return g_regex_match(padding, text, 0, NULL)
               ? g_regex_replace(padding, text, -1, 0, "\\1", 0, NULL)
               : NULL;
}

uint64_t lsn_of_span(struct span text)
{
    struct lsn_text copy = { { 0 } };
    uint64_t lsn = 0;
    if (text.size && text.size < sizeof copy.text)
        memcpy(copy.text, text.at, text.size);
    return lsn_parse(copy.text, &lsn) ? lsn : 0;
}

/* GDate has no years before 1 or after 65535, but the calendar repeats every 400. */
struct civil_date civil_date_of(int64_t days_since_2000)
{
    enum { JULIAN_DAY_OF_2000 = 730120 };
    int64_t cycles = floor_divide(days_since_2000, DAYS_IN_400_YEARS);
    GDate date;
    g_date_clear(&date, 1);
    g_date_set_julian(&date,
                      (guint32)(JULIAN_DAY_OF_2000 + days_since_2000 - cycles * DAYS_IN_400_YEARS));
    return (struct civil_date){ g_date_get_year(&date) + cycles * 400, g_date_get_month(&date),
                                g_date_get_day(&date) };
}

void append_clock(GString *out, uint64_t seconds)
{
    append_decimal(out, seconds / 3600, 2);
    append_decimal(g_string_append_c(out, ':'), seconds / 60 % 60, 2);
    append_decimal(g_string_append_c(out, ':'), seconds % 60, 2);
}

int64_t timestamp_from_unix(int64_t unix_us)
{
    return (int64_t)((uint64_t)unix_us - (uint64_t)unix_seconds_in_2000 * G_USEC_PER_SEC);
}

void timestamp_append(GString *out, int64_t timestamp)
{
    struct civil_date date = civil_date_of(floor_divide(timestamp, G_TIME_SPAN_DAY));
    uint64_t time = (uint64_t)(timestamp % G_TIME_SPAN_DAY + G_TIME_SPAN_DAY) % G_TIME_SPAN_DAY;
    if (date.year < 0)
        g_string_append_c(out, '-');
    append_decimal(out, (uint64_t)llabs(date.year), 4);
    append_decimal(g_string_append_c(out, '-'), date.month, 2);
    append_decimal(g_string_append_c(out, '-'), date.day, 2);
    append_clock(g_string_append_c(out, 'T'), time / G_USEC_PER_SEC);
    append_decimal(g_string_append_c(out, '.'), time % G_USEC_PER_SEC, 6);
    g_string_append_c(out, 'Z');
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

int64_t timestamp_of_span(struct span text)
{
    char copy[64] = "";
    int64_t timestamp = 0;
    if (text.size == 0 || text.size >= sizeof copy)
        return 0;
    memcpy(copy, text.at, text.size);
    return timestamp_parse(copy, &timestamp) ? timestamp : 0;
}
