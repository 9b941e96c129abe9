#include "harness/verify/model/workload/builtin.h"

#define ITEM "insert into wf_items (id) values ('{token}');"
#define ITEMS(count, note)                                                                         \
    "insert into wf_items (id, note)"                                                              \
    " select unnest(string_to_array('{token*" count "}', ',')), " note ";"
#define BLOCK ITEMS("90", "repeat('x', 1000)") /* more than logical_decoding_work_mem */
#define FIRST "\n\\session 1\n"
#define SECOND "\n\\session 2\n"
#define SYNC "\n\\sync\n"
#define TOASTED "(select string_agg(md5(i::text), '') from generate_series(1, 320) i)"
#define LOG_TABLE                                                                                  \
    "create table if not exists wf_log (note text, detail text);"                                  \
    "alter table wf_log replica identity full, alter detail set storage external;"
#define VALUES_TABLE                                                                               \
    "create table if not exists wf_values (id text primary key, words text, empty text,"           \
    " absent text, big bigint, exact numeric, ratio float8, moment timestamptz, flag boolean,"     \
    " raw bytea, doc jsonb, tags text[]);"
#define AWKWARD_ROW(id)                                                                            \
    "insert into wf_values values ('" id "', E'it''s \"quoted\", \\\\ \\t\\n 100% \\u00e9\\u4e16"  \
    "\\U0001F418', '', null, 9223372036854775807, 12345678901234567890.123456789012345678901,"     \
    " 0.1, '2024-02-29 23:59:59.999999+00', false, '\\x00ff0a', '{\"a\": [1, null, \"b\"]}',"      \
    " array['a,b', null, 'NULL', '']);"
#define NON_FINITE_ROWS(first, second)                                                             \
    "insert into wf_values (id, exact, ratio, moment) values"                                      \
    " ('" first "', 'NaN', 'Infinity', 'infinity'), ('" second "', 0, 'NaN', '-infinity');"
#define TIMES_TABLE                                                                                \
    "create table if not exists wf_times (id text primary key, day date, plain timestamp, zoned "  \
    "timestamptz, hour timetz, span interval, ratio float8, raw bytea);"
#define ALTER_DATABASE(action)                                                                     \
    "do $$ begin execute format('alter database %I " action "', current_database()); end $$;"
#define ZONES_TABLES                                                                               \
    "create table wf_zones (region text, id text, note text, primary key (region, id)) partition " \
    "by list (region);"                                                                            \
    "create table wf_zones_east partition of wf_zones for values in ('east');"
#define WEST_TABLE "create table wf_zones_west partition of wf_zones for values in ('west');"
#define SHAPES_TABLE(more) "create table if not exists wf_shapes (id text primary key, " more ");"
#define FORMS_TABLE "create table wf_forms (id text primary key, middle text, note text);"
/* Every hundredth row has a token, by which a slow consumer shows that it is getting on. */
#define BULK(first, count)                                                                         \
    "insert into wf_items (id, note) select case when i % 100 = 0 then tokens[i / 100 % 50 + 1]"   \
    " else 'bulk ' || i end, repeat('x', 3000) from string_to_array('{token*50}', ',') tokens,"    \
    " generate_series(" first ", " first " + " count " - 1) i;"

const char builtin_tables[] =
    "create table wf_items (id text primary key, note text, amount integer);"
    "create table wf_lines (batch text, id text, note text, primary key (batch, id));"
    "create table " UNPUBLISHED_TABLE " (id integer primary key);";

const char builtin_sentinel[] = ITEM;

const char builtin_existing_rows[] =
    "insert into wf_lines values ('old', '{token}'), ('old', '{token}');"
    "insert into wf_items (id, amount) values ('counter', 0);"
    "insert into wf_items (id) select 'spare ' || i from generate_series(1, 20) i;";

const char builtin_handover[] =
    "with counted as (update wf_items set amount = amount + 1 where id = 'counter'),"
    " added as (insert into wf_items (id) values ('spare ' || gen_random_uuid())),"
    " removed as (delete from wf_items"
    "             where id = (select min(id) from wf_items where id like 'spare%')) " ITEM;

