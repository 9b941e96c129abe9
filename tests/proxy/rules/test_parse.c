/* What a rule may say, and what is said about one that is wrong. */
#include "tests/support/suite.h"

#include "proxy/rules/rule_set.h"

static const struct {
    const char *text;
    enum action action;
    enum position position;
    const char *target;
} accepted[] = {
    { "drop ack", ACTION_DROP, POSITION_BEFORE, "ack" },
    { "  DROP\tAck  # why not", ACTION_DROP, POSITION_BEFORE, "ack" },
    { "drop\xC2\xA0row", ACTION_DROP, POSITION_BEFORE, "row" },
    { "delay insert table=orders for=2s", ACTION_DELAY, POSITION_BEFORE, "insert" },
    { "cut after commit nth=3", ACTION_CUT, POSITION_AFTER, "commit" },
    { "reset Inside txn side=Client for=1s", ACTION_RESET, POSITION_INSIDE, "txn" },
    { "duplicate txn times=1", ACTION_DUPLICATE, POSITION_AFTER, "txn" },
    { "set ack to flush=+1MB", ACTION_SET, POSITION_BEFORE, "ack" },
    { "set insert table=items to new.note=oops nth=2", ACTION_SET, POSITION_BEFORE, "insert" },
    { "set row to new.\"a b\"='it''s # kept'", ACTION_SET, POSITION_BEFORE, "row" },
    { "freeze after begin", ACTION_FREEZE, POSITION_AFTER, "begin" },
    { "fail after row nth=100 code=57P01", ACTION_FAIL, POSITION_AFTER, "row" },
    { "ping commit", ACTION_PING, POSITION_AFTER, "commit" },
    { "throttle copy rate=64kB/s", ACTION_THROTTLE, POSITION_BEFORE, "copy" },
};

TEST_EACH(rules_are_read, accepted)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Rule) rule = rule_parse(accepted[_i].text, &error);
    require(rule, "%s", error->message);
    ck_assert_int_eq(rule->action, accepted[_i].action);
    ck_assert_int_eq(rule->position, accepted[_i].position);
    ck_assert_str_eq(rule->pattern.target, accepted[_i].target);
}

/* The word that has to be marked stands between « and ». */
static const struct {
    const char *text;
    const char *message;
} refused[] = {
    { "«dorp» ack", "unknown action \"dorp\"; did you mean \"drop\"?" },
    { "«dup» ack", "did you mean \"duplicate\"?" },
    { "«annihilate» ack", "The choices are: drop, delay," },
    { "drop «acks»", "unknown target \"acks\"; did you mean \"ack\"?" },
    { "drop «transaction»", "did you mean \"txn\"?" },
    { "cut «afer» commit", "unknown position \"afer\"; did you mean \"after\"?" },
    { "drop «table=t»", "a target is missing" },
    { "drop «after» commit", "drop acts on the whole of its target" },
    { "drop insert «tabel=t»", "unknown key \"tabel\"; did you mean \"table\"?" },
    { "drop insert «nwe.id=1»", "did you mean \"new.id\"?" },
    { "drop insert table=é «nht=1»", "did you mean \"nth\"?" },
    { "drop ack «table=t»", "ack has no table, so this would never match" },
    { "drop insert «table» = t", "table needs a value" },
    { "drop insert «table=» t", "table needs a value" },
    { "drop insert «new=1»", "name a column" },
    { "drop insert «table='t»", "a quote is not closed" },
    { "drop insert «table=“t”»", "typographic quote" },
    { "drop insert «match=(»", "regular expression" },
    { "drop insert «xid=-1»", "expected a whole number" },
    { "drop ack «flush=12»", "expected a position" },
    { "drop ack «flush=+1»", "expected a position" },
    { "drop ack «for=1s»", "drop takes no for=" },
    { "drop ack «to» flush=0", "only set takes" },
    { "drop ack nth=1 «nth=2»", "nth is given twice" },
    { "drop ack «nth=0»", "from 1 to" },
    { "drop ack nth=1 «every=2»", "nth picks one match" },
    { "drop ack «chance=2»", "a chance from 0 to 1" },
    { "drop insert table=a «table=b»", "never match" },
    { "delay ack «for=2»", "a duration such as 250ms" },
    { "delay ack «jitter=1s»", "jitter needs for=" },
    { "duplicate ack «copies=1001»", "from 1 to 1000" },
    { "cut ack «for=1s»", "needs side=" },
    { "cut ack «side=left»", "client, server or both" },
    { "fail ack «code=1»", "a SQLSTATE" },
    { "fail «inside» commit", "cannot stand inside another" },
    { "ping «query»", "needs a running replication stream" },
    { "reorder «connect»", "keep coming without an answer" },
    { "corrupt «txn»", "changes single messages" },
    { "set ack to «flsh=0»", "unknown field \"flsh\"; did you mean \"flush\"?" },
    { "set insert to «table=u»", "insert has no table that can be set" },
    { "set ack «flush=+1MB»", "after \"to\"" },
    { "set ack «»", "set needs \"to FIELD=VALUE\"" },
    { "throttle data «»", "throttle needs a rate" },
    { "drop «»", "a target is missing" },
};

