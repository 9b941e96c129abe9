/* What each action does to a stream, to the byte and the microsecond. script.h explains the words.
 */
#include "tests/support/suite.h"

#include "tests/support/rig.h"
#include "tests/support/script.h"

#define TWO "B1 R I1 I2 C1 B2 I3 C2"

static const struct {
    const char *rules;
    const char *sent;
    const char *received;
    unsigned fired; /* by the first rule */
} to_client[] = {
    { "drop insert", TWO, "B1 R C1 B2 C2", 3 },
    { "drop row", "B R I1 U1 D1 C", "B R C", 3 },
    { "drop data", "B R k I1 N C", "k N", 4 },
    { "drop any", "B R k I1 N C", "", 6 },
    { "drop txn nth=2", TWO " B3 I4 C3", "B1 R I1 I2 C1 B3 I4 C3", 1 },
    { "drop txn", "B k R N I1 C k", "k N k", 1 },
    { "drop txn gid=gid", "b1 R I1 P1 B2 I2 C2", "B2 R I2 C2", 1 },
    { "drop txn xid=2", TWO, "B1 R I1 I2 C1", 1 },
    { "drop txn new.id=3", TWO, "B1 R I1 I2 C1", 1 },
    { "drop txn table=u", "B1 R I1 Ru Iu2 C1 B2 I3 C2", "B2 R Ru I3 C2", 1 },
    { "drop txn nth=1", "B1 Y R I1 C1 B2 I2 C2 B3 I3 C3", "B2 Y R I2 C2 B3 I3 C3", 1 },
    { "drop txn nth=1", "B1 R I1 C1 B2 R I2 C2", "B2 R I2 C2", 1 },
    { "drop txn nth=1", "B1 R I1 C1 S2 E", "R S2 E", 1 },
    { "drop txn", "S1 E", "S1 E", 0 },
    { "drop txn", "B R I1 Z", "Z", 1 },

    { "delay insert nth=2 for=2s", TWO, "B1 R I1 +2s I2 C1 B2 I3 C2", 1 },
    { "delay insert for=2s", TWO, "B1 R +2s I1 I2 C1 B2 I3 C2", 3 },
    { "delay insert for=2s; delay insert new.id=2 for=1s", TWO, "B1 R +2s I1 +1s I2 C1 B2 I3 C2",
      3 },
    { "delay inside commit nth=1 for=1s", TWO, "B1 R I1 I2 ~ +1s C1 B2 I3 C2", 1 },
    { "delay after commit nth=1 for=1s", TWO, "B1 R I1 I2 C1 +1s B2 I3 C2", 1 },
    { "delay txn nth=2 for=1s", TWO, "B1 R I1 I2 C1 +1s B2 I3 C2", 1 },
    { "delay inside txn nth=1 for=1s", TWO, "B1 R I1 I2 +1s C1 B2 I3 C2", 1 },
    { "delay commit", TWO, "B1 R I1 I2", 2 },

    { "duplicate insert nth=2", TWO, "B1 R I1 I2 I2 C1 B2 I3 C2", 1 },
    { "duplicate commit copies=2 times=1", TWO, "B1 R I1 I2 C1 C1 C1 B2 I3 C2", 1 },
    { "duplicate txn times=1", "B1 R k I1 C1 B2 I2 C2", "B1 R k I1 C1 B1 R I1 C1 B2 I2 C2", 1 },
    { "duplicate txn", "b1 R I1 P1", "b1 R I1 P1 b1 R I1 P1", 1 },
    { "duplicate txn; drop insert new.id=1", "B R I1 I2 C", "B R I2 C B R I2 C", 1 },
    { "duplicate txn; duplicate insert", "B R I1 C", "B R I1 I1 C B R I1 C", 1 },
    { "duplicate txn", "B R I1 Z", "B R I1 Z", 0 },
    { "duplicate insert; drop insert", "B R I1 C", "B R C", 0 },
    { "duplicate insert; set insert to new.id=9", "B R I1 C", "B R I9 I9 C", 1 },

    { "reorder insert times=1", TWO, "B1 R I2 I1 C1 B2 I3 C2", 1 },
    { "reorder insert", "B R I1 I2 I3 I4 C", "B R I2 I1 I4 I3 C", 2 },
    { "reorder insert nth=2", TWO, "B1 R I1 I3 C1 B2 I2 C2", 1 },
    { "reorder insert table=t", "B R Ru Iu1 I2 Iu3 C", "B R Ru Iu1 Iu3 I2 C", 1 },
    { "reorder insert new.id=1", "B R I1 I2 I3 C", "B R I2 I1 I3 C", 1 },
    { "reorder insert", "B R I1 C", "B R", 0 },
    { "reorder insert", "B R I1 C Z", "B R I1 C Z", 0 },
    { "reorder txn times=1", TWO, "B2 R I3 C2 B1 R I1 I2 C1", 1 },
    { "reorder txn; cut before begin nth=2", TWO, "B1 R I1 I2 C1 |", 1 },
    { "reorder txn nth=1; cut inside txn nth=2", TWO, "B2 R I3 |", 1 },
    { "reorder txn nth=1; fail after insert nth=3", TWO, "B2 R I3 !57P01 |", 1 },

    { "set insert nth=2 to new.id=77", TWO, "B1 R I1 I77 C1 B2 I3 C2", 1 },
    { "set commit to lsn=+1kB", TWO, "B1 R I1 I2 C1025 B2 I3 C1026", 2 },
    { "set keepalive to lsn=-5 reply=true", "k3 k9", "k! k4!", 2 },
    { "set insert to new.id=5; drop insert new.id=5", "B R I1 C", "B R C", 1 },
    { "set insert to new.absent=5", "B R I1 C", "B R I1 C", 0 },

    { "cut insert nth=2", TWO, "B1 R I1 |", 1 },
    { "cut inside insert nth=2", TWO, "B1 R I1 ~ |", 1 },
    { "cut after insert nth=2", TWO, "B1 R I1 I2 |", 1 },
    { "reset txn nth=2", TWO, "B1 R I1 I2 C1 |", 1 },
    { "reset inside txn", TWO, "B1 R I1 I2 |", 1 },
    { "reset after txn", TWO, "B1 R I1 I2 C1 |", 1 },
    { "cut after commit; delay commit for=1s", TWO, "B1 R I1 I2 +1s C1 |", 1 },
    { "cut after insert; drop insert", TWO, "B1 R |", 1 },
    { "freeze after begin", TWO, "B1 | R I1 I2 C1 B2 | I3 C2", 2 },
    { "freeze inside insert nth=1", TWO, "B1 R ~ | I1 I2 C1 B2 I3 C2", 1 },

    { "fail insert nth=2", TWO, "B1 R I1 !57P01 |", 1 },
    { "fail after row nth=2 code=xx000", TWO, "B1 R I1 I2 !XX000 |", 1 },
    { "fail inside txn", TWO, "B1 R I1 I2 !57P01 |", 1 },

    { "ping commit", TWO, "B1 R I1 I2 C1 k1! B2 I3 C2 k2!", 2 },
    { "ping before commit", TWO, "B1 R I1 I2 k! C1 B2 I3 k1! C2", 2 },
    { "ping txn", TWO, "B1 R I1 I2 C1 k1! B2 I3 C2 k2!", 2 },
    { "ping insert", "k5 B R I9 C", "k5 B R I9 k5! C", 1 },
    { "ping begin; drop commit", TWO, "B1 k! R I1 I2 B2 k! I3", 2 },
    { "ping commit; reorder txn", TWO, "B2 R I3 C2 k2! B1 R I1 I2 C1 k1!", 2 },
};

