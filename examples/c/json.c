#include "json.h"

#include <string.h>
#include <yajl/yajl_gen.h>

static void put_text(yajl_gen json, const char *text)
{
    if (text)
        yajl_gen_string(json, (const unsigned char *)text, strlen(text));
    else
        yajl_gen_null(json);
}

static void put_field(yajl_gen json, const char *name, const char *text)
{
    put_text(json, name);
    put_text(json, text);
}

static void put_row(yajl_gen json, const char *name, const GArray *row)
{
    put_text(json, name);
    yajl_gen_map_open(json);
    for (unsigned i = 0; i < row->len; i++) {
        const struct column *column = &g_array_index(row, struct column, i);
        put_field(json, column->name, column->value);
    }
    yajl_gen_map_close(json);
}

char *change_to_json(const struct event *change)
{
    static const char *const ops[] = { [INSERT] = "insert", "update", "delete", "truncate" };
    yajl_gen json = yajl_gen_alloc(NULL);
    yajl_gen_map_open(json);
    put_text(json, "position"); /* It has to come first: to_file.c reads it back. */
    yajl_gen_array_open(json);
    yajl_gen_integer(json, (long long)change->commit_lsn);
    yajl_gen_integer(json, (long long)change->count);
    yajl_gen_array_close(json);
    put_field(json, "op", ops[change->kind]);
    put_field(json, "schema", change->schema);
    put_field(json, "table", change->table);
    put_row(json, "old", change->old);
    put_row(json, "new", change->new);
    yajl_gen_map_close(json);

    const unsigned char *text;
    size_t size;
    yajl_gen_get_buf(json, &text, &size);
    char *line = g_strndup((const char *)text, size);
    yajl_gen_free(json);
    return line;
}
