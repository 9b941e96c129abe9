#include "decoder/events/scalars.h"
#include "decoder/values/types.h"

#include <arpa/inet.h>

static void convert_bool(struct conversion *conversion)
{
    uint8_t byte = cursor_u8(&conversion->input);
    if (conversion_needs(conversion, byte <= 1))
        g_string_append_c(conversion->out, byte ? 't' : 'f');
}

static void convert_int2(struct conversion *conversion)
{
    append_signed(conversion->out, (int16_t)cursor_u16(&conversion->input));
}

static void convert_int4(struct conversion *conversion)
{
    append_signed(conversion->out, (int32_t)cursor_u32(&conversion->input));
}

static void convert_int8(struct conversion *conversion)
{
    append_signed(conversion->out, (int64_t)cursor_u64(&conversion->input));
}

static void convert_oid(struct conversion *conversion)
{
    append_signed(conversion->out, cursor_u32(&conversion->input));
}

static void convert_text(struct conversion *conversion)
{
    append_span(conversion->out, cursor_rest(&conversion->input));
}

/* Servers disagree on the text of a "char" that is not ASCII. */
static void convert_char(struct conversion *conversion)
{
    uint8_t byte = cursor_u8(&conversion->input);
    if (conversion_needs(conversion, byte < 0x80) && byte)
        g_string_append_c(conversion->out, (char)byte);
}

static void convert_jsonb(struct conversion *conversion)
{
    if (conversion_needs(conversion, cursor_u8(&conversion->input) == 1))
        convert_text(conversion);
}

static void convert_bytea(struct conversion *conversion)
{
    append_hex(g_string_append(conversion->out, "\\x"), cursor_rest(&conversion->input));
}

static void convert_uuid(struct conversion *conversion)
{
    static const size_t groups[] = { 4, 2, 2, 2, 6 };
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
        append_hex(g_string_append(conversion->out, i ? "-" : ""),
                   cursor_take(&conversion->input, groups[i]));
}

static void convert_inet(struct conversion *conversion)
{
    enum { FAMILY_IPV4 = 2, FAMILY_IPV6 = 3 };
    struct cursor *input = &conversion->input;
    uint8_t family = cursor_u8(input);
    size_t bits = cursor_u8(input);
    bool is_cidr = cursor_u8(input);
    struct span address = cursor_take(input, cursor_u8(input));
    bool is_sound = (family == FAMILY_IPV4 && address.size == 4) ||
                    (family == FAMILY_IPV6 && address.size == 16);
    if (!conversion_needs(conversion, is_sound && bits <= address.size * 8))
        return;
    char text[INET6_ADDRSTRLEN];
    inet_ntop(family == FAMILY_IPV4 ? AF_INET : AF_INET6, address.at, text, sizeof text);
    g_string_append(conversion->out, text);
    if (is_cidr || bits != address.size * 8)
        append_decimal(g_string_append_c(conversion->out, '/'), bits, 1);
}

static void convert_point(struct conversion *conversion)
{
    g_string_append_c(conversion->out, '(');
    convert_float8(conversion);
    g_string_append_c(conversion->out, ',');
    convert_float8(conversion);
    g_string_append_c(conversion->out, ')');
}

static const struct {
    uint32_t oid;
    uint32_t array_oid;
    converter convert;
} types[] = {
    { TYPE_INT4, 1007, convert_int4 },
    { TYPE_TEXT, 1009, convert_text },
    { TYPE_INT8, 1016, convert_int8 },
    { TYPE_VARCHAR, 1015, convert_text },
    { TYPE_TIMESTAMPTZ, 1185, convert_timestamptz },
    { TYPE_TIMESTAMP, 1115, convert_timestamp },
    { TYPE_BOOL, 1000, convert_bool },
    { TYPE_NUMERIC, 1231, convert_numeric },
    { TYPE_UUID, 2951, convert_uuid },
    { TYPE_JSONB, 3807, convert_jsonb },
    { TYPE_FLOAT8, 1022, convert_float8 },
    { TYPE_FLOAT4, 1021, convert_float4 },
    { TYPE_INT2, 1005, convert_int2 },
    { TYPE_DATE, 1182, convert_date },
    { TYPE_BYTEA, 1001, convert_bytea },
    { TYPE_BPCHAR, 1014, convert_text },
    { TYPE_JSON, 199, convert_text },
    { TYPE_NAME, 1003, convert_text },
    { TYPE_CHAR, 1002, convert_char },
    { TYPE_OID, 1028, convert_oid },
    { TYPE_TIME, 1183, convert_time },
    { TYPE_TIMETZ, 1270, convert_timetz },
    { TYPE_INTERVAL, 1187, convert_interval },
    { TYPE_INET, 1041, convert_inet },
    { TYPE_CIDR, 651, convert_inet },
    { TYPE_POINT, 1017, convert_point },
};

bool binary_to_text(struct conversion *conversion, uint32_t type_oid)
{
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (type_oid == types[i].oid)
            return convert_whole(conversion, types[i].convert);
        if (type_oid == types[i].array_oid) {
            convert_array(conversion, types[i].oid, types[i].convert);
            return conversion_needs(conversion, conversion->input.rest.size == 0);
        }
    }
    return false;
}
