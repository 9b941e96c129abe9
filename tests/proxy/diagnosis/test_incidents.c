/* Real captures, cut and damaged in every way that real ones are. Any part of one may be too little
 * to tell, but none may give another cause, and none of a healthy one may give any. */
#include "base/clock.h"
#include "decoder/capture/capture.h"
#include "harness/decode/capture/judges.h"
#include "tests/support/suite.h"

#include <pcap/pcap.h>

enum { CUTS = 60, HEADERS_SIZE = 96 };

static const struct incident {
    const char *name;
    int sender_timeout_s;
    const char *cause;
    const char *sequel; /* what is left to see once the cause has been cut off */
} incidents[] = {
    { "healthy", 2, "", NULL },
    { "tls-healthy", 2, "", NULL },
    { "locked-large", 2, "client-not-reading", NULL },
    { "tls-locked-large", 2, "client-not-reading", NULL },
    { "locked-small", 2, "client-not-replying", NULL },
    { "tls-locked-small", 2, "client-not-replying", NULL },
    { "slow-reader", 2, "client-not-replying", "client-not-reading" },
    { "table-rewrite", 60, "server-busy", "slot-in-use" },
    { "old-wal", 2, "server-busy", "slot-in-use" },
    { "stopped-walsender", 60, "server-busy", "slot-in-use" },
    { "tls-stopped-walsender", 60, "server-busy", NULL },
    { "lost-packets", 2, "network-silent", NULL },
    { "tls-lost-packets", 2, "network-silent", NULL },
    { "unsent-packets", 2, "network-silent", NULL },
    { "dropped-connection", 2, "network-silent", NULL },
    { "tls-dropped-connection", 2, "", NULL },
    { "stale-acks", 2, "slot-not-advancing", NULL },
    { "second-reader", 2, "slot-in-use", NULL },
    { "tls-second-reader", 2, "", NULL },
    { "duplicate-key", 2, "poison-message", NULL },
    { "tls-duplicate-key", 2, "", NULL },
    { "missing-publication", 2, "poison-message", NULL },
    { "shutdown-stale-acks", 60, "shutdown-blocked", NULL },
    { "shutdown-no-acks", 60, "shutdown-blocked", NULL },
    { "shutdown-locked", 60, "shutdown-blocked", NULL },
};

struct damage {
    guint first;
    guint end;
    guint drop_every; /* or 0 */
    size_t snapshot_size;
    bool doubles;
};

static void packet_clear(void *packet)
{
    g_free((void *)((struct packet *)packet)->bytes.at);
}

static GArray *read_packets(const char *name)
{
    g_autofree char *path = g_strdup_printf(TESTS_DIR "/captures/incidents/%s.pcap", name);
    char problem[PCAP_ERRBUF_SIZE];
    pcap_t *file = pcap_open_offline(path, problem);
    require(file, "%s", problem);
    GArray *packets = g_array_new(false, false, sizeof(struct packet));
    g_array_set_clear_func(packets, packet_clear);
    struct pcap_pkthdr *header = NULL;
    for (const u_char *bytes; pcap_next_ex(file, &header, &bytes) == 1;) {
        const struct packet packet = { pcap_datalink(file),
                                       SECONDS(header->ts.tv_sec) + header->ts.tv_usec,
                                       { g_memdup2(bytes, header->caplen), header->caplen },
                                       header->len };
        g_array_append_val(packets, packet);
    }
    pcap_close(file);
    return packets;
}

static void ignore_remark(void *judges G_GNUC_UNUSED, const char *text G_GNUC_UNUSED,
                          bool is_flaw G_GNUC_UNUSED)
{
}

static void feed(struct capture *capture, const GArray *packets, struct damage damage)
{
    for (guint i = damage.first; i < damage.end; i++) {
        struct packet packet = g_array_index(packets, struct packet, i);
        if (damage.snapshot_size)
            packet.bytes = span_first(packet.bytes, damage.snapshot_size);
        if (!damage.drop_every || (i + 1) % damage.drop_every)
            capture_feed(capture, &packet);
        if (damage.doubles)
            capture_feed(capture, &packet);
    }
}

/* Returns the causes, with spaces between them. */
static char *diagnose(const GArray *packets, int64_t timeout_us, struct damage damage)
{
    struct diagnoser *diagnoser = diagnoser_new(timeout_us, false);
    struct judges judges;
    struct capture *capture =
        capture_new(judges_init(&judges, NULL, diagnoser, ignore_remark), NULL);
    feed(capture, packets, damage);
    capture_finish(capture);
    diagnoser_finish(diagnoser);
    g_autoptr(GPtrArray) diagnoses = diagnoser_list(diagnoser);
    GString *causes = g_string_new(NULL);
    for (guint i = 0; i < diagnoses->len; i++)
        g_string_append_printf(causes, "%s%s", i ? " " : "",
                               cause_name(((struct diagnosis *)diagnoses->pdata[i])->cause));
    judges_clear(&judges);
    diagnoser_free(diagnoser);
    return g_string_free(causes, false);
}

static void check(const struct incident *incident, const GArray *packets, struct damage damage,
                  bool may_miss)
{
    const int64_t timeouts_us[] = { SENDER_TIMEOUT_UNKNOWN, SECONDS(incident->sender_timeout_s) };
    for (size_t i = 0; i < G_N_ELEMENTS(timeouts_us); i++) {
        g_autofree char *causes = diagnose(packets, timeouts_us[i], damage);
        bool is_excused = may_miss && (!*causes || g_strcmp0(causes, incident->sequel) == 0);
        /* A stream whose start is missing cannot always be tied to its slot. */
        g_auto(GStrv) each = g_strsplit(causes, " ", -1);
        bool is_split = damage.drop_every != 0;
        for (char **cause = each; *cause; cause++)
            is_split &=
                g_str_equal(*cause, incident->cause) || !g_strcmp0(*cause, incident->sequel);
        require(is_excused || is_split || strcmp(causes, incident->cause) == 0,
                "%s, %s its timeout, packets %u to %u, dropping each %u, cut to %zu, gave \"%s\"",
                incident->name, i ? "with" : "without", damage.first + 1, damage.end,
                damage.drop_every, damage.snapshot_size, causes);
    }
}

TEST_EACH(a_whole_capture_gives_its_cause_even_if_each_packet_is_there_twice, incidents)
{
    g_autoptr(GArray) packets = read_packets(incidents[_i].name);
    check(&incidents[_i], packets, (struct damage){ .end = packets->len }, false);
    check(&incidents[_i], packets, (struct damage){ .end = packets->len, .doubles = true }, false);
}

TEST_EACH(no_part_of_a_capture_gives_another_cause, incidents)
{
    g_autoptr(GArray) packets = read_packets(incidents[_i].name);
    g_autoptr(GRand) random = seeded_random(_i);
    for (int i = 0; i < CUTS; i++) {
        guint cut = g_rand_int(random) % packets->len;
        check(&incidents[_i], packets, (struct damage){ .end = cut }, true);
        check(&incidents[_i], packets, (struct damage){ .first = cut, .end = packets->len }, true);
    }
}

TEST_EACH(missing_packets_and_payloads_give_no_other_cause, incidents)
{
    g_autoptr(GArray) packets = read_packets(incidents[_i].name);
    check(&incidents[_i], packets,
          (struct damage){ .end = packets->len, .snapshot_size = HEADERS_SIZE }, true);
    for (guint every = 5; every < 60; every++)
        check(&incidents[_i], packets, (struct damage){ .end = packets->len, .drop_every = every },
              true);
}
