/* What no rule touches comes out as it went in, and costs little memory on the way. */
#include "tests/support/suite.h"

#include "tests/support/rig.h"
#include "tests/support/script.h"

#define BYTES(text) ((struct span){ (const uint8_t *)(text), sizeof(text) - 1 })
#define SSL_REQUEST "\0\0\0\x08\x04\xd2\x16\x2f"
#define GSS_REQUEST "\0\0\0\x08\x04\xd2\x16\x30"

static GByteArray *random_bytes(GRand *random, int size_max)
{
    GByteArray *bytes = g_byte_array_new();
    for (int left = g_rand_int_range(random, 0, size_max); left > 0; left--)
        put_u8(bytes, (uint8_t)g_rand_int(random));
    return bytes;
}

#define PICK(random, table) (table)[g_rand_int_range(random, 0, G_N_ELEMENTS(table))]

/* Well-formed messages of every phase, now and then with a damaged body or out of place. */
static void put_random_message(GByteArray *out, enum side from, GRand *random)
{
    static const char *const queries[] = { SCRIPT_START_REPLICATION, "START_REPLICATION 0/0",
                                           "START_REPLICATION SLOT s LOGICAL 0/0",
                                           "COPY public.t TO STDOUT", "select 1" };
    static const char *const scripts[] = {
        "B1 R I1 U1 D1 C1", "b Y Ru Iu2 P", "S1 E", "k N", "I3", "B2"
    };
    g_autoptr(GByteArray) noise = random_bytes(random, g_rand_boolean(random) ? 50 : 3000);
    g_autoptr(GByteArray) script = script_bytes(from == SIDE_CLIENT ? "a1" : PICK(random, scripts));
    switch (g_rand_int_range(random, 0, 12)) {
    case 0:
        script_put_frame(out, (uint8_t)PICK(random, "dddWWHKEZPQcCD-") ?: 'X',
                         span_of_array(noise));
        break;
    case 1:
        script_put_insert(out, 1, span_of_array(noise));
        break;
    case 2:
        if (from == SIDE_CLIENT)
            script_put_query(out, PICK(random, queries));
        else
            script_put_frame(out, 'W', BYTES("\0\0\0"));
        break;
    case 3:
        script->data[g_rand_int_range(random, 5, 20)] ^= 0x20;
        /* fall through */
    default:
        put_span(out, span_of_array(script));
    }
}

static void end_stream(struct rig *rig, enum side from)
{
    rig->relay.flows[from].ended = true;
    rig_run(rig);
}

/* These make the relay read, hold and pace messages, but change no byte. */
static const char *const harmless_rules[] = {
    "",
    "drop any match=never-there; drop txn table=absent; corrupt row table=absent",
    "delay inside any for=1ms jitter=1ms; split data size=500; freeze after txn",
    "throttle any rate=1MB",
    "set data to lsn=+0; set ack to flush=-0",
};

TEST_EACH(output_equals_input_however_it_is_split, harmless_rules)
{
    for (int round = 0; round < 60; round++) {
        g_autoptr(GRand) random = seeded_random(round);
        g_autoptr(Rig) rig = rig_new_streaming(harmless_rules[_i], round % 2);
        rig->random = random;
        GByteArray *sent[2] = { g_byte_array_new(), g_byte_array_new() };
        for (int turn = 0; turn < 40; turn++) {
            enum side from = g_rand_int_range(random, 0, 3) ? SIDE_SERVER : SIDE_CLIENT;
            size_t start = sent[from]->len;
            for (int count = g_rand_int_range(random, 1, 4); count > 0; count--)
                put_random_message(sent[from], from, random);
            rig_send(rig, from, span_skip(span_of_array(sent[from]), start));
        }
        for (enum side from = SIDE_CLIENT; from <= SIDE_SERVER; from++) {
            g_autoptr(GByteArray) garbage = random_bytes(random, 12);
            put_span(sent[from], span_of_array(garbage));
            rig_send(rig, from, span_of_array(garbage));
            end_stream(rig, from);
            require(flow_is_done(&rig->relay.flows[from]), "round %d: not done", round);
            require(span_equal(span_of_array(rig->ends[side_opposite(from)].received),
                               span_of_array(sent[from])),
                    "round %d: the %s's bytes changed", round, side_name(from));
            g_byte_array_unref(sent[from]);
        }
    }
}

#define STARTUP "\0\0\0\x10\0\3\0\0user\0a\0\0"
#define CANCEL                                                                                     \
    "\0\0\0\x10\x04\xd2\x16\x2e"                                                                   \
    "pid.key."
