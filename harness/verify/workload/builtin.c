#include "harness/verify/workload/builtin.h"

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
#define SHAPES_TABLE(more) "create table if not exists wf_shapes (id text primary key, " more ");"
#define FORMS_TABLE "create table wf_forms (id text primary key, middle text, note text);"
/* Every hundredth row has a token, by which a slow consumer shows that it is getting on. */
#define BULK(first, count)                                                                         \
    "insert into wf_items (id, note) select case when i % 100 = 0 then tokens[i / 100 % 50 + 1]"   \
    " else 'bulk ' || i end, repeat('x', 3000) from string_to_array('{token*50}', ',') tokens,"    \
    " generate_series(" first ", " first " + " count " - 1) i;"

#define KINDS_CAUSE "The consumer does not expect every kind of message that it can be sent."
#define KINDS_FIX                                                                                  \
    "Handle, or skip on purpose, each kind that its protocol version and options allow."
#define IDENTITY_CAUSE "The consumer does not find the row that an update or a delete means."
#define IDENTITY_FIX                                                                               \
    "Find it by all key columns of the old row if one is sent, and else by those of the new row. " \
    "Without a key, match NULLs too, and change only one of several equal rows."
#define ORDER_CAUSE                                                                                \
    "Changes to one key, or around a truncate, are applied out of order or not at all."
#define ORDER_FIX "Keep the order of each key's changes, and let nothing cross a truncate."
#define SCHEMA_CAUSE "Rows are decoded with the columns that the table had at another time."
#define SCHEMA_FIX "Replace a table's description at each relation message."
#define VALUE_CAUSE "A legal value is changed, or refused and then skipped."
#define VALUE_FIX "Carry values as text, and stop rather than go past a change that failed."
#define STREAM_CAUSE                                                                               \
    "Streamed rows are published before their commit, or an abort drops the wrong ones."
#define STREAM_FIX                                                                                 \
    "Stage rows by subtransaction, drop only those that aborted, and publish at the commit."
#define PREPARE_CAUSE "A prepared transaction is taken for a committed one, or is forgotten."
#define PREPARE_FIX                                                                                \
    "Publish at commit_prepared. Acknowledge nothing past a prepare until its rows are durable."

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

