/* The server itself is the judge of values in tests/e2e/decode. These are the edges that it cannot
 * be made to send, and those worth knowing about quickly. */
#include "tests/support/messages.h"
#include "tests/support/suite.h"

static const struct {
    uint32_t type;
    const char *hex;
    const char *text; /* NULL if the value has to stay binary */
} values[] = {
    { 20, "8000000000000000", "-9223372036854775808" },
    { 23, "000001", NULL },
    { 23, "0000000001", NULL },
    { 16, "02", NULL },
    { 18, "ff", NULL },
    { 701, "44b52d02c7e14af6", "9.999999999999999e+22" },
    { 701, "0000000000000001", "5e-324" },
    { 701, "8000000000000000", "-0" },
    { 701, "3f1a36e2eb1c432d", "0.0001" },
    { 700, "49742400", "1e+06" },
    { 1700, "0001 fffe 4000 0009 000c", "-0.000000120" },
    { 1700, "0001 0002 0000 0000 0001", "100000000" },
    { 1700, "0001 0000 0000 0000 2710", NULL },
    { 1700, "0000 0000 1000 0000", NULL },
    { 1082, "fff49d7b", "0044-03-15 BC" },
    { 1082, "7ffffffe", NULL },
    { 1083, "000000141dd76000", "24:00:00" },
    { 1083, "000000141dd76001", NULL },
    { 1266, "0000000000000001 80000000", NULL },
    { 1184, "8000000000000000", "-infinity" },
    { 1184, "7ffffffffffffffe", NULL },
    { 1186, "8000000000000000 00000001 fffffff3",
      "-1 years -1 mons +1 day -2562047788:00:54.775808" },
    { 1186, "7fffffffffffffff 7fffffff 7fffffff", "infinity" },
    { 869, "02 21 00 04 7f000001", NULL },
    { 3802, "02 7b7d", NULL },
    { 1009, "00000001 00000001 00000019 00000003 00000000 ffffffff 00000004 6e756c6c 00000001 5c",
      "[0:2]={NULL,\"null\",\"\\\\\"}" },
    { 1007, "00000001 00000000 00000019 00000000 00000001", NULL },
    { 1007, "00000002 00000000 00000017 7fffffff 00000001 7fffffff 00000001", NULL },
    { 1007, "00000007 00000000 00000017", NULL },
    { 790, "0000000000000001", NULL },
    { 16384, "61", NULL },
};

static char *convert(const char *zone, uint32_t type, struct span bytes)
{
    g_autoptr(Stream) stream = stream_new(NULL);
    context_set_zone(&stream->context, zone);
    context_start_event(&stream->context, bytes.size);
    struct value value = context_value_of_binary(&stream->context, type, bytes);
    require(value.kind == VALUE_TEXT || span_equal(value.bytes, bytes), "the bytes changed");
    return value.kind == VALUE_TEXT ? span_dup(value.bytes) : NULL;
}

TEST_EACH(binary_values_become_text_or_stay_as_they_are, values)
{
    g_autoptr(GByteArray) bytes = bytes_from_hex(values[_i].hex);
    g_autofree char *text = convert(NULL, values[_i].type, span_of_array(bytes));
    ck_assert_pstr_eq(text, values[_i].text);

    g_autoptr(GRand) random = seeded_random(_i);
    for (int i = 0; i < 100; i++) {
        bytes->data[g_rand_int_range(random, 0, (int)bytes->len)] = (uint8_t)g_rand_int(random);
        g_free(convert(NULL, values[_i].type, span_of_array(bytes)));
    }
}

static const struct {
    const char *zone;
    const char *text;
} zones[] = {
    { "Asia/Kolkata", "2000-01-01 05:30:00+05:30" },
    { "<-03>+03", "1999-12-31 21:00:00-03" },
    { "Nowhere/Else", "2000-01-01 00:00:00+00" },
    { "../zoneinfo/Asia/Kolkata", "2000-01-01 00:00:00+00" },
    { "/usr/share/zoneinfo/Asia/Kolkata", "2000-01-01 00:00:00+00" },
};

TEST_EACH(timestamps_follow_the_connections_zone, zones)
{
    g_autofree char *text =
        convert(zones[_i].zone, TYPE_TIMESTAMPTZ, (struct span){ (uint8_t[8]){ 0 }, 8 });
    ck_assert_str_eq(text, zones[_i].text);
}

TEST(a_small_message_cannot_ask_for_endless_text)
{
    enum { COUNT = 5000 };
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    put_all(bytes, "44444", 1, 0, 1700, COUNT, 1);
    for (int i = 0; i < COUNT; i++)
        put_all(bytes, "422222", 10, 1, 32767, 0, 0, 1);
    ck_assert_ptr_null(convert(NULL, 1231, span_of_array(bytes)));
}
