#include "decoder/events/json.h"

#include "decoder/events/field.h"
#include "decoder/events/scalars.h"

#include <stdio.h>
#include <yajl/yajl_gen.h>

static bool needs_no_escape(struct span text)
{
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.at[i];
        if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\')
            return false;
    }
    return true;
}

/* Returns the size of the longest prefix that is UTF-8. Unlike GLib, JSON allows NUL. */
static size_t utf8_prefix_size(struct span text)
{
    const char *start = (const char *)text.at;
    const char *end = start + text.size;
    const char *at = start;
    while (at < end && !g_utf8_validate_len(at, (gsize)(end - at), &at) && *at == '\0')
        at++;
    return (size_t)(at - start);
}

/* JSON allows these as they are, but a terminal obeys them: the other control characters, line
 * separators, and the marks that reorder text. */
static bool steers_terminal(gunichar character)
{
    return (character >= 0x7F && character <= 0x9F) ||
           (character >= 0x2028 && character <= 0x202E) ||
           (character >= 0x2066 && character <= 0x2069);
}

static void append_disarmed(GString *out, struct span json)
{
    size_t copied = 0;
    for (size_t i = 0; i < json.size; i++) {
        const char *at = (const char *)json.at + i;
        bool may_steer = json.at[i] == 0x7F || json.at[i] == 0xC2 || json.at[i] == 0xE2;
        if (may_steer && steers_terminal(g_utf8_get_char(at))) {
            append_span(out, span_skip(span_first(json, i), copied));
            g_string_append_printf(out, "\\u%04X", g_utf8_get_char(at));
            copied = i + (size_t)(g_utf8_next_char(at) - at);
        }
    }
    append_span(out, span_skip(json, copied));
}

static void append_utf8_string(GString *out, struct span text)
{
    static yajl_gen generator; /* kept, so that escaping does not allocate */
    if (!generator)
        generator = yajl_gen_alloc(NULL);
    struct span escaped = { 0 };
    yajl_gen_string(generator, text.at, text.size);
    yajl_gen_get_buf(generator, &escaped.at, &escaped.size);
    append_disarmed(out, escaped);
    yajl_gen_clear(generator);
    yajl_gen_reset(generator, NULL);
}

static void append_plain_string(GString *out, struct span text)
{
    g_string_append_c(out, '"');
    append_span(out, text);
    g_string_append_c(out, '"');
}

static void append_repaired_string(GString *out, struct span text)
{
    g_autoptr(GString) repaired = g_string_new(NULL);
    while (text.size) {
        size_t valid = utf8_prefix_size(text);
        append_span(repaired, span_first(text, valid));
        if (valid < text.size)
            g_string_append_printf(repaired, "\\x%02x", text.at[valid]);
        text = span_skip(text, valid + 1);
    }
    append_utf8_string(out, (struct span){ (const uint8_t *)repaired->str, repaired->len });
}

/* Appends `text` as a JSON string if it is UTF-8, and returns whether it was. */
static bool try_append_string(GString *out, struct span text)
{
    if (needs_no_escape(text))
        append_plain_string(out, text);
    else if (utf8_prefix_size(text) == text.size)
        append_utf8_string(out, text);
    else
        return false;
    return true;
}

void json_append_string(GString *out, struct span text)
{
    if (!try_append_string(out, text))
        append_repaired_string(out, text);
}

/* Starts a member or an element, with a comma unless it is the first. */
static void separate(GString *out)
{
    char last = out->str[out->len - 1];
    if (last != '{' && last != '[')
        g_string_append_c(out, ',');
}

static void append_key(GString *out, const char *name)
{
    separate(out);
    append_plain_string(out, span_of_text(name));
    g_string_append_c(out, ':');
}

static void append_integer(GString *out, const char *format, long long number)
{
    char text[32];
    snprintf(text, sizeof text, format, number);
    g_string_append(out, text);
}

static void append_hex_object(GString *out, const char *mark, struct span bytes)
{
    g_string_append_c(out, '{');
    append_key(out, mark);
    g_string_append_c(out, '"');
    append_hex(out, bytes);
    g_string_append(out, "\"}");
}

static void append_text(GString *out, struct span text)
{
    if (!try_append_string(out, text))
        append_hex_object(out, "hex", text);
}

void json_append_value(GString *out, struct value value)
{
    if (value.kind == VALUE_NULL)
        g_string_append(out, "null");
    else if (value.kind == VALUE_BINARY)
        append_hex_object(out, "binary", value.bytes);
    else
        append_text(out, value.bytes);
}

/* A column that was never described goes by its position. */
static void append_column_name(GString *out, const struct wal_event *event, size_t column)
{
    separate(out);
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
        separate(out);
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
        separate(out);
        if (relation) {
            g_string_append_c(out, '{');
            if (relation->schema.at) {
                append_key(out, "schema");
                json_append_string(out, relation->schema);
            }
            append_key(out, "table");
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
        append_text(out, field_text(field, event));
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
    append_plain_string(out, span_of_text(event_type_name(event->type)));
    for (const struct field *const *field = fields_printed(event->type); *field; field++) {
        if (field_is_printed(*field, event)) {
            append_key(out, (*field)->name);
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