const struct part_source builtin_parts[] = {
    { WARM_UP_PART, .script = ITEM },
    { "rows",
      "begin;" ITEM ITEM "insert into wf_lines values ('a', '{token}', 'a line'); commit;" ITEM,
      .traits = PART_TYPICAL },
    { "copy", "copy wf_items (id) from stdin;\n{token}\n{token}\n{token}\n\\.\n",
      .traits = PART_SHARES_LSN,
      .cause = "A row's LSN is taken to be unique, but the rows of a COPY share one.",
      .fix = "Identify a change by its transaction's commit LSN and its ordinal in it." },
    { "interleaved", "begin;" ITEM SECOND ITEM FIRST ITEM "commit;", .traits = PART_INTERLEAVED,
      .cause = "Rows' LSNs are taken to rise, but transactions come in commit order, so a later "
               "one can hold earlier rows.",
      .fix = "Order and filter by commit LSN, never by a row's own." },
    { "adjacent", "begin;" ITEM SECOND "begin;" ITEM FIRST "commit;" SECOND "commit;",
      .traits = PART_ADJACENT,
      .cause = "One transaction's end is the next one's commit LSN, and the consumer skips what "
               "equals its stored position.",
      .fix = "Skip only commits below a stored end LSN, or store and compare commit LSNs." },
    { "rollback", .script = "begin;" ITEM "rollback; begin;" ITEM "savepoint s;" ITEM
                            "rollback to s;" ITEM "commit;" },
    { "update",
      "begin; update wf_items set note = '{token}' where id = 'plain';"
      "update wf_items set note = '{token}', amount = null where id = 'emptied'; commit;",
      "insert into wf_items values ('plain', 'old', 1), ('emptied', 'old', 1);",
      .cause = IDENTITY_CAUSE, .fix = IDENTITY_FIX },
    { "update-twice",
      "begin; update wf_items set amount = 2 where id = 'busy';" ITEM "commit;"
      "update wf_items set note = '{token}', amount = 3 where id = 'busy';",
      "insert into wf_items values ('busy', 'old', 1);", .traits = PART_ONE_KEY,
      .cause = ORDER_CAUSE, .fix = ORDER_FIX },
    { "delete",
      "begin; delete from wf_items where note = 'doomed';"
      "delete from wf_lines where note = 'doomed'; commit;",
      "insert into wf_items values ('{token}', 'doomed', 1);"
      "insert into wf_lines values ('b', 'sibling', 'stays'), ('b', '{token}', 'doomed');",
      .cause = "A delete carries only its old key, and the consumer drops it or misreads it.",
      .fix = IDENTITY_FIX },
    { "key-change", "update wf_items set id = '{token}' where id = 'renamed';",
      "insert into wf_items values ('renamed', 'old', 1);", .cause = IDENTITY_CAUSE,
      .fix = IDENTITY_FIX },
    { "toast",
      "begin; insert into wf_documents values ('fresh', 'new', " TOASTED ");"
      "update wf_documents set note = '{token}' where id = 'fresh'; commit;"
      "update wf_documents set note = '{token}' where id = 'stored';",
      "insert into wf_documents values ('stored', 'old', " TOASTED ");",
      "create table wf_documents (id text primary key, note text, body text);"
      "alter table wf_documents alter body set storage external;",
      .cause = "An update does not resend a large value that it left unchanged, and the consumer "
               "takes the marker for a value, or folds away the insert that held it.",
      .fix = "Keep the stored value of a column that is marked unchanged." },
    { "keyless",
      "begin; insert into wf_log values ('{token}', 'one'), ('{token}', null), ('{token}', '');"
      "commit; begin; delete from wf_log where note = 'blank';"
      "update wf_log set note = '{token}' where note = 'wordy'; commit;",
      "insert into wf_log values ('blank', null), ('wordy', " TOASTED ");", LOG_TABLE,
      .traits = PART_COUNTS_EFFECTS, .cause = IDENTITY_CAUSE, .fix = IDENTITY_FIX },
    { "keyless-equal",
      "begin; insert into wf_log values ('pair', 'new'), ('pair', 'new'), ('{token}', 'last');"
      "delete from wf_log where ctid = (select min(ctid) from wf_log where note = 'twin'); commit;",
      "insert into wf_log values ('twin', null), ('twin', null);", LOG_TABLE,
      .traits = PART_EXACTLY_ONCE, .cause = IDENTITY_CAUSE, .fix = IDENTITY_FIX },
    { "reinsert",
      "begin; delete from wf_items where id = 'reused';"
      "insert into wf_items values ('reused', '{token}', 2), ('passing', 'new', 2);"
      "delete from wf_items where id = 'passing'; commit;",
      "insert into wf_items values ('reused', 'old', 1);", .cause = ORDER_CAUSE, .fix = ORDER_FIX },
    { "truncate",
      "begin; insert into wf_scratch values ('swept'); truncate wf_scratch;"
      "insert into wf_scratch values ('{token}'); commit;",
      "insert into wf_scratch values ('old');", "create table wf_scratch (id text primary key);",
      .needs = EVENTS(TRUNCATE), .cause = KINDS_CAUSE " " ORDER_CAUSE,
      .fix = KINDS_FIX " " ORDER_FIX },
    { "column-added",
      "insert into wf_shapes values ('{token}', 'narrow');"
      "begin; alter table wf_shapes add extra text;"
      "insert into wf_shapes values ('wide', 'wide', '{token}'); commit;",
      NULL, SHAPES_TABLE("note text"), SHAPES_TABLE("note text, extra text"), .cause = SCHEMA_CAUSE,
      .fix = SCHEMA_FIX },
    { "column-dropped",
      "insert into wf_forms values ('wide', 'middle', '{token}');"
      "begin; alter table wf_forms drop middle;"
      "insert into wf_forms values ('narrow', '{token}'); commit;",
      NULL, FORMS_TABLE, .cause = SCHEMA_CAUSE, .fix = SCHEMA_FIX },
    { "values", AWKWARD_ROW("{token}"), AWKWARD_ROW("older"), VALUES_TABLE, .cause = VALUE_CAUSE,
      .fix = VALUE_FIX },
    { "values-non-finite", NON_FINITE_ROWS("{token}", "{token}"), NON_FINITE_ROWS("above", "below"),
      VALUES_TABLE, .traits = PART_NEEDS_EXACT_PLUGIN, .cause = VALUE_CAUSE, .fix = VALUE_FIX },
    { "enum", "insert into wf_moods values ('{token}', 'calm');", NULL,
      "create type wf_mood as enum ('calm', 'cross');"
      "create table wf_moods (id text primary key, mood wf_mood);",
      .cause = KINDS_CAUSE " Here that is a type message.", .fix = KINDS_FIX },
    { "origin",
      "select pg_replication_origin_create('wf_elsewhere');"
      "select pg_replication_origin_session_setup('wf_elsewhere');" ITEM
      "select pg_replication_origin_session_reset();",
      .traits = PART_NEEDS_OWN_SERVER, .cause = KINDS_CAUSE " Here that is an origin message.",
      .fix = KINDS_FIX },
    { "message",
      "select pg_logical_emit_message(false, 'walfault', 'between transactions');"
      "begin; select pg_logical_emit_message(true, 'walfault', 'in a transaction');" ITEM "commit;",
      .cause = KINDS_CAUSE " Here that is a logical message.", .fix = KINDS_FIX },
    { "partitions",
      "insert into wf_places values ('north', '{token}'), ('south', '{token}');"
      "update wf_places set region = 'south', note = '{token}' where id = 'moved';",
      "insert into wf_places values ('north', 'moved', 'old');",
      "create table wf_places (region text, id text, note text, primary key (region, id))"
      " partition by list (region);"
      "create table wf_places_north partition of wf_places for values in ('north');"
      "create table wf_places_south partition of wf_places for values in ('south');",
      .cause = "Changes arrive under the names of partitions, and the consumer knows only their "
               "parent.",
      .fix = "Map each partition to its parent, and report tables that are not known." },
    { "unpublished", .script =
                         "insert into " UNPUBLISHED_TABLE " values (1);"
                         "begin; insert into " UNPUBLISHED_TABLE " values (2);" ITEM "commit;" },
    { "large", ITEMS("large", "null"), .traits = PART_LARGE,
      .cause = "The consumer cannot get through a large transaction.",
      .fix = "Deliver its rows as they come, and keep sending status updates meanwhile." },
    { "streamed", "begin;" BLOCK "savepoint s;" BLOCK SYNC "rollback to s;" ITEM "commit;",
      .traits = PART_STREAMED, .cause = STREAM_CAUSE, .fix = STREAM_FIX },
    { "streamed-abort", "begin;" BLOCK SYNC SECOND ITEM FIRST "rollback;" SYNC,
      .traits = PART_STREAMED, .cause = STREAM_CAUSE, .fix = STREAM_FIX },
    { "streamed-overlap",
      "begin;" BLOCK SECOND "begin;" BLOCK SYNC FIRST "rollback;" SECOND "commit;",
      .traits = PART_STREAMED, .cause = STREAM_CAUSE, .fix = STREAM_FIX },
    { "two-phase",
      "begin;" ITEM ITEM "prepare transaction 'wf_kept';" ITEM "commit prepared 'wf_kept';",
      .traits = PART_TWO_PHASE | PART_NEEDS_OWN_SERVER, .cause = PREPARE_CAUSE,
      .fix = PREPARE_FIX },
    { "two-phase-rollback",
      "begin;" ITEM "prepare transaction 'wf_undone';" SYNC "rollback prepared 'wf_undone';" ITEM,
      .traits = PART_TWO_PHASE | PART_NEEDS_OWN_SERVER, .cause = PREPARE_CAUSE,
      .fix = PREPARE_FIX },
    { "large-in-pieces",
      "do $$ begin for piece in 0..49 loop " BULK("piece * 100",
                                                  "100") " commit; end loop; end $$;" ITEM,
      .traits = PART_ON_REQUEST },
    { "large-at-once", "begin;" BULK("5000", "5000") ITEM "commit;", .traits = PART_ON_REQUEST },
    { 0 },
};
