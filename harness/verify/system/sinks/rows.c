#include "harness/verify/system/sinks/rows.h"

#include "base/text.h"
#include "harness/verify/system/tables.h"

enum { SHOWN_SIZE_MAX = 200 };

/* Returns the newest token in the row, or a sentinel's if it has one, or NO_TOKEN. */
static unsigned token_in(const struct recorder *recorder, const char *row)
{
    struct span rest = span_of_text(row);
    unsigned newest = NO_TOKEN;
    for (unsigned token = 0; recorder_find_token(recorder, &rest, &token);) {
        if (state_change(recorder_state(recorder), token)->part ==
            recorder_state(recorder)->sentinels)
            return token;
        newest = newest == NO_TOKEN ? token : MAX(newest, token);
    }
    return newest;
}

static unsigned count_in(GHashTable *rows, const char *key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(rows, key));
}

/* A key is "t" or "f" for whether its table has a key, the table's name, a line end and the row. */
GHashTable *rows_new(const PGresult *result, const struct recorder *recorder)
{
    const struct state *state = recorder_state(recorder);
    GHashTable *rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int i = 0; i < PQntuples(result); i++) {
        unsigned token = token_in(recorder, PQgetvalue(result, i, COLUMN_ROW));
        if (token != NO_TOKEN && state_change(state, token)->part == state->sentinels)
            continue;
        char *key =
            g_strconcat(PQgetvalue(result, i, COLUMN_HAS_KEY), PQgetvalue(result, i, COLUMN_TABLE),
                        "\n", PQgetvalue(result, i, COLUMN_ROW), NULL);
        g_hash_table_replace(rows, key, GUINT_TO_POINTER(count_in(rows, key) + 1));
    }
    return rows;
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *rows_that_differ(GHashTable *a, GHashTable *b)
{
    GPtrArray *keys = g_ptr_array_new();
    GHashTable *const sides[] = { a, b };
    for (size_t side = 0; side < G_N_ELEMENTS(sides); side++) {
        GHashTableIter rows;
        g_hash_table_iter_init(&rows, sides[side]);
        for (void *key; g_hash_table_iter_next(&rows, &key, NULL);) {
            if (count_in(a, key) != count_in(b, key) && (side == 0 || !count_in(a, key)))
                g_ptr_array_add(keys, key);
        }
    }
    g_ptr_array_sort(keys, compare_keys);
    return keys;
}

void rows_record_differences(struct recorder *recorder, GHashTable *publisher, GHashTable *sink)
{
    g_autoptr(GPtrArray) keys = rows_that_differ(publisher, sink);
    for (guint i = 0; i < keys->len; i++) {
        const char *key = keys->pdata[i];
        g_autofree char *table = g_strndup(key + 1, strcspn(key + 1, "\n"));
        g_autoptr(GString) text = g_string_new(NULL);
        append_shortened(text, strchr(key, '\n') + 1, SHOWN_SIZE_MAX);
        unsigned token = token_in(recorder, key);
        RECORD(recorder, FACT_ROW, .flags = *key == 'f' ? FLAG_KEYLESS : 0, .name = table,
               .text = text->str, .token = token == NO_TOKEN ? 0 : token,
               .count = token != NO_TOKEN, .value = count_in(sink, key),
               .other = count_in(publisher, key));
    }
}