#define SIZED(text) text, sizeof(text) - 1

static const struct {
    const char *sent;
    size_t size;
    size_t answered; /* the bytes at the start that the server never gets */
    const char *answer;
    const char *note;
} openings[] = {
    { SIZED(STARTUP), 0, "", "from the rig, SQL, user \"a\", database \"a\"" },
    { SIZED(SSL_REQUEST STARTUP), 8, "N", "SQL" },
    { SIZED(GSS_REQUEST SSL_REQUEST STARTUP), 16, "NN", "SQL" },
    { SIZED(SSL_REQUEST CANCEL), 8, "N", "a cancel request" },
    { SIZED("GET / HTTP/1.1\r\n\r\n"), 0, "", "cannot parse it" },
    { SIZED(STARTUP "Q\0\0\0\1 and so on"), 0, "", "cannot parse what the client sends" },
};

TEST_EACH(only_requests_for_encryption_are_answered_by_the_relay, openings)
{
    for (int round = 0; round < 20; round++) {
        g_autoptr(GRand) random = seeded_random(round);
        g_autoptr(Rig) rig = rig_new("", false);
        rig->random = random;
        struct span sent = { (const uint8_t *)openings[_i].sent, openings[_i].size };
        rig_send(rig, SIDE_CLIENT, sent);
        ck_assert(span_equal(span_of_array(rig->ends[SIDE_SERVER].received),
                             span_skip(sent, openings[_i].answered)));
        ck_assert(span_is(span_of_array(rig->ends[SIDE_CLIENT].received), openings[_i].answer));
        assert_contains(rig->notes->str, openings[_i].note);
    }
}

TEST(a_message_that_cannot_be_parsed_is_forwarded_and_mentioned_once)
{
    g_autoptr(Rig) rig = rig_new_streaming("", false);
    g_autoptr(GByteArray) bytes = script_bytes("B");
    bytes->data[30] = 'C';
    for (int i = 0; i < 2; i++)
        rig_send(rig, SIDE_SERVER, span_of_array(bytes));
    ck_assert_str_eq(rig_story(rig, SIDE_CLIENT), "C C");
    const char *note = strstr(rig->notes->str, "cannot parse");
    ck_assert(note && !strstr(note + 1, "cannot parse"));
}

TEST(untouched_messages_go_out_in_one_write)
{
    g_autoptr(Rig) rig = rig_new_streaming("drop insert table=absent", false);
    rig_play(rig, SIDE_SERVER, "B R I1 I2 C k B U1 C");
    ck_assert_uint_eq(rig->ends[SIDE_CLIENT].writes->len, 1);
}

static const struct {
    const char *rule;
    bool holds;
} long_message_rules[] = {
    { "", false },
    { "set insert table=u to new.v=x", false },
    { "cut after insert table=t", false },
    { "drop txn xid=99", false },
    { "drop insert new.id=2", true },
    { "corrupt insert", true },
};

TEST_EACH(a_long_message_is_held_only_if_a_rule_needs_all_of_it, long_message_rules)
{
    g_autoptr(Rig) rig = rig_new_streaming(long_message_rules[_i].rule, false);
    g_autofree char *value = g_strnfill(100000, 'x');
    g_autoptr(GByteArray) bytes = script_bytes("B R");
    guint before = bytes->len;
    script_put_insert(bytes, 1, span_of_text(value));
    rig_send(rig, SIDE_SERVER, span_first(span_of_array(bytes), bytes->len - 1));
    ck_assert_uint_eq(rig->ends[SIDE_CLIENT].received->len,
                      long_message_rules[_i].holds ? before : bytes->len - 1);
}

static const char *const obstacles[] = { "", "delay insert", "throttle insert rate=1",
                                         "duplicate insert copies=1000" };

TEST_EACH(a_flow_that_cannot_send_stops_taking_input, obstacles)
{
    g_autoptr(Rig) rig = rig_new_streaming(obstacles[_i], false);
    rig->ends[SIDE_CLIENT].is_full = _i == 0 || _i == 3;
    struct flow *flow = &rig->relay.flows[SIDE_SERVER];
    g_autoptr(GByteArray) bytes = script_bytes("I1 I2 I3 I4 I5 I6 I7 I8");
    for (size_t taken = 0; flow_wants_input(flow); taken += bytes->len) {
        require(taken < 2 << 20, "it took %zu bytes", taken);
        flow_feed(flow, span_of_array(bytes), 0);
    }
    ck_assert_uint_lt(flow->outbox.ready.size, 2 << 20);
    ck_assert(flow_wants_input(&rig->relay.flows[SIDE_CLIENT]));
}
