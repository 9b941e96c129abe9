#include "decoder/events/json.h"
#include "decoder/events/scalars.h"
#include "tests/support/messages.h"
#include "tests/support/suite.h"

#include <yajl/yajl_parse.h>

static const struct {
    const char *hex;
    const char *as_value;
    const char *as_name;
} texts[] = {
    { "", "\"\"", "\"\"" },
    { "61 22 5c 2f", "\"a\\\"\\\\/\"", NULL },
    { "0a 09 01 00 7f", "\"\\n\\t\\u0001\\u0000\\u007F\"", NULL },
    { "d89c e2808e e2808f", "\"\\u061C\\u200E\\u200F\"", NULL },
    { "c29b c2a0 e280ae e282ac", "\"\\u009B\xc2\xa0\\u202E€\"", NULL },
    { "c3bc f09f9982", "\"ü🙂\"", NULL },
    { "61 ff 62", "{\"hex\":\"61ff62\"}", "\"a\\\\xffb\"" },
    { "c3", "{\"hex\":\"c3\"}", "\"\\\\xc3\"" },
    { "c080", "{\"hex\":\"c080\"}", "\"\\\\xc0\\\\x80\"" },
    { "eda080", "{\"hex\":\"eda080\"}", "\"\\\\xed\\\\xa0\\\\x80\"" },
};

TEST_EACH(text_is_escaped_or_marked, texts)
{
    g_autoptr(GByteArray) bytes = bytes_from_hex(texts[_i].hex);
    const struct wal_event raw = { .type = EVENT_RAW, .content = span_of_array(bytes) };
    g_autofree char *expected =
        g_strdup_printf("{\"type\":\"raw\",\"lsn\":\"0/0\",\"data\":%s}", texts[_i].as_value);
    ck_assert_str_eq(json_of(&raw), expected);

    g_autoptr(GString) name = g_string_new(NULL);
    json_append_string(name, span_of_array(bytes));
    ck_assert_str_eq(name->str, texts[_i].as_name ? texts[_i].as_name : texts[_i].as_value);
}

static int keep_string(void *last, const unsigned char *text, size_t size)
{
    put_span(g_byte_array_set_size(last, 0), (struct span){ text, size });
    return true;
}

TEST_ROUNDS(any_bytes_give_valid_json_and_none_is_lost, 4)
{
    static const char *const pieces[] = {
        "a", "eight ab", "\"", "\\", "\n", "\x1f", "é", "🙂", ""
    };
    g_autoptr(GRand) random = seeded_random(_i);
    for (int i = 0; i < 1000; i++) {
        g_autoptr(GByteArray) bytes = bytes_from_hex("");
        for (int left = g_rand_int_range(random, 0, 12); left > 0; left--) {
            const char *piece = pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))];
            put_all(bytes, *piece ? "r" : "s", piece);
            if (g_rand_int_range(random, 0, 20) == 0)
                put_u8(bytes, (uint8_t)g_rand_int(random));
        }
        const char *json =
            json_of(&(struct wal_event){ .type = EVENT_RAW, .content = span_of_array(bytes) });
        g_autoptr(GByteArray) last = bytes_from_hex("");
        yajl_handle parser =
            yajl_alloc(&(yajl_callbacks){ .yajl_string = keep_string }, NULL, last);
        require(g_utf8_validate(json, -1, NULL) &&
                    yajl_parse(parser, (const uint8_t *)json, strlen(json)) == yajl_status_ok &&
                    yajl_complete_parse(parser) == yajl_status_ok,
                "%s", json);
        yajl_free(parser);
        g_autofree char *text = span_dup(span_of_array(last));
        g_autoptr(GByteArray) back =
            g_str_has_suffix(json, "}}") ? bytes_from_hex(text) : g_byte_array_ref(last);
        require(span_equal(span_of_array(back), span_of_array(bytes)), "%s", json);
    }
}

static const struct {
    int64_t timestamp;
    const char *text;
} times[] = {
    { 0, "2000-01-01T00:00:00.000000Z" },
    { -1, "1999-12-31T23:59:59.999999Z" },
    { 762525296789012, "2024-02-29T12:34:56.789012Z" },
};

TEST_EACH(times_are_written_and_read, times)
{
    g_autoptr(GString) text = g_string_new(NULL);
    timestamp_append(text, times[_i].timestamp);
    ck_assert_str_eq(text->str, times[_i].text);
    int64_t timestamp = 1;
    ck_assert(timestamp_parse(text->str, &timestamp));
    ck_assert_int_eq(timestamp, times[_i].timestamp);
}

TEST(positions_are_written_and_read)
{
    uint64_t lsn = 0;
    ck_assert_str_eq(lsn_text(0).text, "0/0");
    ck_assert_str_eq(lsn_text(UINT64_MAX).text, "FFFFFFFF/FFFFFFFF");
    ck_assert(lsn_parse("16/00b374d848", &lsn));
    ck_assert_str_eq(lsn_text(lsn).text, "16/B374D848");
    static const char *const malformed[] = { "", "1", "1/", "/1", "1/1 ", "1/100000000", "g/1" };
    for (size_t i = 0; i < G_N_ELEMENTS(malformed); i++)
        ck_assert_msg(!lsn_parse(malformed[i], &lsn), "%s", malformed[i]);
}
