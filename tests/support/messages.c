#include "tests/support/messages.h"

#include "decoder/events/json.h"

static void pack_text(GByteArray *out, char kind, const char *text)
{
    if (kind == 't')
        put_u32(out, (uint32_t)strlen(text));
    put_span(out, span_of_text(text));
    if (kind == 's')
        put_u8(out, 0);
}

void put_all(GByteArray *out, const char *layout, ...)
{
    va_list values;
    va_start(values, layout);
    for (; *layout; layout++) {
        if (*layout == '1')
            put_u8(out, (uint8_t)va_arg(values, unsigned));
        else if (*layout == '2')
            put_u16(out, (uint16_t)va_arg(values, unsigned));
        else if (*layout == '4')
            put_u32(out, va_arg(values, unsigned));
        else if (*layout == '8')
            put_u64(out, va_arg(values, uint64_t));
        else
            pack_text(out, *layout, va_arg(values, const char *));
    }
    va_end(values);
}

GByteArray *bytes_from_hex(const char *hex)
{
    GByteArray *bytes = g_byte_array_sized_new(1);
    for (; *hex; hex += *hex == ' ' ? 1 : 2) {
        if (*hex != ' ')
            put_u8(bytes,
                   (uint8_t)(g_ascii_xdigit_value(hex[0]) * 16 + g_ascii_xdigit_value(hex[1])));
    }
    return bytes;
}

GByteArray *xlog_data(uint64_t lsn, struct span payload)
{
    GByteArray *body = g_byte_array_new();
    put_all(body, "1888", 'w', lsn, lsn, (uint64_t)0);
    put_span(body, payload);
    return body;
}

void pack_frame(GByteArray *out, uint8_t type, struct span body)
{
    if (type)
        put_u8(out, type);
    put_u32(out, (uint32_t)body.size + 4);
    put_span(out, body);
}

const char *json_of(const struct wal_event *event)
{
    static GString *json;
    json = json ? g_string_truncate(json, 0) : g_string_new(NULL);
    json_append_event(json, event);
    return json->str;
}
