#include "tests/support/messages.h"
#include "tests/support/suite.h"

/* Table 7 is s.t (id int key, v text), and transaction 9 the one that is open. */
#define RELATION                                                                                   \
    "52 00000007 7300 7400 64 0002 01 696400 00000017 ffffffff 00 7600 00000019 ffffffff"
#define BEGIN "42 0000000000000020 0000000000000001 00000009"
#define BLOCK "53 00000009 01"
#define POSITIONS "0000000000000020 0000000000000030 0000000000000001"
#define TIME "'time':'2000-01-01T00:00:00.000001Z'"

static const struct {
    const char *opener;
    const char *hex;
    const char *json; /* after the type and the lsn */
} messages[] = {
    { NULL, BEGIN, "begin 'xid':9,'final_lsn':'0/20'," TIME },
    { BEGIN, "43 00" POSITIONS, "commit 'xid':9,'commit_lsn':'0/20','end_lsn':'0/30'," TIME },
    { BEGIN, "4f 0000000100000002 6e00", "origin 'xid':9,'origin_lsn':'1/2','name':'n'" },
    { BEGIN, RELATION,
      "relation 'xid':9,'oid':7,'schema':'s','table':'t','identity':'default','columns':["
      "{'name':'id','type_oid':23,'typmod':-1,'key':true},"
      "{'name':'v','type_oid':25,'typmod':-1,'key':false}]" },
    { BEGIN, "59 00004000 00 696e743400",
      "type 'xid':9,'oid':16384,'schema':'pg_catalog','name':'int4'" },
    { BEGIN, "49 00000007 4e 0002 74 00000001 31 6e",
      "insert 'xid':9,'schema':'s','table':'t','new':{'id':'1','v':null}" },
    { BEGIN, "55 00000007 4b 0002 74 00000001 31 6e 4e 0002 74 00000001 32 75",
      "update 'xid':9,'schema':'s','table':'t','key':{'id':'1'},'new':{'id':'2'},"
      "'unchanged':['v']" },
    { BEGIN, "44 00000007 4f 0002 74 00000001 31 6e",
      "delete 'xid':9,'schema':'s','table':'t','old':{'id':'1','v':null}" },
    { BEGIN, "49 00000008 4e 0002 74 00000000 62 00000002 00ff",
      "insert 'xid':9,'oid':8,'new':{'1':'','2':{'binary':'00ff'}}" },
    { BEGIN, "54 00000002 02 00000007 00000008",
      "truncate 'xid':9,'tables':[{'schema':'s','table':'t'},{'oid':8}],'cascade':false,"
      "'restart_identity':true" },
    { NULL, "4d 00 0000000000000010 7000 00000002 6869",
      "message 'transactional':false,'prefix':'p','content':'hi'" },
    { NULL, BLOCK, "stream_start 'xid':9,'first':true" },
    { BLOCK, "49 0000000a 00000007 4e 0002 6e 6e",
      "insert 'xid':10,'top_xid':9,'schema':'s','table':'t','new':{'id':null,'v':null}" },
    { BLOCK, "45", "stream_stop 'xid':9" },
    { NULL, "63 00000009 00" POSITIONS,
      "stream_commit 'xid':9,'commit_lsn':'0/20','end_lsn':'0/30'," TIME },
    { NULL, "41 00000009 0000000a", "stream_abort 'xid':9,'subxid':10" },
    { NULL, "41 00000009 0000000a 0000000000000030 0000000000000001",
      "stream_abort 'xid':9,'subxid':10,'abort_lsn':'0/30'," TIME },
    { NULL, "62" POSITIONS "00000009 6700",
      "begin_prepare 'xid':9,'gid':'g','prepare_lsn':'0/20','end_lsn':'0/30'," TIME },
    { NULL, "50 00" POSITIONS "00000009 00",
      "prepare 'xid':9,'gid':'','prepare_lsn':'0/20','end_lsn':'0/30'," TIME },
    { NULL, "70 00" POSITIONS "00000009 6700",
      "stream_prepare 'xid':9,'gid':'g','prepare_lsn':'0/20','end_lsn':'0/30'," TIME },
    { NULL, "4b 00" POSITIONS "00000009 6700",
      "commit_prepared 'xid':9,'gid':'g','commit_lsn':'0/20','end_lsn':'0/30'," TIME },
    { NULL,
      "72 00 0000000000000020 0000000000000030 0000000000000002 0000000000000001"
      "00000009 6700",
      "rollback_prepared 'xid':9,'gid':'g','prepare_end_lsn':'0/20','end_lsn':'0/30',"
      "'prepare_time':'2000-01-01T00:00:00.000002Z'," TIME },
    { NULL, "5a", "raw 'data':'Z','error':'it is not a pgoutput message'" },
    { BLOCK, "45 45", "raw 'data':'EE','error':'bytes are left over at its end'" },
    { BEGIN, "44 61616161 4e", "raw 'data':'DaaaaN','error':'the old row is missing'" },
    { BEGIN, "49 61616161 4e 6161", "raw 'data':'IaaaaNaa','error':'it is cut short'" },
};

