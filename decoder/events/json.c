#include "decoder/events/json.h"

#include "decoder/events/field.h"
#include "decoder/events/scalars.h"

#include <stdio.h>

static void append_integer(GString *out, const char *format, long long number)
{
    char text[32];
    snprintf(text, sizeof text, format, number);
    g_string_append(out, text);
}

void json_append_value(GString *out, struct value value)
{
    if (value.kind == VALUE_NULL)
        g_string_append(out, "null");
    else if (value.kind == VALUE_BINARY)
        json_append_hex(out, "binary", value.bytes);
    else
        json_append_bytes(out, value.bytes);
}

/* A column that was never described goes by its position. */
static void append_column_name(GString *out, const struct wal_event *event, size_t column)
{
    json_next(out);
    if (event->relation && column < event->relation->column_count)
        json_append_string(out, event->relation->columns[column].name);
    else
        append_integer(out, "\"%lld\"", (long long)column + 1);
}

static void append_row(GString *out, const struct wal_event *event, const struct row *row)
{
    g_string_append_c(out, '{');
    for (size_t i = 0; i < row->count; i++) {
        const struct value *value = event_row_value(event, row, i);
        if (!value || value->kind == VALUE_UNCHANGED)
            continue;
        append_column_name(out, event, i);
        json_append_value(g_string_append_c(out, ':'), *value);
    }
    g_string_append_c(out, '}');
}

static void append_unchanged(GString *out, const struct wal_event *event)
{
    g_string_append_c(out, '[');
    for (size_t i = 0; i < event->new.count; i++) {
        if (event->new.values[i].kind == VALUE_UNCHANGED)
            append_column_name(out, event, i);
    }
    g_string_append_c(out, ']');
}

static void append_columns(GString *out, const struct relation *relation)
{
    g_string_append_c(out, '[');
    for (size_t i = 0; i < relation->column_count; i++) {
        const struct column *column = &relation->columns[i];
        json_next(out);
        g_string_append(out, "{\"name\":");
        json_append_string(out, column->name);
        append_integer(out, ",\"type_oid\":%lld", column->type_oid);
        append_integer(out, ",\"typmod\":%lld", column->type_modifier);
        g_string_append(out, column->is_key ? ",\"key\":true}" : ",\"key\":false}");
    }
    g_string_append_c(out, ']');
}

static void append_tables(GString *out, const struct wal_event *event)
{
    g_string_append_c(out, '[');
    for (size_t i = 0; i < event->table_count; i++) {
        const struct relation *relation = event->tables[i].relation;
        json_next(out);
        if (relation) {
            g_string_append_c(out, '{');
            if (relation->schema.at) {
                json_put_key(out, "schema");
                json_append_string(out, relation->schema);
            }
            json_put_key(out, "table");
            json_append_string(out, relation->table);
        } else {
            append_integer(out, "{\"oid\":%lld", event->tables[i].oid);
        }
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, ']');
}

static void append_field(GString *out, const struct field *field, const struct wal_event *event)
{
    switch (field->kind) {
    case FIELD_LSN:
    case FIELD_TIME:
    case FIELD_IDENTITY:
        g_string_append_c(out, '"');
        field_append(out, field, event);
        g_string_append_c(out, '"');
        break;
    case FIELD_NUMBER:
    case FIELD_FLAG:
        field_append(out, field, event);
        break;
    case FIELD_TEXT:
        json_append_bytes(out, field_text(field, event));
        break;
    case FIELD_ROW:
        append_row(out, event, field_row(field, event));
        break;
    case FIELD_UNCHANGED:
        append_unchanged(out, event);
        break;
    case FIELD_COLUMNS:
        append_columns(out, event->relation);
        break;
    case FIELD_TABLES:
        append_tables(out, event);
        break;
    }
}

void json_append_event_members(GString *out, const struct wal_event *event)
{
    g_string_append(out, "\"type\":");
    json_append_string(out, span_of_text(event_type_name(event->type)));
    for (const struct field *const *field = fields_printed(event->type); *field; field++) {
        if (field_is_printed(*field, event)) {
            json_put_key(out, (*field)->name);
            append_field(out, *field, event);
        }
    }
}

void json_append_event(GString *out, const struct wal_event *event)
{
    g_string_append_c(out, '{');
    json_append_event_members(out, event);
    g_string_append_c(out, '}');
}
