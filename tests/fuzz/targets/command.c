/* Replication commands. One that starts a stream must mean the same when it is written again. */
#include "tests/fuzz/seeds.h"

static void run(struct span input)
{
    g_autoptr(Command) command = command_parse(input);
    if (command->kind != COMMAND_START_LOGICAL || memchr(input.at, 0, input.size))
        return;
    g_autofree char *text = command_format_start(command);
    g_autoptr(Command) again = command_parse(span_of_text(text));
    g_assert_cmpint(again->kind, ==, COMMAND_START_LOGICAL);
    g_autofree char *text_again = command_format_start(again);
    g_assert_cmpstr(text_again, ==, text);
}

static void add_query(const struct session *session G_GNUC_UNUSED,
                      const struct frame *frame G_GNUC_UNUSED, const struct wal_event *event,
                      void *seeds)
{
    if (event->type == EVENT_QUERY)
        add_seed(seeds, event->content);
}

static void add_seeds(GPtrArray *seeds)
{
    static const char *const uncaptured[] = {
        "CREATE_REPLICATION_SLOT \"a\"\"b\" TEMPORARY LOGICAL pgoutput (SNAPSHOT 'use', TWO_PHASE)",
        "CREATE_REPLICATION_SLOT s PHYSICAL RESERVE_WAL",
        "DROP_REPLICATION_SLOT s WAIT;",
        "START_REPLICATION SLOT s PHYSICAL 16/B374D848 TIMELINE 1",
        "COPY public.\"T\" (id, v) TO STDOUT",
        "COPY (SELECT id FROM ONLY public.t WHERE (id > 1)) TO STDOUT WITH (FORMAT binary)",
    };
    visit_captured_events(add_query, seeds);
    for (size_t i = 0; i < G_N_ELEMENTS(uncaptured); i++)
        add_seed(seeds, span_of_text(uncaptured[i]));
}

FUZZ_TARGET(command, run, add_seeds)
