/* The framing of both directions, through the relay. Without rules its output must be its input.
 * With rules, which stand in a first part, any of them may meet any traffic. */
#include "tests/fuzz/seeds.h"
#include "tests/support/rig.h"

enum { RULES_IN_AN_INPUT = 4, COPIES_IN_AN_INPUT = 3 };

static void play(struct rig *rig, const GPtrArray *parts, guint first)
{
    for (guint i = first; i < parts->len; i++)
        rig_send(rig, (i - first) % 2, span_of_bytes(parts->pdata[i]));
    for (guint i = 0; i < rig->rules->all->len; i++)
        rule_set_remove(rig->rules, rig->rules->all->pdata[i]);
    rig->relay.flows[SIDE_CLIENT].ended = rig->relay.flows[SIDE_SERVER].ended = true;
    rig_run(rig);
    for (struct cursor log = { .rest = span_of_string(rig->log) }; log.rest.size;)
        require_json(cursor_until(&log, '\n'));
}

static void run_without_rules(struct span input)
{
    g_autoptr(GPtrArray) parts = split_parts(input);
    g_autoptr(Rig) rig = rig_new("", input.size % 2);
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)input.size);
    rig->random = input.size % 3 ? NULL : random;
    play(rig, parts, 0);
    for (enum side from = SIDE_CLIENT; from <= SIDE_SERVER; from++) {
        g_autoptr(GByteArray) sent = g_byte_array_new();
        for (guint i = from; i < parts->len; i += 2)
            put_span(sent, span_of_bytes(parts->pdata[i]));
        const GByteArray *received = rig->ends[side_opposite(from)].received;
        if (!rig->closed && !rig->relay.refused_requests)
            g_assert_true(span_equal(span_of_array(received), span_of_array(sent)));
    }
}

static void run_with_rules(struct span input)
{
    g_autoptr(GPtrArray) parts = split_parts(input);
    if (parts->len == 0 || g_bytes_get_size(parts->pdata[0]) == 0)
        return;
    g_autoptr(Rig) rig = rig_new("", input.size % 4 == 0);
    g_autofree char *text = span_dup(span_of_bytes(parts->pdata[0]));
    g_auto(GStrv) lines = g_strsplit(text, "\n", RULES_IN_AN_INPUT);
    for (char **line = lines; *line; line++) {
        struct rule *rule = rule_set_add(rig->rules, *line, NULL);
        if (rule)
            rule->copies = MIN(rule->copies, COPIES_IN_AN_INPUT);
    }
    play(rig, parts, 1);
}

static void add_seeds_with_rules(GPtrArray *seeds)
{
    static const char *const rules[] = {
        "drop txn nth=2\nduplicate txn\nreorder row",
        "reorder txn\nsplit commit size=7\ndelay inside data for=1s jitter=1s",
        "set row to new.id=7 xid=1\nset ack to flush=+1MB\ncorrupt data chance=0.5",
        "set relation to table=x\nset query nth=9 to text=y\nthrottle txn rate=1MB",
        "ping inside txn\nping ack\nfail after commit nth=4",
        "drop txn match=a\nfreeze inside any every=9\ncut inside row new.id=3",
        "duplicate any skip=20 copies=2\nreorder data every=3\nreset before ack nth=3",
    };
    g_autoptr(GPtrArray) conversations =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
    add_conversations(conversations);
    for (guint i = 0; i < conversations->len * 2; i++) {
        GByteArray *seed = g_byte_array_new();
        put_part(seed, span_of_text(rules[i % G_N_ELEMENTS(rules)]));
        put_span(seed, span_of_array(conversations->pdata[i / 2]));
        g_ptr_array_add(seeds, seed);
    }
}

FUZZ_TARGET(wire, run_without_rules, add_conversations)
FUZZ_TARGET(relay, run_with_rules, add_seeds_with_rules)
