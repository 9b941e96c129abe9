#include "tests/fuzz/seeds.h"

#include <glob.h>
#include <pcap/pcap.h>

void add_seed(GPtrArray *seeds, struct span bytes)
{
    GByteArray *seed = g_byte_array_new();
    put_span(seed, bytes);
    g_ptr_array_add(seeds, seed);
}

void for_each_file(const char *pattern, void (*add)(GPtrArray *, const char *), GPtrArray *seeds)
{
    g_autofree char *whole = g_build_filename(TESTS_DIR, "..", pattern, NULL);
    glob_t found;
    if (glob(whole, 0, NULL, &found) != 0)
        g_error("no file is called %s", whole);
    for (size_t i = 0; i < found.gl_pathc; i++)
        add(seeds, found.gl_pathv[i]);
    globfree(&found);
}

static void add_file(GPtrArray *seeds, const char *path)
{
    g_autofree char *contents = NULL;
    gsize size = 0;
    g_assert_true(g_file_get_contents(path, &contents, &size, NULL));
    add_seed(seeds, (struct span){ (const uint8_t *)contents, size });
}

void add_files(GPtrArray *seeds, const char *pattern)
{
    for_each_file(pattern, add_file, seeds);
}

static struct span tcp_segment_of(struct span packet, int link_type)
{
    struct span ip = span_skip(packet, link_type == DLT_EN10MB      ? 14
                                       : link_type == DLT_LINUX_SLL ? 16
                                                                    : 20);
    return span_skip(ip, ip.at[0] >> 4 == 6 ? 40 : (ip.at[0] & 0xF) * 4U);
}

/* Each capture is one whole connection in order, so this need not rely on the code under test. */
static void add_conversation(GPtrArray *seeds, const char *path)
{
    char problem[PCAP_ERRBUF_SIZE];
    pcap_t *capture = pcap_open_offline(path, problem);
    g_assert_nonnull(capture);
    GByteArray *seed = g_byte_array_new();
    uint32_t client_ports = 0;
    uint32_t last_sequence[2] = { 0 };
    enum side turn = SIDE_CLIENT;
    struct pcap_pkthdr *header = NULL;
    for (const u_char *packet; pcap_next_ex(capture, &header, &packet) == 1;) {
        struct span tcp =
            tcp_segment_of((struct span){ packet, header->caplen }, pcap_datalink(capture));
        client_ports = client_ports ? client_ports : load_u32(tcp.at);
        enum side from = load_u32(tcp.at) == client_ports ? SIDE_CLIENT : SIDE_SERVER;
        struct span payload = span_skip(tcp, (tcp.at[12] >> 4) * 4U);
        if (payload.size == 0 || load_u32(tcp.at + 4) == last_sequence[from])
            continue;
        last_sequence[from] = load_u32(tcp.at + 4);
        if (from != turn)
            put_part(seed, (struct span){ 0 });
        turn = from;
        put_span(seed, payload);
    }
    pcap_close(capture);
    g_ptr_array_add(seeds, seed);
}

void add_conversations(GPtrArray *seeds)
{
    for_each_file("tests/captures/*.pcap", add_conversation, seeds);
}

static void visit_part(struct session *session, enum side from, struct span part,
                       event_visitor visit, void *context)
{
    bool is_first = session->phase == PHASE_OPENING && from == SIDE_CLIENT;
    struct frame frame;
    while ((is_first ? frame_find_first_packet : frame_find)(part, &frame) == FRAME_FOUND &&
           frame_is_whole(&frame)) {
        struct wal_event event;
        session_read(session, from, &frame, &event);
        visit(session, &frame, &event, context);
        part = span_skip(part, frame.size);
    }
}

void visit_captured_events(event_visitor visit, void *context)
{
    g_autoptr(GPtrArray) conversations =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
    add_conversations(conversations);
    for (guint i = 0; i < conversations->len; i++) {
        g_autoptr(GPtrArray) parts = split_parts(span_of_array(conversations->pdata[i]));
        struct session session;
        session_init(&session);
        for (guint turn = 0; turn < parts->len; turn++)
            visit_part(&session, turn % 2, span_of_bytes(parts->pdata[turn]), visit, context);
        session_clear(&session);
    }
}
