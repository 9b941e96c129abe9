/* What is found in a scenario file before any server starts. */
#include "tests/support/suite.h"

#include "harness/scenario/requirements.h"
#include "harness/scenario/scenario.h"
#include "harness/scenario/stage/cast.h"

static GPtrArray *load(const char *text, GError **error)
{
    g_autoptr(GPtrArray) scenarios = g_ptr_array_new_with_free_func((GDestroyNotify)scenario_free);
    return scenario_load(scratch_file("case.yaml", text, -1), scenarios, error)
               ? g_steal_pointer(&scenarios)
               : NULL;
}

#define STEP "steps:\n- "
#define READING "steps:\n- read: s\n- "
#define HEAD(text) text "\nsteps: [sql: select 1]"

static const struct {
    const char *text;
    const char *message;
} mistakes[] = {
    { "- sql: select 1", ":1: a scenario is a map" },
    { "about: x", ":1: \"steps:\" is missing" },
    { "steps: []", ":1: steps takes a list" },
    { HEAD("abuot: x"), ":1: unknown key \"abuot\"; did you mean \"about\"?" },
    { HEAD("publisher:\n  setings: {}"),
      ":2: unknown key \"setings\"; did you mean \"settings\"?" },
    { HEAD("publisher: {settings: {a b: 1}}"), "cannot be a setting's name" },
    { HEAD("publisher: {settings: {a: '${b}'}}"), "${b} is not in the matrix" },
    { HEAD("servers: {east: {settings: {a: '${b}'}}}"), "${b} is not in the matrix" },
    { HEAD("publisher: {initdb: wal-segsize=1}"), "expected an option" },
    { HEAD("subscriber: {postgres: old}"), "expected a major version" },
    { HEAD("servers: [east]"), "servers takes a map of names" },
    { HEAD("servers: {east: {setting: {}}}"), "did you mean \"settings\"?" },
    { HEAD("servers: {../east: {}}"), "cannot be a name" },
    { HEAD("servers: {Publisher: {}}"), "at the top level" },
    { HEAD("servers: {a: ~, b: ~, c: ~, d: ~, e: ~, f: ~, g: ~}"), "limit of 8 servers" },
    { HEAD("servers: {s: {standby_of: publishr}}"), "did you mean \"publisher\"?" },
    { HEAD("servers: {s: {standby_of: s}}"), "has to come after its primary" },
    { HEAD("servers: {s: {standby_of: publisher, postgres: 14}}"), "belong to the publisher" },
    { STEP "promote: subscriber", ":2: the subscriber is no standby" },
    { STEP "replayed: standby", ":2: unknown server \"standby\"" },
    { STEP "crash: publisher\n  restart: false", "\"mode: immediate\"" },
    { STEP "stop: publisher\n  mode: smart", "unknown mode" },
    { STEP "stays: select true", "\"for:\" is missing" },
    { STEP "{sql: x, session: holder}\n- close: holdr", ":3: unknown session \"holdr\"; did you" },
    { STEP "{log: x, since: a}\n- {sql: x, label: a}", ":2: unknown label \"a\"" },
    { STEP "finding: timeuot", "did you mean \"timeout\"?" },
    { STEP "{finding: none, count: 1}", "takes no \"count:\"" },
    { STEP "diagnosis: server-bsy", "did you mean \"server-busy\"?" },
    { HEAD("requires: {postgres: 15+}"), "expected major versions" },
    { HEAD("requires: {postgres: '14, 15'}"), "no version meets all of" },
    { HEAD("matrix: {a: []}"), "a takes a list of values" },
    { STEP "slq: select 1", ":2: unknown verb \"slq\"; did you mean \"sql\"?" },
    { STEP "sql:select 1", ":2: a step is written as" },
    { STEP "sql: x\n- returns: 1", ":3: this step has no verb" },
    { STEP "sql: x\n  slot: s", ":2: this step has two verbs, sql and slot" },
    { STEP "sql:", ":2: sql needs a value" },
    { STEP "sql: x\n  within: 5", ":3: expected a duration" },
    { STEP "sql: x\n  at: subcriber",
      ":3: unknown server \"subcriber\"; did you mean \"subscriber\"?" },
    { STEP "sql: x\n  at: proxy", "unknown server \"proxy\"" },
    { STEP "sql: x\n  fails: true", "expected a SQLSTATE" },
    { STEP "sql: x\n  fails: 23505 (open", "(open" },
    { STEP "sql: x\n  fails: 23505\n  returns: 1", "choose one" },
    { STEP "sql: x\n  database: d", "needs a \"session:\"" },
    { STEP "sql: x\n  save: start\n- sql: ${strat}",
      ":4: unknown name \"strat\"; did you mean \"start\"?" },
    { STEP "exec: echo ${HOME}", "write ${$}{HOME}" },
    { STEP "sql: ${commit.end_lns}", "did you mean \"end_lsn\"?" },
    { STEP "rule: drpo ack", "did you mean \"drop\"?" },
    { STEP "subscribe: s", "\"publication:\" is missing" },
    { STEP "same: t\n  at: publisher", "the server to compare with the publisher" },
    { STEP "log: x\n  at: prxy", "unknown log \"prxy\"; did you mean \"proxy\"?" },
    { STEP "log: x\n  save: y", "there is none" },
    { STEP "restart: east", "unknown server \"east\"" },
    { STEP "expect: begin", "expect needs an earlier \"read:\" step" },
    { READING "expect: [begin,\n    comit]",
      ":4: unknown event \"comit\"; did you mean \"commit\"?" },
    { READING "expect: nothin", "did you mean \"nothing\"?" },
    { READING "expect: ack", "a reader never receives ack" },
    { READING "expect: insert cuont=2", "did you mean \"count\"?" },
    { READING "expect: insert count=0", "a whole number from 1" },
    { READING "expect: [begin, ...]", "cannot be the last" },
    { READING "expect: nothing else", "stands alone" },
    { READING "expect: closed code=1", "expected a SQLSTATE" },
    { READING "ack: commit\n  fields: [wrte]", "did you mean \"write\"?" },
    { STEP "exec: x\n  exits: 256", "expected an exit code" },
    { STEP "consumer: c", "consumer needs \"run:\"" },
    { STEP "consumer: c\n  signal: TERM", "A consumer starts with \"run:\"" },
    { STEP "consumer: proxy\n  run: x", "already the name of a log" },
    { STEP "consumer: c\n  run: x\n- consumer: c\n  signal: SIGTREM", "did you mean \"TERM\"?" },
    { STEP "sleep: 1s", "unknown verb \"sleep\". The choices are: sql," },
    { STEP "sleep: 1s", "To let time pass, write \"stays:\"" },

    { READING "ack: keepalive", ":3: no earlier expect has passed \"keepalive\"" },
    { READING "expect: [..., any]\n- ack: keepalive", ":4: no earlier expect has passed" },
    { READING "expect: begin\n- ack: commit", ":4: no earlier expect has passed \"commit\"" },
    { READING "sql: ${commit.end_lsn}", ":3: ${commit.end_lsn}: no earlier expect" },
    { READING "{expect: begin, reader: t}", ":3: no earlier step has read the slot \"t\"" },
    { STEP "{read: s, fails: 42704}\n- expect: begin", ":3: no earlier \"read:\" step has" },
    { STEP "slot: s\n- read: s", ":3: reading a pgoutput slot needs \"publication:\"" },
    { STEP "rule: drop ack\n- clear: drop insert", ":3: no earlier step has added the rule" },
    { STEP "stop\n- start\n- start", ":4: the publisher is running" },
    { STEP "{consumer: c, run: x}\n- {consumer: c, run: x}", ":3: c has been started" },
    { STEP "{same: t, to: subscriber}", "compare the subscriber with itself" },
    { "servers: {s: {standby_of: publisher}}\n" STEP "promote: s\n- replayed: s",
      ":4: the s has already been promoted" },
    { STEP "{sql: x, save: a, postgres: 14}\n- {sql: '${a}', postgres: 15}",
      ":3: ${a} is saved only on versions" },
};

