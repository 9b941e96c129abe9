#include "base/units.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct unit {
    const char *name;
    double factor;
};

/* Large enough for any use, and small enough that sums of results cannot overflow. */
static const double quantity_max = 1e15;

static bool parse_quantity(const char *text, const struct unit *units, double *quantity)
{
    size_t size = strspn(text, "0123456789.");
    g_autofree char *digits = g_strndup(text, size);
    char *end = NULL;
    double number = g_ascii_strtod(digits, &end);
    if (end == digits || *end)
        return false;
    const char *name = text + size + strspn(text + size, " ");
    for (; units->name; units++) {
        if (g_ascii_strcasecmp(units->name, name) == 0) {
            *quantity = number * units->factor;
            return *quantity <= quantity_max;
        }
    }
    return false;
}

bool parse_count(const char *text, uint64_t *count)
{
    guint64 number = 0;
    if (!g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT64, &number, NULL))
        return false;
    *count = number;
    return true;
}

bool parse_count_within(const char *text, uint64_t min, uint64_t max, uint64_t *count,
                        GError **error)
{
    return g_ascii_string_to_unsigned(text, 10, min, max, count, NULL) ||
           bad_input(error, "expected a whole number from %" PRIu64 " to %" PRIu64 ", not \"%s\"",
                     min, max, text);
}

bool parse_duration(const char *text, int64_t *duration_us)
{
    static const struct unit units[] = {
        { "us", 1 }, { "ms", 1e3 }, { "s", 1e6 }, { "min", 60e6 }, { "h", 3600e6 }, { 0 },
    };
    double quantity = 0;
    if (strcmp(text, "0") != 0 && !parse_quantity(text, units, &quantity))
        return false;
    *duration_us = (int64_t)(quantity + 0.5);
    return true;
}

bool parse_size(const char *text, uint64_t *bytes)
{
    static const struct unit units[] = {
        { "", 1 }, { "B", 1 }, { "kB", 1 << 10 }, { "MB", 1 << 20 }, { "GB", 1 << 30 }, { 0 },
    };
    double quantity = 0;
    if (!parse_quantity(text, units, &quantity))
        return false;
    *bytes = (uint64_t)quantity;
    return true;
}

bool parse_chance(const char *text, double *chance)
{
    static const struct unit units[] = { { "", 1 }, { "%", 0.01 }, { 0 } };
    double quantity = 0;
    if (!parse_quantity(text, units, &quantity) || quantity > 1)
        return false;
    *chance = quantity;
    return true;
}

bool parse_boolean(const char *text, bool *value)
{
    static const char *const words[] = { "false", "true", "no", "yes", "off", "on", "f", "t" };
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(words[i], text) == 0) {
            *value = i % 2 == 1;
            return true;
        }
    }
    return false;
}

bool is_sqlstate(const char *text)
{
    size_t size = 0;
    while (g_ascii_isalnum(text[size]))
        size++;
    return size == strlen("57P01") && text[size] == '\0';
}

struct duration_text duration_text(int64_t duration_us)
{
    struct duration_text result;
    double ms = (double)duration_us / 1e3;
    if (ms < 999.5)
        snprintf(result.text, sizeof result.text, "%.0fms", ms);
    else
        snprintf(result.text, sizeof result.text, "%.*fs", duration_us % 1000000 != 0, ms / 1e3);
    return result;
}
