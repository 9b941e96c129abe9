#include "harness/verify/sinks/contents.h"

#include "harness/verify/stage/tables.h"

/* A key is "t" or "f" for whether its table has one, the table's name, a space and the row. */
static const char *row_text(const char *key)
{
    return key + 1;
}

static bool is_keyless(const char *key)
{
    return *key == 'f';
}

static bool is_sentinel(const char *row, const struct ledger *ledger)
{
    struct span rest = span_of_text(row);
    for (const struct change *change; (change = ledger_next(ledger, &rest));) {
        if (change->stretch == &ledger->sentinels)
            return true;
    }
    return false;
}

static unsigned count_in(GHashTable *contents, const char *key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(contents, key));
}

GHashTable *contents_new(const PGresult *rows, const struct ledger *ledger)
{
    GHashTable *contents = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int i = 0; i < PQntuples(rows); i++) {
        if (is_sentinel(PQgetvalue(rows, i, COLUMN_ROW), ledger))
            continue;
        char *key =
            g_strconcat(PQgetvalue(rows, i, COLUMN_HAS_KEY), PQgetvalue(rows, i, COLUMN_TABLE), " ",
                        PQgetvalue(rows, i, COLUMN_ROW), NULL);
        g_hash_table_replace(contents, key, GUINT_TO_POINTER(count_in(contents, key) + 1));
    }
    return contents;
}

struct difference {
    const char *key;
    unsigned expected;
    unsigned actual;
    const struct change *change; /* the newest token in the row, or NULL */
    enum finding_type finding;
};

static enum finding_type classify_missing(const struct change *change, struct tolerance tolerance)
{
    if (tolerance.of_loss)
        return FINDING_NONE;
    return change && change->delivered == 0 ? FINDING_LOST : FINDING_CORRUPT;
}

static enum finding_type classify(const struct difference *row, struct tolerance tolerance)
{
    const struct change *change = row->change;
    if (row->actual < row->expected)
        return classify_missing(change, tolerance);
    if (change && change->fate == FATE_ABORTED)
        return FINDING_CORRUPT;
    /* A replayed insert can also bring back a row that a later change had done away with. */
    bool is_repeat = row->expected || (change && !change->is_older_than_slot);
    if (tolerance.of_repeats && is_keyless(row->key) && is_repeat)
        return FINDING_NONE;
    if (row->expected)
        return FINDING_DUPLICATED;
    if (tolerance.of_loss)
        return FINDING_NONE;
    return change && change->op == EVENT_DELETE ? FINDING_LOST : FINDING_CORRUPT;
}

static void add_difference(GArray *differences, struct difference row, const struct ledger *ledger,
                           struct tolerance tolerance)
{
    struct span rest = span_of_text(row.key);
    for (const struct change *change; (change = ledger_next(ledger, &rest));)
        row.change = !row.change || change > row.change ? change : row.change;
    row.finding = classify(&row, tolerance);
    g_array_append_val(differences, row);
}

/* Those that name a change come first, in the order of the workload. */
static int compare_differences(const void *a, const void *b)
{
    const struct difference *first = a;
    const struct difference *second = b;
    int order = change_compare(first->change, second->change);
    return order ? order : strcmp(first->key, second->key);
}

static GArray *find_differences(GHashTable *expected, GHashTable *actual,
                                const struct ledger *ledger, struct tolerance tolerance)
{
    GArray *differences = g_array_new(false, false, sizeof(struct difference));
    GHashTable *const sides[] = { expected, actual };
    for (size_t side = 0; side < G_N_ELEMENTS(sides); side++) {
        GHashTableIter rows;
        g_hash_table_iter_init(&rows, sides[side]);
        for (void *key; g_hash_table_iter_next(&rows, &key, NULL);) {
            const struct difference row = { key, count_in(expected, key),
                                            .actual = count_in(actual, key) };
            if (row.expected != row.actual && (side == 0 || row.expected == 0))
                add_difference(differences, row, ledger, tolerance);
        }
    }
    g_array_sort(differences, compare_differences);
    return differences;
}

static char *describe(const struct difference *row)
{
    if (row->expected && row->actual)
        return g_strdup_printf("%u in the sink, %u on the publisher: %s", row->actual,
                               row->expected, row_text(row->key));
    return g_strconcat(
        row->actual ? "only in the sink: " : "only on the publisher: ", row_text(row->key), NULL);
}

void contents_compare(GHashTable *expected, GHashTable *actual, const struct ledger *ledger,
                      struct tolerance tolerance, struct discrepancy *found)
{
    g_autoptr(GArray) differences = find_differences(expected, actual, ledger, tolerance);
    for (guint i = 0; i < differences->len; i++) {
        const struct difference *row = &g_array_index(differences, struct difference, i);
        found->duplicates += row->finding == FINDING_NONE && row->actual > row->expected;
        if (row->finding == FINDING_NONE)
            continue;
        if (found->finding == FINDING_NONE || row->finding < found->finding) {
            found->finding = row->finding;
            found->culprit = row->change ? -1 : found->culprit;
        }
        g_autofree char *line = describe(row);
        discrepancy_add(found, line, row->change, ledger);
    }
}
