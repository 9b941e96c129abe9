#include "decoder/events/json_writer.h"

#include "decoder/events/scalars.h"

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
    return (character >= 0x7F && character <= 0x9F) || character == 0x061C || character == 0x200E ||
           character == 0x200F || (character >= 0x2028 && character <= 0x202E) ||
           (character >= 0x2066 && character <= 0x2069);
}

static void append_disarmed(GString *out, struct span json)
{
    size_t copied = 0;
    for (size_t i = 0; i < json.size; i++) {
        const char *at = (const char *)json.at + i;
        bool may_steer =
            json.at[i] == 0x7F || json.at[i] == 0xC2 || json.at[i] == 0xD8 || json.at[i] == 0xE2;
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
    append_utf8_string(out, span_of_string(repaired));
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

void json_append_bytes(GString *out, struct span text)
{
    if (!try_append_string(out, text))
        json_append_hex(out, "hex", text);
}

void json_append_hex(GString *out, const char *mark, struct span bytes)
{
    json_put_key(g_string_append_c(out, '{'), mark);
    append_hex(g_string_append_c(out, '"'), bytes);
    g_string_append(out, "\"}");
}

GString *json_next(GString *out)
{
    char last = out->str[out->len - 1];
    return last == '{' || last == '[' ? out : g_string_append_c(out, ',');
}

GString *json_put_key(GString *out, const char *name)
{
    json_append_string(json_next(out), span_of_text(name));
    return g_string_append_c(out, ':');
}

void json_put_text(GString *out, const char *name, const char *text)
{
    if (text)
        json_append_string(json_put_key(out, name), span_of_text(text));
}

void json_put_count(GString *out, const char *name, uint64_t count)
{
    append_decimal(json_put_key(out, name), count, 1);
}

void json_put_boolean(GString *out, const char *name, bool value)
{
    g_string_append(json_put_key(out, name), value ? "true" : "false");
}

void json_put_time(GString *out, const char *name, int64_t unix_us)
{
    timestamp_append(g_string_append_c(json_put_key(out, name), '"'), timestamp_from_unix(unix_us));
    g_string_append_c(out, '"');
}
