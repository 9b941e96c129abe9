/* scalars.h: the text forms of WAL positions and protocol timestamps.
 *
 * A timestamp is microseconds since 2000-01-01 UTC, as on the wire. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Returned by value, so that `lsn_text(lsn).text` can be passed straight to printf. */
struct lsn_text {
    char text[sizeof "FFFFFFFF/FFFFFFFF"];
};

struct lsn_text lsn_text(uint64_t lsn);

/* Reads "16/B374D848" at the start of `text`. Returns what follows it, or NULL. */
const char *lsn_scan(const char *text, uint64_t *lsn);

/* Like lsn_scan, but nothing may follow. */
bool lsn_parse(const char *text, uint64_t *lsn);

int64_t timestamp_from_unix(int64_t unix_us);

/* Appends "2026-01-05T10:00:00.000001Z". */
void timestamp_append(GString *out, int64_t timestamp);

/* Reads ISO 8601; UTC unless the text names an offset. */
bool timestamp_parse(const char *text, int64_t *timestamp);
