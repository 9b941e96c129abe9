/* units.h: numbers as people type them. Units take any letter case, and may follow a space.
 *
 * Each parser returns false, leaving its result alone, for text that is malformed, negative or out
 * of range. The *_EXPECTED phrases complete "expected ..." in a message. */
#pragma once

#include "base/status.h"

#include <stdint.h>

#define DURATION_EXPECTED "a duration such as 250ms, 2s or 5min"
#define SIZE_EXPECTED "a size such as 512, 64kB or 1MB"
#define CHANCE_EXPECTED "a chance from 0 to 1, such as 0.25 or 25%"
#define BOOLEAN_EXPECTED "true or false"
#define SQLSTATE_EXPECTED "a SQLSTATE of five letters and digits, such as 57P01"

bool parse_count(const char *text, uint64_t *count);

/* This one says what it expected. `count` may be NULL. */
bool parse_count_within(const char *text, uint64_t min, uint64_t max, uint64_t *count,
                        GError **error);

/* Needs a unit, except for zero. */
bool parse_duration(const char *text, int64_t *duration_us);

/* As in PostgreSQL, 1kB is 1024 bytes. */
bool parse_size(const char *text, uint64_t *bytes);

bool parse_chance(const char *text, double *chance);

/* Takes true, yes, on, t and their opposites. */
bool parse_boolean(const char *text, bool *value);

bool is_sqlstate(const char *text);

struct duration_text {
    char text[32];
};

/* Gives "250ms" or "1.5s". */
struct duration_text duration_text(int64_t duration_us);