TEST_EACH(a_mistake_is_placed_and_explained, mistakes)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(load(mistakes[_i].text, &error));
    ck_assert_int_eq(error_status(error), STATUS_BAD_INPUT);
    assert_contains(error->message, "case.yaml:");
    assert_contains(error->message, mistakes[_i].message);
}

static const char *const lookalikes[] = {
    READING "expect: keepalive\n- ack: keepalive",
    READING "expect: txn\n- ack: commit\n- sql: ${insert.lsn}",
    READING "expect: [..., nothing]\n- ack: commit",
    READING "ack: 0/10",
    STEP "slot: s\n- sql: select pg_drop_replication_slot('s')\n- read: s",
    STEP "{sql: x, save: n}\n- rule: drop ack nth=${n}\n- clear: [drop ack nth=2, all]",
    STEP "stop\n- {start: publisher, fails: true}\n- start",
    STEP "{stop: , postgres: 14}\n- start",
    STEP "{consumer: c, run: x, postgres: 14}\n- {consumer: c, run: y, postgres: '>14'}",
    STEP "{consumer: c, run: x, exits: 0}\n- {consumer: c, run: x}",
    "servers: {s: {standby_of: publisher}}\n" STEP
    "{promote: s, takes_over: true}\n- stop\n- start: s",
};

