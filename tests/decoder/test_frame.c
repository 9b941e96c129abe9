#include "decoder/session.h"
#include "tests/support/messages.h"
#include "tests/support/suite.h"

static const struct {
    const char *hex;
    enum frame_status status;
    size_t size;
} frames[] = {
    { "", FRAME_INCOMPLETE, 0 },
    { "5a 000000", FRAME_INCOMPLETE, 0 },
    { "63 00000004", FRAME_FOUND, 5 },
    { "5a 00000005", FRAME_INCOMPLETE, 0 },
    { "5a 00000005 49 5a", FRAME_FOUND, 6 },
    { "64 00000003", FRAME_INVALID, 0 },
    { "64 40000000", FRAME_INCOMPLETE, 0 },
    { "64 40000001", FRAME_INVALID, 0 },
    { "64 ffffffff", FRAME_INVALID, 0 },
    { "00 00000004", FRAME_INVALID, 0 },
};

TEST_EACH(frames_are_told_by_their_header, frames)
{
    g_autoptr(GByteArray) input = bytes_from_hex(frames[_i].hex);
    struct frame frame;
    ck_assert_int_eq(frame_find(span_of_array(input), &frame), frames[_i].status);
    if (frames[_i].status == FRAME_FOUND)
        ck_assert_uint_eq(frame.size, frames[_i].size);
}

/* A frame is found in every prefix that holds its head, and in no shorter one. */
TEST_ROUNDS(frames_do_not_depend_on_reads, 4)
{
    g_autoptr(GRand) random = seeded_random(_i);
    for (int i = 0; i < 100; i++) {
        g_autoptr(GByteArray) input = g_byte_array_new();
        size_t start = frame_start(input, (uint8_t)g_rand_int_range(random, 1, 256));
        for (int left = g_rand_int_range(random, 0, 2 * FRAME_HEAD_SIZE); left > 0; left--)
            put_u8(input, (uint8_t)g_rand_int(random));
        frame_finish(input, start);
        size_t size = input->len;
        put_u32(input, g_rand_int(random));
        for (size_t arrived = 0; arrived <= input->len; arrived++) {
            struct frame frame;
            bool found =
                frame_find(span_first(span_of_array(input), arrived), &frame) == FRAME_FOUND;
            require(found == (arrived >= MIN(size, FRAME_HEAD_SIZE)), "%zu of %zu", arrived, size);
            require(!found || (frame.size == size && frame.bytes.size == MIN(arrived, size)),
                    "%zu of %zu", arrived, size);
        }
    }
}

static const struct {
    const char *hex;
    enum frame_status status;
    enum first_packet kind;
} first_packets[] = {
    { "00000008 04d2162f", FRAME_FOUND, PACKET_SSL_REQUEST },
    { "00000008 04d21630", FRAME_FOUND, PACKET_GSS_REQUEST },
    { "00000010 04d2162e 00000001 00000002", FRAME_FOUND, PACKET_CANCEL },
    { "00000009 00030000 00", FRAME_FOUND, PACKET_STARTUP },
    { "00000009 00030002 00", FRAME_FOUND, PACKET_STARTUP },
    { "00000008 00020000", FRAME_FOUND, PACKET_UNKNOWN },
    { "00000009 00030000", FRAME_INCOMPLETE, 0 },
    { "00000007 000300", FRAME_INVALID, 0 },
    { "00002715", FRAME_INVALID, 0 },
    { "16", FRAME_INVALID, 0 },
    { "47 45 54", FRAME_INVALID, 0 },
};

TEST_EACH(first_packets_are_told_apart, first_packets)
{
    g_autoptr(GByteArray) input = bytes_from_hex(first_packets[_i].hex);
    struct frame frame;
    ck_assert_int_eq(frame_find_first_packet(span_of_array(input), &frame),
                     first_packets[_i].status);
    if (first_packets[_i].status == FRAME_FOUND)
        ck_assert_int_eq(first_packet_kind(&frame), first_packets[_i].kind);
}

