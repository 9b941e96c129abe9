#include "harness/verbs/support/rows.h"

#include "base/text.h"
#include "decoder/events/json.h"
#include "decoder/events/scalars.h"

enum { BOOL_OID = 16, LSN_OID = 3220, SHOWN_ROWS_MAX = 50 };

static bool cell_matches(const PGresult *result, int row, int column, const struct node *expected)
{
    if (expected->kind != NODE_SCALAR)
        return false;
    if (expected->is_null || PQgetisnull(result, row, column))
        return expected->is_null && PQgetisnull(result, row, column);
    const char *text = PQgetvalue(result, row, column);
    bool flag = false;
    if (PQftype(result, column) == BOOL_OID && parse_boolean(expected->text, &flag))
        return flag == (*text == 't');
    uint64_t lsn = 0;
    if (PQftype(result, column) == LSN_OID && lsn_parse(expected->text, &lsn))
        return lsn == lsn_of_span(span_of_text(text));
    return strcmp(text, expected->text) == 0;
}

static bool row_matches(const PGresult *result, int row, const struct node *expected)
{
    int count = expected->kind == NODE_LIST ? (int)node_count(expected) : 1;
    bool matches = PQnfields(result) == count;
    for (int i = 0; matches && i < count; i++)
        matches = cell_matches(result, row, i, node_item(expected, (guint)i));
    return matches;
}

bool rows_match(const PGresult *result, const struct node *expected)
{
    static const struct node truth = { .kind = NODE_SCALAR, .text = "true" };
    expected = expected ? expected : &truth;
    if (PQresultStatus(result) != PGRES_TUPLES_OK)
        return false;
    if (PQntuples(result) == 1 && row_matches(result, 0, expected))
        return true;
    bool matches = expected->kind == NODE_LIST && PQntuples(result) == (int)node_count(expected);
    for (int i = 0; matches && i < PQntuples(result); i++)
        matches = row_matches(result, i, node_item(expected, (guint)i));
    return matches;
}

/* NULL is SQL's. */
static void append_value(GString *out, const char *text)
{
    bool is_plain = text && g_regex_match_simple("^[\\w./+-]+\\z", text, G_REGEX_RAW, 0) &&
                    g_ascii_strcasecmp(text, "null") != 0;
    if (!text || is_plain)
        g_string_append(out, text ? text : "null");
    else
        json_append_string(out, span_of_text(text));
}

static void append_node(GString *out, const struct node *node)
{
    if (node->kind == NODE_SCALAR) {
        append_value(out, node->is_null ? NULL : node->text);
        return;
    }
    g_string_append_c(out, '[');
    for (guint i = 0; i < node_count(node); i++) {
        g_string_append(out, i ? ", " : "");
        append_node(out, node_item(node, i));
    }
    g_string_append_c(out, ']');
}

char *describe_expected_rows(const struct node *expected)
{
    GString *out = g_string_new(expected ? NULL : "true");
    if (expected)
        append_node(out, expected);
    return g_string_free(out, false);
}

static void append_row(GString *out, const PGresult *result, int row)
{
    bool is_list = PQnfields(result) != 1;
    g_string_append(out, is_list ? "[" : "");
    for (int i = 0; i < PQnfields(result); i++) {
        const char *text = PQgetisnull(result, row, i) ? NULL : PQgetvalue(result, row, i);
        if (text && PQftype(result, i) == BOOL_OID)
            text = *text == 't' ? "true" : "false";
        g_string_append(out, i ? ", " : "");
        append_value(out, text);
    }
    g_string_append(out, is_list ? "]" : "");
}

char *describe_result(const PGresult *result)
{
    if (sql_error_code(result))
        return sql_error_text(result);
    if (PQresultStatus(result) != PGRES_TUPLES_OK)
        return g_strdup_printf("success (%s), which has no rows", PQcmdStatus((PGresult *)result));
    int count = PQntuples(result);
    bool is_list = count != 1 || PQnfields(result) != 1;
    GString *out = g_string_new(is_list ? "[" : "");
    for (int i = 0; i < MIN(count, SHOWN_ROWS_MAX); i++) {
        g_string_append(out, i ? ", " : "");
        append_row(out, result, i);
    }
    g_string_append(out, count > SHOWN_ROWS_MAX ? ", ..." : "");
    if (is_list)
        g_string_append_printf(out, "] (%d row%s)", count, plural((unsigned)count));
    return g_string_free(out, false);
}

bool save_result(struct stage *stage, const struct step *step, const PGresult *result,
                 GError **error)
{
    const char *name = node_get_text(step->map, "save");
    if (!name)
        return true;
    if (PQntuples(result) != 1 || PQnfields(result) != 1 || PQgetisnull(result, 0, 0)) {
        g_autofree char *got = describe_result(result);
        return mismatch(error, "one value to save, and not null", got);
    }
    const char *text = PQgetvalue(result, 0, 0);
    char *unpadded = PQftype(result, 0) == LSN_OID ? lsn_unpad_all(text) : NULL;
    g_hash_table_replace(stage->saved, g_strdup(name), unpadded ? unpadded : g_strdup(text));
    return true;
}