static char *read_hex(struct stream *stream, const char *hex)
{
    g_autoptr(GByteArray) payload = bytes_from_hex(hex);
    g_autoptr(GByteArray) body = xlog_data(0x10, span_of_array(payload));
    struct wal_event event;
    stream_read(stream, SIDE_SERVER, span_of_array(body), &event);
    return g_strdelimit(g_strdup(json_of(&event)), "\"", '\'');
}

TEST_EACH(each_message_gives_its_event, messages)
{
    g_autoptr(Stream) stream = stream_new(&plugin_pgoutput);
    g_free(read_hex(stream, RELATION));
    if (messages[_i].opener)
        g_free(read_hex(stream, messages[_i].opener));
    g_autofree char *json = read_hex(stream, messages[_i].hex);
    g_auto(GStrv) parts = g_strsplit(messages[_i].json, " ", 2);
    g_autofree char *expected =
        g_strdup_printf("{'type':'%s','lsn':'0/10',%s}", parts[0], parts[1]);
    ck_assert_str_eq(json, expected);
}

/* The protocol, written out again. Digits are sizes, s is a string, c counted bytes, x the xid of a
 * stream block, R columns, T tables, and K, O and N rows. */
static const struct {
    uint8_t tag;
    enum event_type type;
    const char *layout;
} grammar[] = {
    { 'B', EVENT_BEGIN, "884" },
    { 'C', EVENT_COMMIT, "1888" },
    { 'O', EVENT_ORIGIN, "8s" },
    { 'R', EVENT_RELATION, "xoss1R" },
    { 'Y', EVENT_TYPE, "x4ss" },
    { 'I', EVENT_INSERT, "xoN" },
    { 'U', EVENT_UPDATE, "xoN" },
    { 'U', EVENT_UPDATE, "xoKN" },
    { 'U', EVENT_UPDATE, "xoON" },
    { 'D', EVENT_DELETE, "xoK" },
    { 'D', EVENT_DELETE, "xoO" },
    { 'T', EVENT_TRUNCATE, "xT" },
    { 'M', EVENT_MESSAGE, "x18sc" },
    { 'S', EVENT_STREAM_START, "41" },
    { 'E', EVENT_STREAM_STOP, "" },
    { 'c', EVENT_STREAM_COMMIT, "41888" },
    { 'A', EVENT_STREAM_ABORT, "44" },
    { 'A', EVENT_STREAM_ABORT, "4488" },
    { 'b', EVENT_BEGIN_PREPARE, "8884s" },
    { 'P', EVENT_PREPARE, "18884s" },
    { 'p', EVENT_STREAM_PREPARE, "18884s" },
    { 'K', EVENT_COMMIT_PREPARED, "18884s" },
    { 'r', EVENT_ROLLBACK_PREPARED, "188884s" },
};

struct generator {
    GRand *random;
    GByteArray *out;
    bool in_block;
};

static unsigned below(const struct generator *generator, int limit)
{
    return (unsigned)g_rand_int_range(generator->random, 0, limit);
}

static void generate_bytes(const struct generator *generator, unsigned count, unsigned lowest)
{
    while (count--)
        put_u8(generator->out, (uint8_t)(lowest + below(generator, 256 - (int)lowest)));
}

static void generate(const struct generator *generator, const char *layout);

static void generate_list(const struct generator *generator, char part)
{
    static const char kinds[] = "nutb";
    unsigned count = below(generator, 6);
    if (part == 'T')
        put_all(generator->out, "41", count, below(generator, 4));
    else if (part == 'R')
        put_all(generator->out, "2", count);
    else
        put_all(generator->out, "12", part, count);
    while (count--) {
        if (part == 'T' || part == 'R') {
            generate(generator, part == 'T' ? "o" : "1sy4");
            continue;
        }
        unsigned kind = below(generator, 4);
        put_u8(generator->out, (uint8_t)kinds[kind]);
        generate(generator, kind < 2 ? "" : "c");
    }
}

