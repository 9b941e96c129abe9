/* scalars.h: the text forms of numbers, WAL positions and protocol timestamps.
 *
 * A timestamp is microseconds since 2000-01-01 UTC, as on the wire. */
#pragma once

#include "decoder/bytes.h"

/* Appends at least `width` digits, with zeros in front. */
void append_decimal(GString *out, uint64_t number, int width);
void append_signed(GString *out, int64_t number);
void append_hex(GString *out, struct span bytes);

/* Returned by value, so that `lsn_text(lsn).text` can be passed straight to printf. */
struct lsn_text {
    char text[sizeof "FFFFFFFF/FFFFFFFF"];
};

struct lsn_text lsn_text(uint64_t lsn);

/* Reads "16/B374D848" at the start of `text`. Returns what follows it, or NULL. */
const char *lsn_scan(const char *text, uint64_t *lsn);

/* PostgreSQL 19 pads a position's low half to eight digits. Returns `text` with such positions as
 * lsn_text writes them, or NULL if it has none. */
char *lsn_unpad_all(const char *text);

/* Like lsn_scan, but nothing may follow. */
bool lsn_parse(const char *text, uint64_t *lsn);

/* Returns 0 for what is not a position. */
uint64_t lsn_of_span(struct span text);

/* Divides by a positive number, rounding down rather than towards zero. */
static inline int64_t floor_divide(int64_t number, int64_t divisor)
{
    return number / divisor - (number % divisor < 0);
}

enum { DAYS_IN_400_YEARS = 146097 };

/* In the Gregorian calendar, with a year 0. */
struct civil_date {
    int64_t year;
    unsigned month;
    unsigned day;
};

struct civil_date civil_date_of(int64_t days_since_2000);

/* Appends "09:05:00". */
void append_clock(GString *out, uint64_t seconds);

int64_t timestamp_from_unix(int64_t unix_us);

/* Appends "2026-01-05T10:00:00.000001Z". */
void timestamp_append(GString *out, int64_t timestamp);

/* Reads ISO 8601; UTC unless the text names an offset. */
bool timestamp_parse(const char *text, int64_t *timestamp);

/* Returns 0 for what is not a time. */
int64_t timestamp_of_span(struct span text);