/* Round 0 has whole reads and writes. The others must tell the same story in pieces. */
TEST_EACH(an_action_does_the_same_however_the_stream_is_split, to_client)
{
    for (int round = 0; round < 20; round++) {
        g_autoptr(GRand) random = seeded_random(round);
        g_autoptr(Rig) rig = rig_new_streaming(to_client[_i].rules, round % 2);
        rig->random = round ? random : NULL;
        rig_play(rig, SIDE_SERVER, to_client[_i].sent);
        const char *story = rig_story(rig, SIDE_CLIENT);
        require(strcmp(story, to_client[_i].received) == 0, "%s, round %d: got \"%s\"",
                to_client[_i].rules, round, story);
        require(rig_rule(rig, 1)->fired == to_client[_i].fired, "%s, round %d: fired %d",
                to_client[_i].rules, round, (int)rig_rule(rig, 1)->fired);
    }
}

static const struct {
    const char *rule;
    const char *server_gets;
    const char *client_gets;
} on_acks[] = {
    { "drop ack flush=0/2", "a1 a3", "" },
    { "delay ack nth=2 for=5s", "a1 +5s a2 a3", "" },
    { "duplicate ack nth=3", "a1 a2 a3 a3", "" },
    { "reorder ack times=1", "a2 a1 a3", "" },
    { "set ack to flush=+1MB", "a1048577 a1048578 a1048579", "" },
    { "set ack to flush=-2", "a a a1", "" },
    { "cut inside ack nth=2", "a1 ~ |", "" },
    { "fail ack nth=2", "a1", "!57P01 |" },
    { "fail after ack nth=2", "a1 a2", "!57P01 |" },
    { "delay ack nth=2 for=5s; fail after ack nth=2", "a1 +5s a2", "+5s !57P01 |" },
    { "ping ack every=2", "a1 a2 a3", "k!" },
    { "drop any from=server", "a1 a2 a3", "" },
};