const char builtin_settings_reset[] =
    ALTER_DATABASE("reset datestyle") ALTER_DATABASE("reset intervalstyle")
        ALTER_DATABASE("reset timezone") ALTER_DATABASE("reset bytea_output")
            ALTER_DATABASE("reset extra_float_digits") ALTER_DATABASE("reset wal_sender_timeout");

const char builtin_long_timeout[] = ALTER_DATABASE("set wal_sender_timeout = \"1h\"");

const struct value_form value_forms[] = {
    { "9007199254740993", "9007199254740992" },
    { "9007199254740993", "9.007199254740992" },
    { "-9223372036854775808", "-9223372036854776000" },
    { "-9223372036854775808", "-9.223372036854776" },
    { "98765432109876543211", "98765432109876540000" },
    { "98765432109876543211", "9.876543210987654" },
    { "12:34:56.789123", "12:34:56.789Z" },
    { "12:34:56.789123", "12:34:56.789000" },
    { "0.7182818284590452", "0.718281828459045" },
    { "2031-02-03", "03/02/2031" },
    { 0 },
};

const struct part_source builtin_parts[] = {
    { WARM_UP_PART, .script = ITEM },
    { "rows",
      "begin;" ITEM ITEM "insert into wf_lines values ('a', '{token}', 'a line'); commit;" ITEM,
      .traits = PART_TYPICAL },
    { "copy", "copy wf_items (id) from stdin;\n{token}\n{token}\n{token}\n\\.\n",
      .traits = PART_SHARES_LSN },
    { "interleaved", "begin;" ITEM SECOND ITEM FIRST ITEM "commit;", .traits = PART_INTERLEAVED },
    { "adjacent", "begin;" ITEM SECOND "begin;" ITEM FIRST "commit;" SECOND "commit;",
      .traits = PART_ADJACENT },
    { "rollback", .script = "begin;" ITEM "rollback; begin;" ITEM "savepoint s;" ITEM
                            "rollback to s;" ITEM "commit;" },
    { "update",
      "begin; update wf_items set note = '{token}' where id = 'plain';"
      "update wf_items set note = '{token}', amount = null where id = 'emptied'; commit;",
      .before = "insert into wf_items values ('plain', 'old', 1), ('emptied', 'old', 1);" },
    { "update-twice",
      "begin; update wf_items set note = '{token-overwritten}', amount = 2 where id = 'busy';" ITEM
      "commit;"
      "update wf_items set note = '{token}', amount = 3 where id = 'busy';",
      "insert into wf_items values ('busy', 'old', 1);", .traits = PART_ONE_KEY },
    { "delete",
      "begin; delete from wf_items where note = 'doomed';"
      "delete from wf_lines where note = 'doomed'; commit;",
      .before =
          "insert into wf_items values ('{token}', 'doomed', 1);"
          "insert into wf_lines values ('b', 'sibling', 'stays'), ('b', '{token}', 'doomed');" },
    { "key-change", "update wf_items set id = '{token}' where id = 'renamed';",
      .before = "insert into wf_items values ('renamed', 'old', 1);" },
    { "toast",
      "begin; insert into wf_documents values ('fresh', 'new', " TOASTED ");"
      "update wf_documents set note = '{token}' where id = 'fresh'; commit;"
      "update wf_documents set note = '{token}' where id = 'stored';",
      "insert into wf_documents values ('stored', 'old', " TOASTED ");",
      .tables = "create table wf_documents (id text primary key, note text, body text);"
                "alter table wf_documents alter body set storage external;" },
    { "keyless",
      "begin; insert into wf_log values ('{token}', 'one'), ('{token}', null), ('{token}', '');"
      "commit; begin; delete from wf_log where note = 'blank';"
      "update wf_log set note = '{token}' where note = 'wordy'; commit;",
      "insert into wf_log values ('blank', null), ('wordy', " TOASTED ");", LOG_TABLE,
      .traits = PART_COUNTS_EFFECTS },
    { "keyless-equal",
      "begin; insert into wf_log values ('pair', 'new'), ('pair', 'new'), ('{token}', 'last');"
      "delete from wf_log where ctid = (select min(ctid) from wf_log where note = 'twin'); commit;",
      "insert into wf_log values ('twin', null), ('twin', null);", LOG_TABLE,
      .traits = PART_EXACTLY_ONCE },
    { "reinsert",
      "begin; delete from wf_items where id = 'reused';"
      "insert into wf_items values ('reused', '{token}', 2), ('passing', 'new', 2);"
      "delete from wf_items where id = 'passing'; commit;",
      .before = "insert into wf_items values ('reused', 'old', 1);" },
    { "truncate",
      "begin; insert into wf_scratch values ('swept'); truncate wf_scratch;"
      "insert into wf_scratch values ('{token}'); commit;",
      "insert into wf_scratch values ('old');", "create table wf_scratch (id text primary key);",
      .needs = EVENTS(TRUNCATE) },
    { "column-added",
      "insert into wf_shapes values ('{token}', 'narrow');"
      "begin; alter table wf_shapes add extra text;"
      "insert into wf_shapes values ('wide', 'wide', '{token}'); commit;",
      NULL, SHAPES_TABLE("note text"), .sink_tables = SHAPES_TABLE("note text, extra text") },
    { "column-dropped",
      "insert into wf_forms values ('wide', 'middle', '{token}');"
      "begin; alter table wf_forms drop middle;"
      "insert into wf_forms values ('narrow', '{token}'); commit;",
      .tables = FORMS_TABLE },
    { "values", AWKWARD_ROW("{token}"), AWKWARD_ROW("older"), .tables = VALUES_TABLE },
    { "values-non-finite", NON_FINITE_ROWS("{token}", "{token}"), NON_FINITE_ROWS("above", "below"),
      VALUES_TABLE, .traits = PART_NEEDS_EXACT_PLUGIN },
    { "values-numbers",
      "insert into wf_numbers values ('{token}', 9007199254740993, '-0', 3.4028235e38, '{\"n\": "
      "98765432109876543211}', '{{1,NULL},{NULL,-2}}'),"
      " ('{token}', -9223372036854775808, 1.7976931348623157e308, 1e-45, '[]', '{}'),"
      " ('{token}', 0, 5e-324, 0.1, 'null', '{NULL}');",
      .tables = "create table wf_numbers (id text primary key, big bigint, wide float8, narrow "
                "float4, doc jsonb, grid bigint[]);" },
    { "values-times",
      "insert into wf_times values ('{token}', '2024-03-31', '2024-03-31 12:34:56.789123', "
      "'2024-03-31 12:34:56.789123+00', '12:34:56.789123+05:45', '1 year -2 mons 3 days "
      "-04:05:06.000007', null, '\\x005c27ff');",
      .tables = TIMES_TABLE },
    { "values-times-far",
      "insert into wf_times (id, day, plain, zoned) values ('{token}', '12345-06-07', '12345-06-07 "
      "08:09:10', '12345-06-07 08:09:10+00'),"
      " ('{token}', '0044-03-15 BC', '0044-03-15 12:00:00 BC', '0044-03-15 12:00:00+00 BC');",
      .tables = TIMES_TABLE },
    { "enum", "insert into wf_moods values ('{token}', 'calm');",
      .tables = "create type wf_mood as enum ('calm', 'cross');"
                "create table wf_moods (id text primary key, mood wf_mood);" },
    { "origin",
      "select pg_replication_origin_create('wf_elsewhere');"
      "select pg_replication_origin_session_setup('wf_elsewhere');" ITEM
      "select pg_replication_origin_session_reset();",
      .traits = PART_NEEDS_OWN_SERVER },
    { "message",
      .script = "select pg_logical_emit_message(false, 'walfault', 'between transactions');"
                "begin; select pg_logical_emit_message(true, 'walfault', 'in a transaction');" ITEM
                "commit;" },
    { "partitions",
      "insert into wf_places values ('north', '{token}'), ('south', '{token}');"
      "update wf_places set region = 'south', note = '{token}' where id = 'moved';",
      "insert into wf_places values ('north', 'moved', 'old');",
      .tables = "create table wf_places (region text, id text, note text, primary key (region, id))"
                " partition by list (region);"
                "create table wf_places_north partition of wf_places for values in ('north');"
                "create table wf_places_south partition of wf_places for values in ('south');" },
    { "unpublished", .script =
                         "insert into " UNPUBLISHED_TABLE " values (1);"
                         "begin; insert into " UNPUBLISHED_TABLE " values (2);" ITEM "commit;" },
    { "empty", ITEM "comment on table " UNPUBLISHED_TABLE " is 'no change';",
      .traits = PART_ENDS_EMPTY },
    { "large", ITEMS("large", "null"), .traits = PART_LARGE },
    { "streamed", "begin;" BLOCK "savepoint s;" BLOCK SYNC "rollback to s;" ITEM "commit;",
      .traits = PART_STREAMED },
    { "streamed-abort", "begin;" BLOCK SYNC SECOND ITEM FIRST "rollback;" SYNC,
      .traits = PART_STREAMED },
    { "streamed-overlap",
      "begin;" BLOCK SECOND "begin;" BLOCK SYNC FIRST "rollback;" SECOND "commit;",
      .traits = PART_STREAMED },
    { "two-phase",
      "begin;" ITEM ITEM "prepare transaction 'wf_kept';" ITEM "commit prepared 'wf_kept';",
      .traits = PART_TWO_PHASE | PART_NEEDS_OWN_SERVER },
    { "two-phase-rollback",
      "begin;" ITEM "prepare transaction 'wf_undone';" SYNC "rollback prepared 'wf_undone';" ITEM,
      .traits = PART_TWO_PHASE | PART_NEEDS_OWN_SERVER },
    { "large-batch", ITEMS("batch", "null"),
      .traits = PART_ON_REQUEST | PART_PAST_BATCH | PART_TAKES_LONG },
    { "second-schema",
      "begin; insert into wf_other.wf_items (id) values ('{token}');" ITEM "commit;",
      .tables = "create schema wf_other; create table wf_other.wf_items (id text primary key, note "
                "text, amount integer);",
      .traits = PART_ON_REQUEST, .advice = ADVICE_SCHEMA },
    { "values-settings",
      "insert into wf_times values ('{token}', '2031-02-03', '2031-02-03 04:05:06', '2031-02-03 "
      "04:05:06+00', null, '-1 day -02:00:00', 0.7182818284590452, '\\x005c27ff');",
      .tables = TIMES_TABLE ALTER_DATABASE("set datestyle = sql, dmy") ALTER_DATABASE(
          "set intervalstyle = sql_standard") ALTER_DATABASE("set timezone = \"Asia/Kolkata\"")
          ALTER_DATABASE("set bytea_output = escape") ALTER_DATABASE("set extra_float_digits = 0"),
      .sink_tables = TIMES_TABLE, .traits = PART_ON_REQUEST | PART_NEEDS_OWN_SERVER,
      .advice = ADVICE_SETTINGS },
    { "partitions-added",
      "insert into wf_zones values ('east', '{token}');" WEST_TABLE
      "insert into wf_zones values ('west', '{token}');",
      .tables = ZONES_TABLES, .sink_tables = ZONES_TABLES WEST_TABLE,
      .traits = PART_ON_REQUEST | PART_AFTER_START, .advice = ADVICE_NEW_PARTITION },
    { "partitions-root",
      "insert into wf_zones values ('east', '{token}'), ('west', '{token}');"
      "update wf_zones set region = 'west', note = '{token}' where id = 'moved';",
      "do $$ begin execute (select format('alter publication %I set (publish_via_partition_root)', "
      "pubname) from pg_publication); end $$;"
      "insert into wf_zones values ('east', 'moved', 'old');",
      ZONES_TABLES WEST_TABLE, .traits = PART_ON_REQUEST, .advice = ADVICE_PARTITION_ROOT },
    { "large-in-pieces",
      "do $$ begin for piece in 0..49 loop " BULK("piece * 100",
                                                  "100") " commit; end loop; end $$;" ITEM,
      .traits = PART_ON_REQUEST },
    { "large-at-once", "begin;" BULK("5000", "5000") ITEM "commit;",
      .traits = PART_ON_REQUEST | PART_TAKES_LONG },
    { 0 },
};