TEST_EACH(steps_that_can_work_are_not_refused, lookalikes)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) scenarios = load(lookalikes[_i], &error);
    ck_assert_msg(scenarios, "%s", error ? error->message : "");
}

/* Each text is its first piece, then the second so many times, then the third. */
static const struct {
    const char *pieces[3];
    int times;
    const char *message;
} excesses[] = {
    { { "steps: [", "clear, ", "]" }, 10001, "limit of 10000 steps" },
    { { "steps: [clear]\nmatrix: {a: [", "1, ", "]}" }, 1001, "limit of 1000 combinations" },
    { { "steps: [clear]\nmatrix: {", "a#: 1, ", "}" }, 101, "limit of 100 names" },
    { { "steps: [clear]\nmatrix: {a: [", "1, ", "]}" }, 1000, "with the matrix expanded" },
    { { "matrix: {a: &a '", "${a}", "'}\nsteps: [sql: *a]" }, 10000, "with the matrix expanded" },
};

TEST_EACH(an_excess_is_refused_by_name, excesses)
{
    g_autoptr(GString) text = g_string_new(excesses[_i].pieces[0]);
    for (int i = 0; i < excesses[_i].times; i++) {
        g_autoptr(GString) piece = g_string_new(excesses[_i].pieces[1]);
        g_autofree char *number = g_strdup_printf("%d", i);
        g_string_replace(piece, "#", number, 0);
        g_string_append(text, piece->str);
    }
    g_string_append(text, excesses[_i].pieces[2]);
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(load(text->str, &error));
    assert_contains(error->message, "case.yaml:");
    assert_contains(error->message, excesses[_i].message);
}

static const struct {
    const char *text;
    bool uses_subscriber;
    bool owns_publisher;
} needs[] = {
    { STEP "sql: select $${1,2}$$", false, false },
    { STEP "sql: x\n  at: [Subscriber]", true, false },
    { STEP "same: t", true, false },
    { "servers: {east: }\n" STEP "same: t\n  at: east", false, false },
    { "matrix: {who: [subscriber]}\n" STEP "crash: ${who}", true, false },
    { HEAD("subscriber:"), true, false },
    { HEAD("requires: {own_server: true}"), false, true },
    { STEP "restart", false, true },
    { STEP "log: x", false, true },
    { STEP "log: x\n  at: proxy", false, false },
};

TEST_EACH(steps_decide_which_servers_are_needed, needs)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) scenarios = load(needs[_i].text, &error);
    ck_assert_msg(scenarios, "%s", error ? error->message : "");
    const GArray *cast = ((struct scenario *)scenarios->pdata[0])->cast;
    ck_assert_int_eq(cast_find(cast, "subscriber")->is_used, needs[_i].uses_subscriber);
    ck_assert_int_eq(cast_find(cast, "publisher")->needs_own_server != NULL,
                     needs[_i].owns_publisher);
}

static const struct {
    const char *conditions;
    const char *from_14_to_18;
} ranges[] = {
    { "15", "-x---" },        { ">=15", "-xxxx" }, { "> 15", "--xxx" },
    { ">=15, <18", "-xxx-" }, { "<=16", "xxx--" }, { "!=17", "xxx-x" },
};

TEST_EACH(conditions_pick_versions, ranges)
{
    for (int major = 14; major <= 18; major++)
        ck_assert_int_eq(versions_include(ranges[_i].conditions, major),
                         ranges[_i].from_14_to_18[major - 14] == 'x');
}
