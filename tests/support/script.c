#include "tests/support/script.h"

#include <stdlib.h>

/* The two tables have the same low bits, as they would if a cache were to confuse them. */
enum { OID_T = 100, OID_U = 356, OID_TYPE = 300, OID_TEXT = 25, PAYLOAD_START = 5 + 25 };

void script_put_frame(GByteArray *out, uint8_t type, struct span body)
{
    if (type)
        put_u8(out, type);
    put_u32(out, (uint32_t)body.size + 4);
    put_span(out, body);
}

static void put_text(GByteArray *out, const char *text)
{
    put_string(out, span_of_text(text));
}

static void put_positions(GByteArray *out, int count, uint64_t lsn)
{
    for (int i = 0; i < count; i++)
        put_u64(out, lsn);
}

static GByteArray *start_data(char tag, uint64_t lsn)
{
    GByteArray *body = g_byte_array_new();
    put_u8(body, 'w');
    put_positions(body, 2, lsn);
    put_u64(body, 0);
    put_u8(body, (uint8_t)tag);
    return body;
}

static void put_value(GByteArray *out, struct span value)
{
    put_u8(out, 't');
    put_u32(out, (uint32_t)value.size);
    put_span(out, value);
}

static void put_row(GByteArray *body, char tag, uint32_t oid, unsigned id, struct span value)
{
    g_autofree char *digits = g_strdup_printf("%u", id);
    put_u32(body, oid);
    put_u8(body, tag == 'D' ? 'K' : 'N');
    put_u16(body, 2);
    put_value(body, span_of_text(digits));
    if (tag == 'D')
        put_u8(body, 'n');
    else
        put_value(body, value);
}

void script_put_insert(GByteArray *out, unsigned id, struct span value)
{
    g_autoptr(GByteArray) body = start_data('I', id);
    put_row(body, 'I', OID_T, id, value);
    script_put_frame(out, 'd', span_of_array(body));
}

static void put_description(GByteArray *body, uint32_t oid, const char *name)
{
    put_u32(body, oid);
    put_text(body, "public");
    put_text(body, name);
    if (oid == OID_TYPE)
        return;
    put_u8(body, 'd');
    put_u16(body, 2);
    for (int is_key = 1; is_key >= 0; is_key--) {
        put_u8(body, (uint8_t)is_key);
        put_text(body, is_key ? "id" : "v");
        put_u32(body, OID_TEXT);
        put_u32(body, UINT32_MAX);
    }
}

static GByteArray *data_body(char tag, bool in_u, unsigned number)
{
    GByteArray *body = start_data(tag, number);
    if (strchr("IUD", tag))
        put_row(body, tag, in_u ? OID_U : OID_T, number, span_of_text("text"));
    if (tag == 'R')
        put_description(body, in_u ? OID_U : OID_T, in_u ? "u" : "t");
    if (tag == 'Y')
        put_description(body, OID_TYPE, "mood");
    if (strchr("CP", tag))
        put_u8(body, 0);
    if (strchr("BCbP", tag))
        put_positions(body, tag == 'B' ? 2 : 3, number);
    if (strchr("BbPS", tag))
        put_u32(body, number);
    if (strchr("bP", tag))
        put_text(body, "gid");
    if (tag == 'S')
        put_u8(body, 1);
    return body;
}

static GByteArray *feedback_body(char tag, unsigned position, bool wants_reply)
{
    GByteArray *body = g_byte_array_new();
    put_u8(body, tag == 'k' ? 'k' : 'r');
    put_positions(body, tag == 'k' ? 1 : 3, position);
    put_u64(body, 0);
    put_u8(body, wants_reply);
    return body;
}

static void put_word(GByteArray *out, const char *word)
{
    if (strchr("NZ", word[0])) {
        script_put_frame(out, (uint8_t)word[0], span_of_text("I"));
        return;
    }
    unsigned number = (unsigned)strtoul(word + strcspn(word, "0123456789"), NULL, 10);
    g_autoptr(GByteArray) body = strchr("ka", word[0])
                                     ? feedback_body(word[0], number, strchr(word, '!') != NULL)
                                     : data_body(word[0], word[1] == 'u', number);
    script_put_frame(out, 'd', span_of_array(body));
}

GByteArray *script_bytes(const char *script)
{
    GByteArray *out = g_byte_array_new();
    g_auto(GStrv) words = g_strsplit(script, " ", -1);
    for (char **word = words; *word; word++)
        put_word(out, *word);
    return out;
}

static void append_number(GString *out, const uint8_t *at)
{
    if (load_u32(at))
        g_string_append_printf(out, "%u", load_u32(at));
}

static void append_data_word(GString *out, const uint8_t *frame)
{
    const uint8_t *payload = frame + PAYLOAD_START;
    g_string_append_c(out, (char)payload[0]);
    if (strchr("IUDR", payload[0]) && load_u32(payload + 1) == OID_U)
        g_string_append_c(out, 'u');
    if (strchr("IUD", payload[0]))
        append_span(out, (struct span){ payload + 13, load_u32(payload + 9) });
    else
        append_number(out, frame + 10);
}

void script_append_word(GString *out, struct span frame)
{
    if (frame.at[0] == 'E') {
        const char *field = (const char *)frame.at + 5;
        while (*field != 'C')
            field += strlen(field) + 1;
        g_string_append_printf(out, "!%s", field + 1);
    } else if (frame.at[0] != 'd') {
        g_string_append_c(out, (char)frame.at[0]);
    } else if (frame.at[5] == 'w') {
        append_data_word(out, frame.at);
    } else {
        g_string_append_c(out, frame.at[5] == 'k' ? 'k' : 'a');
        append_number(out, frame.at + (frame.at[5] == 'k' ? 10 : 18));
        g_string_append(out, frame.at[frame.size - 1] ? "!" : "");
    }
}

void script_put_startup(GByteArray *out, const char *replication)
{
    const char *parameters[] = { "user", "ann",         "database", "shop", "application_name",
                                 "cdc",  "replication", replication };
    g_autoptr(GByteArray) body = g_byte_array_new();
    put_u32(body, 3 << 16);
    for (size_t i = 0; i < G_N_ELEMENTS(parameters) - (replication ? 0 : 2); i++)
        put_text(body, parameters[i]);
    put_u8(body, 0);
    script_put_frame(out, 0, span_of_array(body));
}

void script_put_query(GByteArray *out, const char *text)
{
    script_put_frame(out, 'Q', (struct span){ (const uint8_t *)text, strlen(text) + 1 });
}