TEST_EACH(a_bad_rule_is_refused_with_the_word_marked, refused)
{
    g_auto(GStrv) halves = g_strsplit(refused[_i].text, "«", 2);
    g_auto(GStrv) rest = g_strsplit(halves[1], "»", 2);
    g_autofree char *line = g_strconcat(halves[0], rest[0], rest[1], NULL);
    g_autofree char *indent = g_strnfill((gsize)g_utf8_strlen(halves[0], -1), ' ');
    g_autofree char *marks = g_strnfill((gsize)MAX(1, g_utf8_strlen(rest[0], -1)), '^');
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(rule_parse(line, &error));
    ck_assert_int_eq(error_status(error), STATUS_BAD_INPUT);
    assert_contains(error->message, refused[_i].message);
    g_autofree char *ending = g_strdup_printf("\n  %s\n  %s%s", g_strchomp(line), indent, marks);
    require(g_str_has_suffix(error->message, ending), "%s", error->message);
}

TEST(a_rule_over_the_limit_is_refused)
{
    g_autofree char *line = g_strnfill((64 << 10) + 1, 'x');
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(rule_parse(line, &error));
    ck_assert_str_eq(error->message, "the line is over the limit of 64 kB");
}

TEST(a_rule_that_is_not_utf8_is_refused)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(rule_parse("drop query match=caf\xE9", &error));
    assert_contains(error->message, "not UTF-8");
}

TEST(a_file_skips_comments_and_blank_lines)
{
    const char *path =
        scratch_file("good", "\xEF\xBB\xBF# it's a test\r\n\r\n drop ack \r\n\t\r\ncut commit", -1);
    g_autoptr(RuleSet) rules = rule_set_new(0);
    ck_assert(rule_set_add_file(rules, path, NULL));
    ck_assert_uint_eq(rules->all->len, 2);
    ck_assert_str_eq(((struct rule *)rules->all->pdata[0])->text, "drop ack");
}

TEST(a_mistake_in_a_file_names_its_line)
{
    g_autoptr(RuleSet) rules = rule_set_new(0);
    g_autoptr(GError) error = NULL;
    ck_assert(!rule_set_add_file(rules, scratch_file("bad", "drop ack\n\ndrop akc\n", -1), &error));
    assert_contains(error->message, "/bad:3: unknown target \"akc\"");
}

TEST(only_rules_in_force_count_towards_the_limit)
{
    g_autoptr(RuleSet) rules = rule_set_new(0);
    g_autoptr(GError) error = NULL;
    for (int i = 0; i < RULES_MAX; i++)
        require(rule_set_add(rules, "drop ack", NULL), "rule %d", i);
    ck_assert_ptr_null(rule_set_add(rules, "drop ack", &error));
    assert_contains(error->message, "the limit of 10000");
    rule_set_remove(rules, rules->all->pdata[0]);
    ck_assert_ptr_nonnull(rule_set_add(rules, "drop ack", NULL));
}
