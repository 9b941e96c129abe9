/* Which messages the filters and the counters choose. script.h explains the words. */
#include "tests/support/suite.h"

#include "tests/support/rig.h"
#include "tests/support/script.h"

#define ROWS "B7 R Ru I1 Iu2 U3 D4 C"

static const struct {
    const char *filters;
    const char *left;
} filtered[] = {
    { "table=t", "B7 R Ru Iu2 C" },
    { "table=public.u", "B7 R Ru I1 U3 D4 C" },
    { "table=other.u", ROWS },
    { "table=T", ROWS },
    { "schema=public", "B7 R Ru C" },
    { "slot=s", "B7 R Ru C" },
    { "slot=other", ROWS },
    { "app=cdc", "B7 R Ru C" },
    { "app=cd", ROWS },
    { "xid=7", "B7 R Ru C" },
    { "xid=8", ROWS },
    { "gid=gid", ROWS },
    { "lsn=0/003", "B7 R Ru I1 Iu2 D4 C" },
    { "lsn=0/1+1", "B7 R Ru I1 U3 D4 C" },
    { "new.id=3", "B7 R Ru I1 Iu2 D4 C" },
    { "new.v=text table=u", "B7 R Ru I1 U3 D4 C" },
    { "new.v=null", ROWS },
    { "new.absent=null", ROWS },
    { "key.id=4", "B7 R Ru I1 Iu2 U3 C" },
    { "key.v=null", ROWS },
    { "old.id=4", ROWS },
    { "match=^[14]$", "B7 R Ru Iu2 U3 C" },
    { "match=(?i)TEX", "B7 R Ru D4 C" },
    { "match=^u$ match=2", "B7 R Ru I1 U3 D4 C" },
};

TEST_EACH(a_filter_picks_its_rows, filtered)
{
    g_autofree char *rule = g_strconcat("drop row ", filtered[_i].filters, NULL);
    g_autoptr(Rig) rig = rig_new_streaming(rule, false);
    rig_play(rig, SIDE_SERVER, ROWS);
    ck_assert_str_eq(rig_story(rig, SIDE_CLIENT), filtered[_i].left);
}

static const struct {
    const char *rules;
    const char *left;
} counted[] = {
    { "drop keepalive nth=3", "k1 k2 k4 k5 k6 k7" },
    { "drop keepalive skip=5", "k1 k2 k3 k4 k5" },
    { "drop keepalive every=3", "k1 k2 k4 k5 k7" },
    { "drop keepalive times=5", "k6 k7" },
    { "drop keepalive skip=1 nth=2", "k1 k2 k4 k5 k6 k7" },
    { "drop keepalive skip=1 every=2 times=2", "k1 k2 k4 k6 k7" },
    { "drop keepalive chance=0", "k1 k2 k3 k4 k5 k6 k7" },
    { "drop keepalive chance=100%", "" },
    { "drop keepalive nth=1; drop keepalive nth=1", "k3 k4 k5 k6 k7" },
};

TEST_EACH(counters_pick_among_the_matches, counted)
{
    g_autoptr(Rig) rig = rig_new_streaming(counted[_i].rules, false);
    rig_play(rig, SIDE_SERVER, "k1 k2 k3 k4 k5 k6 k7");
    ck_assert_str_eq(rig_story(rig, SIDE_CLIENT), counted[_i].left);
    ck_assert_uint_eq(rig_rule(rig, 1)->matched, 7);
}

static char *draw(uint64_t seed)
{
    g_autoptr(RuleSet) rules = rule_set_new(seed);
    struct rule *rule = rule_set_add(rules, "drop ack chance=25%", NULL);
    char *choices = g_strnfill(4000, '-');
    for (char *choice = choices; *choice; choice++)
        *choice = rule_count_match(rule) ? 'x' : '-';
    ck_assert(rule->chosen > 900 && rule->chosen < 1100);
    return choices;
}

TEST(chance_is_repeatable_under_a_seed)
{
    g_autofree char *first = draw(1);
    g_autofree char *again = draw(1);
    g_autofree char *other = draw(1 + ((uint64_t)1 << 32));
    ck_assert(strcmp(first, again) == 0);
    ck_assert(strcmp(first, other) != 0);
}

static const char *const interleavings[][2] = {
    { "B R Ru I1 Iu2 I3 I4 Iu5 Iu6 U7 I8 C", "B R Ru I1 I3 I4 U7 I8 C" },
    { "B Iu1 Iu2 Ru Iu3 Iu4 C", "B Iu1 Iu2 Ru C" },
};

TEST_EACH(a_table_is_found_among_rows_that_no_rule_wants, interleavings)
{
    g_autoptr(Rig) rig = rig_new_streaming("drop insert table=u; drop delete table=t", false);
    rig_play(rig, SIDE_SERVER, interleavings[_i][0]);
    ck_assert_str_eq(rig_story(rig, SIDE_CLIENT), interleavings[_i][1]);
}

TEST(a_table_is_known_by_its_latest_name)
{
    g_autoptr(Rig) rig = rig_new_streaming("drop insert table=u", false);
    g_autoptr(GByteArray) bytes = script_bytes("B R I1 I2");
    g_autoptr(GByteArray) renamed = script_bytes("R I3 I4 C");
    renamed->data[30 + 1 + 4 + sizeof "public"] = 'u';
    put_span(bytes, span_of_array(renamed));
    rig_send(rig, SIDE_SERVER, span_of_array(bytes));
    ck_assert_str_eq(rig_story(rig, SIDE_CLIENT), "B R I1 I2 R C");
}
