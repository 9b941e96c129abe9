#include "harness/rebuild/types.h"

#define AWKWARD_TEXT                                                                               \
    "'', ' ', 'null', 'NULL', 'unchanged-toast-datum', 'it''s', '\"', E'\\\\', E'\\\\x00', '{,}'," \
    " E'a\\nb\\r\\tc', E'\\x01\\x1b[2J\\x7f', 'ünï 日本 🙂', ''' b[text]:''', '\"}]}', ' "   \
    "new-tuple: '"
#define WORD "left(md5(random()::text), (random() * 32)::int)"
/* It does not compress, so it is stored out of line. */
#define LONG_TEXT "(select string_agg(md5(random()::text), '') from generate_series(1, 100))"
#define SIGNED "(random() - 0.5)"
#define MOMENT "timestamp '2000-01-01' + " SIGNED " * 10 ^ (random() * 6.5) * interval '1 day'"
#define AWKWARD_MOMENTS                                                                            \
    "'infinity', '-infinity', '4713-01-02 00:00 BC', '0001-12-31 23:59:59.999999 BC', "            \
    "'0001-01-01',"                                                                                \
    " '1883-11-18 12:00', '1970-01-01', '1999-12-31 23:59:59.999999', '2024-02-29 10:00:00.12',"   \
    " '2100-07-01', '10000-01-01', '294246-12-30 23:59:59.5'"
#define AWKWARD_JSON                                                                               \
    "'null', '[]', '{\"a\" : [1.10, 1e3,\"\\u00e9\\n\"], \"a\":{}}', '\"it''s\"', ' "              \
    "12345678901234567890.5 '"

const char *const column_types_setup =
    "create type \"mood]: x\" as enum ('so so', 'it''s', 'NULL');"
    "create type pair as (a int, b text);"
    "create domain positive as int check (value > 0)";

const struct column_type column_types[] = {
    { "text", AWKWARD_TEXT,
      .random = "case when random() < 0.2 then " LONG_TEXT " else " WORD " end" },
    { "smallint", "'-32768', '32767', '0'", .random = SIGNED " * 65000" },
    { "integer", "'-2147483648', '2147483647', '-1'", .random = SIGNED " * 4e9" },
    { "bigint", "'-9223372036854775808', '9223372036854775807'", .random = SIGNED " * 1e19" },
    { "oid", "'0', '4294967295'", .random = "(random() * 4e9)::bigint" },
    { "real",
      "'NaN', 'Infinity', '-Infinity', '-0', '1e-45', '3.4028235e38', '0.1', '999999', '1e6'",
      .random = SIGNED " * 10 ^ (random() * 60 - 30)" },
    { "double precision",
      "'NaN', 'Infinity', '-Infinity', '-0', '5e-324', '1.7976931348623157e308', '1e23', '1e15', "
      "'0.0001', '0.00001'",
      .random = SIGNED " * 10 ^ (" SIGNED " * 10 ^ (random() * 2.7))" },
    { "numeric",
      "'NaN', 'Infinity', '-Infinity', '0', '0.000', '-0.00001230', '1e40', '9999.99990'",
      .random = "round(" SIGNED
                "::numeric * 10::numeric ^ (random() * 40 - 10)::int, (random() * 24)::int)" },
    { "boolean", "'t', 'f'", .random = "random() < 0.5" },
    { "varchar(40)", AWKWARD_TEXT, .random = WORD },
    { "char(5)", AWKWARD_TEXT, .random = WORD },
    { "name", AWKWARD_TEXT, .random = WORD },
    { "\"char\"", "'', 'a', '''', '\"', ' '", .random = WORD },
    { "bytea", "'', E'\\\\x00', E'\\\\xff5c27'",
      .random = "decode(case when random() < 0.1 then " LONG_TEXT " || " LONG_TEXT
                " else md5(random()::text) end, 'hex')" },
    { "date",
      "'infinity', '-infinity', '4713-01-01 BC', '0001-12-31 BC', '5874897-12-31', '1900-02-28'",
      .random = MOMENT },
    { "time", "'00:00', '24:00', '23:59:59.999999', '12:00:00.5'", .random = MOMENT },
    { "timetz", "'00:00+15:59', '24:00-15:59', '12:00:00.25+05:30', '01:02:03-00:00:07'",
      .random = "(" MOMENT ")::time" },
    { "timestamp", AWKWARD_MOMENTS, .random = MOMENT },
    { "timestamptz", AWKWARD_MOMENTS, .random = MOMENT },
    { "interval",
      "'0', '1 year', '-1 mon +1 day', '1 day -00:00:00.000001', '178000000 years', '100:00:00', "
      "'-1 day'",
      .random = "make_interval(0, (" SIGNED " * 40)::int, 0, (" SIGNED " * 4)::int, 0, 0, " SIGNED
                " * 1e6)" },
    { "interval", "'infinity', '-infinity'", "random() * interval '1 year'", .since = 17 },
    { "uuid", "'00000000-0000-0000-0000-000000000000'", .random = "md5(random()::text)" },
    { "json", AWKWARD_JSON, .random = "json_build_object('k', random())" },
    { "jsonb", AWKWARD_JSON, .random = "jsonb_build_array(" WORD ", random())" },
    { "inet",
      "'0.0.0.0/0', '10.1.2.3/8', '::', '::1', '::ffff:1.2.3.4', '::1.2.3.4', "
      "'1:0:0:2:0:0:0:3/64', "
      "'1:0:2:3:4:5:6:7'",
      .random = "inet '::' + (random() * 2 ^ (random() * 62))::bigint" },
    { "cidr", "'10/8', '1.2.3.4/32', '2001:db8::/32'",
      .random = "inet '0.0.0.0' + (random() * 4e9)::bigint" },
    { "point", "'(0,0)', '(1e300,-0.5)'", .random = "point(random(), random())" },

    { "money", "'0', '-12.34'", "random()::numeric * 1000", .send = "cash_send" },
    { "varbit", "'', '0', '101'", "(random() * 1e9)::int::bit(31)", .send = "varbit_send" },
    { "int4range", "'empty', '(,)', '[1,5)'", "int4range(0, (random() * 99)::int)",
      .send = "range_send" },
    { "\"mood]: x\"", "'it''s', 'NULL'", "'so so'", .send = "enum_send" },
    { "pair", "'(,)', '(1,\"a \"\"b\"\"\")'", "row(1, " WORD ")", .send = "record_send" },
    { "positive", "'1'", "1 + random() * 99", .send = "int4send" },
};

const unsigned column_type_count = G_N_ELEMENTS(column_types);