static void generate(const struct generator *generator, const char *layout)
{
    static const unsigned types[] = { 16, 17, 20, 23, 25, 700, 701, 1007, 1082, 1184, 1700, 16384 };
    for (; *layout; layout++) {
        unsigned size = below(generator, 10);
        if (g_ascii_isdigit(*layout)) {
            generate_bytes(generator, (unsigned)g_ascii_digit_value(*layout), 0);
        } else if (*layout == 'x') {
            generate_bytes(generator, generator->in_block ? 4 : 0, 0);
        } else if (*layout == 'o') {
            put_u32(generator->out, size);
        } else if (*layout == 'y') {
            put_u32(generator->out, types[below(generator, G_N_ELEMENTS(types))]);
        } else if (*layout == 's') {
            generate_bytes(generator, size, 1);
            put_u8(generator->out, 0);
        } else if (*layout == 'c') {
            put_u32(generator->out, size);
            generate_bytes(generator, size, 0);
        } else {
            generate_list(generator, *layout);
        }
    }
}

/* Returns the type of the event, which has been printed and has encoded to the same bytes. */
static enum event_type round_trip(struct stream *stream, enum side from, struct span body)
{
    /* A copy of the exact size lets the sanitizer see a read past the end. */
    g_autofree uint8_t *copy = g_memdup2(body.at, body.size);
    struct wal_event event;
    stream_read(stream, from, (struct span){ copy, body.size }, &event);
    const char *json = json_of(&event);
    g_autoptr(GByteArray) encoded = g_byte_array_new();
    stream_encode(stream, &event, encoded);
    require(span_equal(span_of_array(encoded), body), "encoding changed %s", json);
    require(g_utf8_validate(json, -1, NULL), "%s", json);
    return event.type;
}

/* Damage is tried on a stream that reads ahead, so that the real one keeps its state. */
static void try_damaged(const struct stream *stream, GRand *random, GByteArray *body, uint8_t tag)
{
    int size = g_rand_int_range(random, XLOG_HEADER_SIZE, (int)body->len);
    g_autoptr(Stream) ahead = stream_new_ahead_of(stream);
    enum event_type type = round_trip(ahead, SIDE_SERVER, (struct span){ body->data, size });
    bool is_short_abort = tag == 'A' && size == XLOG_HEADER_SIZE + 9;
    require(type == EVENT_RAW || is_short_abort, "%c was taken at %d bytes", tag, size);

    uint8_t flip = (uint8_t)g_rand_int(random);
    body->data[size] ^= flip;
    round_trip(ahead, SIDE_SERVER, span_of_array(body));
    body->data[size] ^= flip;
}

TEST_ROUNDS(encoding_undoes_parsing_for_every_message, 4)
{
    g_autoptr(GRand) random = seeded_random(_i);
    g_autoptr(Stream) stream = stream_new(&plugin_pgoutput);
    bool in_block = false;
    event_types seen = 0;
    for (int i = 0; i < 3000; i++) {
        g_autoptr(GByteArray) body = bytes_from_hex("77");
        const struct generator generator = { random, body, in_block };
        unsigned row = below(&generator, G_N_ELEMENTS(grammar));
        generate(&generator, "888");
        put_u8(body, grammar[row].tag);
        generate(&generator, grammar[row].layout);

        try_damaged(stream, random, body, grammar[row].tag);
        enum event_type type = round_trip(stream, SIDE_SERVER, span_of_array(body));
        require(type == grammar[row].type, "%c came as %s", grammar[row].tag,
                event_type_name(type));
        seen |= EVENT_BIT(type);
        if (strchr("SEBbCP", grammar[row].tag))
            in_block = type == EVENT_STREAM_START;
    }
    ck_assert_uint_eq(seen, EVENTS_DATA & ~EVENTS(RAW));
}

TEST(encoding_undoes_parsing_for_keepalives_and_acks)
{
    g_autoptr(GRand) random = seeded_random(0);
    g_autoptr(Stream) stream = stream_new(&plugin_pgoutput);
    for (int i = 0; i < 200; i++) {
        g_autoptr(GByteArray) keepalive = bytes_from_hex("6b");
        generate(&(struct generator){ random, keepalive, false }, "881");
        ck_assert(round_trip(stream, SIDE_SERVER, span_of_array(keepalive)) == EVENT_KEEPALIVE);
        g_autoptr(GByteArray) ack = bytes_from_hex("72");
        generate(&(struct generator){ random, ack, false }, i % 2 ? "88881" : "88881c");
        ck_assert(round_trip(stream, SIDE_CLIENT, span_of_array(ack)) == EVENT_ACK);
    }
}
