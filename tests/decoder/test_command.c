#include "decoder/wire/command.h"
#include "tests/support/suite.h"

static const struct {
    const char *text;
    const char *canonical;
} starts[] = {
    { "START_REPLICATION SLOT \"s\" LOGICAL 0/0 (proto_version '4', publication_names '\"p\"')",
      "\"s\" LOGICAL 0/0 (\"proto_version\" '4', \"publication_names\" '\"p\"')" },
    { "START_REPLICATION SLOT \"s\" LOGICAL 0/000000AB (\"a\" 'it''s', \"flag\")",
      "\"s\" LOGICAL 0/AB (\"a\" 'it''s', \"flag\")" },
    { " \n START_REPLICATION SLOT MySlot LOGICAL 1a/b374d848 ; ",
      "\"myslot\" LOGICAL 1A/B374D848" },
    { "START_REPLICATION SLOT \"a\"\"B\" LOGICAL 0/1(X'\\')",
      "\"a\"\"B\" LOGICAL 0/1 (\"x\" '\\')" },
    { "START_REPLICATION\vSLOT\fs\vLOGICAL 300000001/2000000AB", "\"s\" LOGICAL 1/AB" },
    { "START_REPLICATION SLOT s LOGICAL 0/10000000000000000", "\"s\" LOGICAL 0/FFFFFFFF" },
};

TEST_EACH(logical_starts_are_read_and_written, starts)
{
    g_autoptr(Command) command = command_parse(span_of_text(starts[_i].text));
    ck_assert_int_eq(command->kind, COMMAND_START_LOGICAL);
    g_autofree char *text = command_format_start(command);
    ck_assert_str_eq(text + strlen("START_REPLICATION SLOT "), starts[_i].canonical);
}

static const struct {
    const char *text;
    enum command_kind kind;
    const char *names; /* slot, plugin, schema and table */
} commands[] = {
    { "START_REPLICATION 0/1000000 TIMELINE 1", COMMAND_START_PHYSICAL, "|||" },
    { "START_REPLICATION SLOT s PHYSICAL 0/0", COMMAND_START_PHYSICAL, "s|||" },
    { "CREATE_REPLICATION_SLOT s TEMPORARY LOGICAL pgoutput USE_SNAPSHOT", COMMAND_CREATE_SLOT,
      "s|pgoutput||" },
    { "CREATE_REPLICATION_SLOT \"s\" LOGICAL \"wal2json\" ( SNAPSHOT 'nothing')",
      COMMAND_CREATE_SLOT, "s|wal2json||" },
    { "CREATE_REPLICATION_SLOT s PHYSICAL", COMMAND_CREATE_SLOT, "s|||" },
    { "DROP_REPLICATION_SLOT s WAIT", COMMAND_DROP_SLOT, "s|||" },
    { "IDENTIFY_SYSTEM", COMMAND_OTHER, "|||" },
    { "COPY public.\"My t\" (a, b) TO STDOUT", COMMAND_COPY, "||public|My t" },
    { "COPY (SELECT a, \"from\" FROM ONLY s.t WHERE a > 1) TO STDOUT", COMMAND_COPY, "||s|t" },
    { "/* a /* b */ */ -- c\nCOPY/**/t TO STDOUT", COMMAND_COPY, "|||t" },
    { "BEGIN; select ';copy a to stdout', $$;$$; copy binary db.s.t to stdout", COMMAND_COPY,
      "||s|t" },
    { "copy a from stdin; copy b to '/f'; copy c to stdout", COMMAND_COPY, "|||c" },
    { "copy (select *, extract(day from d) from t) to stdout", COMMAND_COPY, "|||t" },
    { "select 'copy t to stdout", COMMAND_SQL, "|||" },
    { "", COMMAND_SQL, "|||" },
    { "select 1", COMMAND_SQL, "|||" },
    { "start_replication slot s logical 0/0", COMMAND_SQL, "|||" },
    { "START_REPLICATION LOGICAL 0/0", COMMAND_SQL, "|||" },
    { "START_REPLICATION SLOT 1s LOGICAL 0/0", COMMAND_SQL, "|||" },
    { "START_REPLICATION SLOT \"s LOGICAL 0/0", COMMAND_SQL, "|||" },
    { "START_REPLICATION SLOT s LOGICAL 0/", COMMAND_SQL, "|||" },
    { "START_REPLICATION SLOT s LOGICAL 0/0 (a 1)", COMMAND_SQL, "|||" },
    { "START_REPLICATION SLOT s LOGICAL 0/0; select 1", COMMAND_SQL, "|||" },
};

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

TEST_EACH(commands_are_told_apart, commands)
{
    g_autoptr(Command) command = command_parse(span_of_text(commands[_i].text));
    ck_assert_int_eq(command->kind, commands[_i].kind);
    g_autofree char *names = g_strjoin("|", or_empty(command->slot), or_empty(command->plugin),
                                       or_empty(command->schema), or_empty(command->table), NULL);
    ck_assert_str_eq(names, commands[_i].names);
}

static char *awkward_text(GRand *random)
{
    static const char letters[] = "aZ'\"\\ ,();\n\xc3";
    char *text = g_malloc0(9);
    for (int i = g_rand_int_range(random, 0, 8); i >= 0; i--)
        text[i] = letters[g_rand_int_range(random, 0, sizeof letters - 1)];
    return text;
}

TEST(any_name_and_value_stays_text)
{
    g_autoptr(GRand) random = seeded_random(0);
    for (int i = 0; i < 2000; i++) {
        g_autofree char *name = awkward_text(random);
        g_autofree char *value = awkward_text(random);
        g_autoptr(Command) start = command_new(COMMAND_START_LOGICAL);
        start->slot = awkward_text(random);
        start->start = (uint64_t)g_rand_int(random) << (i % 33);
        command_add_option(start, name, value);
        g_autofree char *text = command_format_start(start);
        g_autoptr(Command) read = command_parse(span_of_text(text));
        const struct command_option *option = command_find_option(read, name);
        require(option && strcmp(option->value, value) == 0 &&
                    strcmp(read->slot, start->slot) == 0 && read->start == start->start,
                "%s", text);
    }
}
