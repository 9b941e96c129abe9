/* The log says which messages a rule acted on, and which of them did not get through. */
#include "tests/support/suite.h"

#include "tests/support/rig.h"

/* A record is the first letter of its type, then * if it names a rule, - if the message was dropped
 * and ? if it is held. script.h explains what is sent. */
static const struct {
    const char *rules;
    const char *logged;
} cases[] = {
    { "drop txn nth=1", "b*- r*- k i*- c*- b i c" },
    { "drop txn new.id=2", "b r k i c b*- i*- c*-" },
    { "drop insert nth=1", "b r k i*- c b i c" },
    { "throttle txn nth=2 rate=1MB", "b r k i c b* i* c*" },
    { "split txn nth=2", "b r k i c b* i* c*" },
    { "duplicate insert nth=1", "b r k i* c b i c" },
    { "delay insert nth=1 for=1s", "b r k i* c b i c" },
    { "delay insert nth=2", "b r k i c b i*? c?" },
    { "freeze before insert nth=1 for=1s", "b r k i*? c b i c" },
    { "cut before insert", "b r k i*-" },
    { "cut inside insert", "b r k i*-" },
    { "cut after insert", "b r k i*" },
    { "reset inside txn", "b r k i c*-" },
    { "fail before commit", "b r k i c*-" },
};

TEST_EACH(each_record_has_its_rule_and_its_fate, cases)
{
    g_autoptr(Rig) rig = rig_new_streaming(cases[_i].rules, true);
    rig_play(rig, SIDE_SERVER, "B1 R k I1 C1 B2 I2 C2");
    g_auto(GStrv) records = g_strsplit(g_strchomp(rig->log->str), "\n", -1);
    g_autoptr(GString) words = g_string_new(NULL);
    for (char **record = records; *record; record++)
        g_string_append_printf(words, " %c%s%s%s", (*record)[strlen("{\"type\":\"")],
                               strstr(*record, "\"fault\":") ? "*" : "",
                               strstr(*record, "\"dropped\":true") ? "-" : "",
                               strstr(*record, "\"held\":true") ? "?" : "");
    ck_assert_str_eq(words->str + 1, cases[_i].logged);
}
