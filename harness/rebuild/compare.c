#include "harness/rebuild/compare.h"

#include "base/text.h"
#include "decoder/events/json.h"

#define FINITE "case when v::text not in ('NaN', 'Infinity', '-Infinity') then v end"

/* Each turns the publisher's value, v, into what is left of it in the plugin's output. */
static const struct loss {
    const char *plugin;
    const char *type;
    const char *remainder;
} losses[] = {
    { "wal2json", "real", FINITE },
    { "wal2json", "double precision", FINITE },
    { "wal2json", "numeric", FINITE },
    { "decoderbufs", "money", "cash_send(v)" },
    { "decoderbufs", "timetz", "v at time zone 'UTC'" },
};

/* A column of the comparison. */
struct view {
    const char *name;
    bool is_binary; /* it is selected as bytea, and should have come as marked hex */
};

static struct view select_column(GString *sql, const struct comparison *comparison,
                                 const struct table_column *column)
{
    const struct column_type *type = &column_types[column->type];
    const char *name = column->name.text;
    if (comparison->is_binary && type->send) {
        g_string_append_printf(sql, ", %s(%s)", column->is_array ? "array_send" : type->send,
                               quoted(&column->name).text);
        return (struct view){ name, true };
    }
    for (const struct loss *loss = losses; loss < losses + G_N_ELEMENTS(losses); loss++) {
        if (column->is_array || strcmp(loss->plugin, comparison->plugin) != 0 ||
            strcmp(loss->type, type->name) != 0)
            continue;
        g_string_append_printf(sql, ", (select %s from (select %s as v) as one)", loss->remainder,
                               quoted(&column->name).text);
        return (struct view){ name, type->send != NULL };
    }
    g_string_append_printf(sql, ", %s", quoted(&column->name).text);
    return (struct view){ name, false };
}

/* Both sides become lines of JSON values with tabs between them, which JSON has no other use for.
 */
static char *published_line(const PGresult *result, int row, const struct view *views)
{
    GString *line = g_string_new(NULL);
    for (int i = 0; i < PQnfields(result); i++) {
        const char *text = PQgetvalue(result, row, i);
        struct value value = { PQgetisnull(result, row, i) ? VALUE_NULL : VALUE_TEXT,
                               span_of_text(text) };
        uint8_t *bytes = NULL;
        if (views[i].is_binary && value.kind == VALUE_TEXT) {
            value.kind = VALUE_BINARY;
            value.bytes.at = bytes = PQunescapeBytea((const uint8_t *)text, &value.bytes.size);
        }
        json_append_value(g_string_append(line, i ? "\t" : ""), value);
        PQfreemem(bytes);
    }
    return g_string_free(line, false);
}

/* A column that was added after the row was last sent is NULL. */
static char *rebuilt_line(GHashTable *row, const struct view *views, unsigned count)
{
    GString *line = g_string_new(NULL);
    for (unsigned i = 0; i < count; i++) {
        const char *value = g_hash_table_lookup(row, views[i].name);
        g_string_append(g_string_append(line, i ? "\t" : ""), value ? value : "null");
    }
    return g_string_free(line, false);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Either line may be NULL. The first value of each is its id. */
static bool explain(const char *published, const char *rebuilt, const struct view *views,
                    GError **error)
{
    enum { SHOWN_SIZE_MAX = 300 };
    g_auto(GStrv) ours = g_strsplit(rebuilt ? rebuilt : "", "\t", 0);
    g_auto(GStrv) theirs = g_strsplit(published ? published : "", "\t", 0);
    int order = !published ? 1 : !rebuilt ? -1 : strcmp(theirs[0], ours[0]);
    if (order)
        return fail(error, "the row with id %s is %s", order < 0 ? theirs[0] : ours[0],
                    order < 0 ? "missing from the rebuilt table"
                              : "one too many in the rebuilt table");
    unsigned column = 0;
    while (strcmp(ours[column], theirs[column]) == 0)
        column++;
    g_autoptr(GString) sides = g_string_new("\npublisher: ");
    append_shortened(sides, theirs[column], SHOWN_SIZE_MAX);
    append_shortened(g_string_append(sides, "\nrebuilt:   "), ours[column], SHOWN_SIZE_MAX);
    return fail(error, "the row with id %s differs in column \"%s\"%s", ours[0], views[column].name,
                sides->str);
}

bool compare_table(const struct comparison *comparison, const struct table *table,
                   const GPtrArray *rebuilt, GError **error)
{
    struct view views[2 + TABLE_COLUMNS_MAX] = { { "id", false }, { "k", false } };
    g_autoptr(GString) query = g_string_new("select id, k");
    for (unsigned i = 0; i < table->column_count; i++)
        views[2 + i] = select_column(query, comparison, &table->columns[i]);
    g_string_append_printf(query, " from %s", quoted(&table->name).text);
    g_autoptr(PGresult) result =
        sql_query(comparison->sql, query->str, NULL, comparison->deadline_us, error);
    if (!result)
        return false;

    g_autoptr(GPtrArray) theirs = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) ours = g_ptr_array_new_with_free_func(g_free);
    for (int row = 0; row < PQntuples(result); row++)
        g_ptr_array_add(theirs, published_line(result, row, views));
    for (guint row = 0; row < rebuilt->len; row++)
        g_ptr_array_add(ours, rebuilt_line(rebuilt->pdata[row], views, 2 + table->column_count));
    g_ptr_array_sort(theirs, by_text);
    g_ptr_array_sort(ours, by_text);
    for (guint row = 0; row < MAX(theirs->len, ours->len); row++) {
        const char *published = row < theirs->len ? theirs->pdata[row] : NULL;
        const char *line = row < ours->len ? ours->pdata[row] : NULL;
        if (g_strcmp0(published, line) != 0 && !explain(published, line, views, error)) {
            g_prefix_error(error, "in table %s, ", quoted(&table->name).text);
            return false;
        }
    }
    return true;
}