TEST_EACH(rules_act_on_acks, on_acks)
{
    g_autoptr(Rig) rig = rig_new_streaming(on_acks[_i].rule, false);
    rig_play(rig, SIDE_CLIENT, "a1 a2 a3");
    ck_assert_str_eq(rig_story(rig, SIDE_SERVER), on_acks[_i].server_gets);
    ck_assert_str_eq(rig_story(rig, SIDE_CLIENT), on_acks[_i].client_gets);
}

static const char *const injections[][2] = { { "ping ack", "I1 k!" },
                                             { "fail ack", "I1 !57P01 |" } };

TEST_EACH(a_message_for_the_client_waits_for_the_end_of_the_one_under_way, injections)
{
    g_autoptr(Rig) rig = rig_new_streaming(injections[_i][0], false);
    g_autoptr(GByteArray) insert = script_bytes("I1");
    rig_send(rig, SIDE_SERVER, span_first(span_of_array(insert), insert->len - 1));
    rig_play(rig, SIDE_CLIENT, "a1");
    rig_send(rig, SIDE_SERVER, span_skip(span_of_array(insert), insert->len - 1));
    ck_assert_str_eq(rig_story(rig, SIDE_CLIENT), injections[_i][1]);
}

static const char *const holds[] = { "delay insert", "delay insert for=1h", "reorder commit",
                                     "throttle insert rate=1", "delay inside txn" };

TEST_EACH(removing_a_rule_releases_what_it_held_in_order, holds)
{
    g_autoptr(Rig) rig = rig_new_streaming(holds[_i], false);
    g_autoptr(GByteArray) bytes = script_bytes("B R I1 I2 C k");
    flow_feed(&rig->relay.flows[SIDE_SERVER], span_of_array(bytes), 0);
    ck_assert_uint_lt(rig->ends[SIDE_CLIENT].received->len, bytes->len);
    rule_set_remove(rig->rules, rig_rule(rig, 1));
    rig_run(rig);
    ck_assert_str_eq(rig_story(rig, SIDE_CLIENT), "B R I1 I2 C k");
}