static struct wal_event feed(struct session *session, enum side from, uint8_t type,
                             struct span body)
{
    static GByteArray *bytes; /* the event borrows from it */
    bytes = bytes ? g_byte_array_set_size(bytes, 0) : g_byte_array_new();
    pack_frame(bytes, type, body);
    struct frame frame;
    ck_assert_int_eq((type ? frame_find : frame_find_first_packet)(span_of_array(bytes), &frame),
                     FRAME_FOUND);
    struct wal_event event;
    session_read(session, from, &frame, &event);
    return event;
}

static struct wal_event open_session(struct session *session, const char *replication)
{
    g_autoptr(GByteArray) startup = g_byte_array_new();
    put_all(startup, "4ssss1", 3 << 16, "user", "ann", "replication", replication, 0);
    session_init(session);
    return feed(session, SIDE_CLIENT, FRAME_FIRST_PACKET, span_of_array(startup));
}

static const struct {
    const char *value;
    enum connection_kind kind;
} replication_values[] = {
    { "database", CONNECTION_LOGICAL }, { "true", CONNECTION_PHYSICAL },
    { "ON", CONNECTION_PHYSICAL },      { "1", CONNECTION_PHYSICAL },
    { "y", CONNECTION_PHYSICAL },       { "off", CONNECTION_ORDINARY },
    { "0", CONNECTION_ORDINARY },       { "Database", CONNECTION_ORDINARY },
    { "", CONNECTION_ORDINARY },
};

TEST_EACH(startup_tells_the_kind_of_connection, replication_values)
{
    struct session session;
    struct wal_event event = open_session(&session, replication_values[_i].value);
    ck_assert_str_eq(json_of(&event),
                     "{\"type\":\"connect\",\"user\":\"ann\",\"database\":\"ann\"}");
    ck_assert_int_eq(session.kind, replication_values[_i].kind);
    session_clear(&session);
}

static const struct {
    const char *replication;
    const char *query;
    uint8_t reply;
    enum event_type type;
} copies[] = {
    { "database", "START_REPLICATION SLOT s LOGICAL 0/0", 'W', EVENT_KEEPALIVE },
    { "database", "START_REPLICATION SLOT s LOGICAL 0/0", 'E', EVENT_OTHER },
    { "database", "START_REPLICATION SLOT s PHYSICAL 0/0", 'W', EVENT_OTHER },
    { "true", "START_REPLICATION 0/0", 'W', EVENT_OTHER },
    { "database", "COPY public.t (id) TO STDOUT", 'H', EVENT_COPY },
    { "database", "BASE_BACKUP", 'H', EVENT_OTHER },
    { "false", "COPY t TO STDOUT", 'H', EVENT_OTHER },
};

TEST_EACH(copy_data_means_what_the_command_asked_for, copies)
{
    struct session session;
    open_session(&session, copies[_i].replication);
    g_autoptr(GByteArray) query = g_byte_array_new();
    put_all(query, "s", copies[_i].query);
    feed(&session, SIDE_CLIENT, 'Q', span_of_array(query));
    feed(&session, SIDE_SERVER, copies[_i].reply, (struct span){ 0 });
    const struct span like_keepalive = span_of_text("k, and 17 others.\n");
    ck_assert_int_eq(feed(&session, SIDE_SERVER, 'd', like_keepalive).type, copies[_i].type);
    feed(&session, SIDE_SERVER, 'N', (struct span){ 0 });
    ck_assert_int_eq(feed(&session, SIDE_SERVER, 'd', like_keepalive).type, copies[_i].type);
    feed(&session, SIDE_SERVER, 'Z', span_of_text("I"));
    ck_assert_int_eq(feed(&session, SIDE_SERVER, 'd', like_keepalive).type, EVENT_OTHER);
    session_clear(&session);
}
