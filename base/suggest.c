#include "base/suggest.h"

#include <stdbool.h>
#include <string.h>

/* Longer words are compared by their start. */
enum { COMPARED_MAX = 40 };

static bool same_letter(char a, char b)
{
    return g_ascii_tolower(a) == g_ascii_tolower(b);
}

/* Counts the insertions, deletions, changes and swaps of neighbours that turn `a` into `b`. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t a_size = strnlen(a, COMPARED_MAX);
    size_t b_size = strnlen(b, COMPARED_MAX);
    size_t cost[COMPARED_MAX + 1][COMPARED_MAX + 1] = { { 0 } };
    for (size_t i = 0; i <= a_size; i++) {
        for (size_t j = 0; j <= b_size; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_size][b_size];
}

/* An abbreviation, such as "dup", counts as one slip. */
static size_t distance_to(const char *word, const char *candidate)
{
    size_t size = strlen(word);
    bool abbreviates = size >= 3 && g_ascii_strncasecmp(word, candidate, size) == 0;
    return abbreviates ? 1 : edit_distance(word, candidate);
}

char *unknown_word_message(const char *kind, const char *word, const GPtrArray *valid)
{
    const char *nearest = NULL;
    size_t least = G_MAXSIZE;
    for (guint i = 0; i < valid->len; i++) {
        size_t distance = distance_to(word, valid->pdata[i]);
        if (distance < least) {
            least = distance;
            nearest = valid->pdata[i];
        }
    }

    GString *message = g_string_new(NULL);
    g_string_printf(message, "unknown %s \"%s\"", kind, word);
    size_t size = strnlen(word, COMPARED_MAX);
    if (least < size && least <= MAX(1, size / 3)) {
        g_string_append_printf(message, "; did you mean \"%s\"?", nearest);
    } else if (valid->len) {
        g_string_append(message, valid->len > 1 ? ". The choices are:" : ". The only choice is:");
        for (guint i = 0; i < valid->len; i++)
            g_string_append_printf(message, "%s %s", i ? "," : "", (char *)valid->pdata[i]);
    }
    return g_string_free(message, false);
}

const char *nearly_spelled(const char *word, const GPtrArray *valid)
{
    for (size_t slips = 0; slips <= 1; slips++) {
        for (guint i = 0; i < valid->len; i++) {
            if (edit_distance(word, valid->pdata[i]) == slips)
                return valid->pdata[i];
        }
    }
    return NULL;
}