TEST(a_swap_that_has_found_its_partner_outlasts_its_rule)
{
    g_autoptr(Rig) rig = rig_new_streaming("reorder txn nth=1", false);
    rig_play(rig, SIDE_SERVER, "R B1 I1 C1 B2 I2");
    rule_set_remove(rig->rules, rig_rule(rig, 1));
    rig_run(rig);
    rig_play(rig, SIDE_SERVER, "C2");
    ck_assert_str_eq(rig_story(rig, SIDE_CLIENT), "R B2 I2 C2 B1 I1 C1");
}

TEST(a_delay_leaves_the_other_direction_alone)
{
    g_autoptr(Rig) rig = rig_new_streaming("delay begin", false);
    rig_play(rig, SIDE_SERVER, "B C");
    rig_play(rig, SIDE_CLIENT, "a1");
    ck_assert_str_eq(rig_story(rig, SIDE_CLIENT), "");
    ck_assert_str_eq(rig_story(rig, SIDE_SERVER), "a1");
}

TEST(jitter_spreads_delays_to_both_sides_within_its_bounds)
{
    g_autoptr(Rig) rig = rig_new_streaming("delay keepalive for=1s jitter=200ms", false);
    int64_t least_us = NEVER;
    int64_t most_us = 0;
    for (int i = 0; i < 200; i++) {
        int64_t sent_us = rig->now_us;
        rig_play(rig, SIDE_SERVER, "k");
        least_us = MIN(least_us, rig->now_us - sent_us);
        most_us = MAX(most_us, rig->now_us - sent_us);
    }
    ck_assert(least_us >= 800000 && least_us < 850000);
    ck_assert(most_us <= 1200000 && most_us > 1150000);
}

TEST_ROUNDS(corrupt_changes_that_many_bytes_of_the_payload_only, 8)
{
    g_autofree char *rule = g_strdup_printf("corrupt insert bytes=%d", _i + 1);
    g_autoptr(Rig) rig = rig_new_streaming(rule, false);
    g_autoptr(GByteArray) sent = script_bytes("I1");
    GByteArray *received = rig->ends[SIDE_CLIENT].received;
    for (int round = 0; round < 100; round++) {
        g_byte_array_set_size(received, 0);
        rig_send(rig, SIDE_SERVER, span_of_array(sent));
        require(received->len == sent->len, "the size changed");
        require(memcmp(received->data, sent->data, 5 + 25 + 1) == 0, "the framing changed");
        int changed = 0;
        for (guint i = 0; i < sent->len; i++)
            changed += received->data[i] != sent->data[i];
        require(changed == _i + 1, "%d bytes changed", changed);
    }
}

TEST(split_writes_its_target_in_pieces_with_gaps)
{
    g_autoptr(Rig) rig = rig_new_streaming("split keepalive size=10 gap=1ms", false);
    rig_play(rig, SIDE_SERVER, "B k C");
    const size_t expected[] = { 51, 10, 10, 3, 56 };
    const GArray *writes = rig->ends[SIDE_CLIENT].writes;
    ck_assert_uint_eq(writes->len, G_N_ELEMENTS(expected));
    ck_assert_mem_eq(writes->data, expected, sizeof expected);
    ck_assert_str_eq(rig_story(rig, SIDE_CLIENT), "B ~ +1ms +1ms k C");
}

static const char *const throttles[] = { "throttle data rate=10kB", "throttle txn rate=10kB/s",
                                         "throttle row rate=1MB; throttle any rate=10kB" };

TEST_EACH(throttle_keeps_to_its_rate, throttles)
{
    g_autoptr(Rig) rig = rig_new_streaming(throttles[_i], false);
    g_autoptr(GByteArray) bytes = script_bytes("B R");
    for (unsigned id = 0; bytes->len < 50 << 10; id++)
        script_put_insert(bytes, id, span_of_text("a value"));
    rig_send(rig, SIDE_SERVER, span_of_array(bytes));
    ck_assert(span_equal(span_of_array(rig->ends[SIDE_CLIENT].received), span_of_array(bytes)));
    ck_assert_double_eq_tol((double)rig->now_us, 5e6, 3e4);
}
