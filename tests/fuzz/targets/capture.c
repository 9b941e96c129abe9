/* Packets, through TCP reassembly to events, the audit, the diagnosis and its page. The first byte
 * picks the link type, and each packet's first byte is the time since the one before. */
#include "decoder/capture/capture.h"
#include "decoder/events/json.h"
#include "harness/decode/capture/judges.h"
#include "harness/report/html/capture_page.h"
#include "tests/fuzz/seeds.h"

#include <pcap/pcap.h>

enum { STEP_US = 400000 };

static const int link_types[] = { LINK_ETHERNET, LINK_COOKED, LINK_COOKED_2, LINK_NULL,
                                  LINK_RAW,      LINK_LOOP,   LINK_IPV4,     LINK_IPV6 };

static void check_finding(void *context G_GNUC_UNUSED, const struct finding *finding)
{
    g_autoptr(GString) json = g_string_new(NULL);
    finding_append_json(json, finding);
    require_json(span_of_string(json));
}

static void on_remark(void *judges G_GNUC_UNUSED, const char *text, bool is_flaw G_GNUC_UNUSED)
{
    g_assert_cmpuint(strlen(text), >, 0);
}

static void check_diagnoses(struct diagnoser *diagnoser, GPtrArray *notes)
{
    diagnoser_finish(diagnoser);
    g_autoptr(GPtrArray) diagnoses = diagnoser_list(diagnoser);
    for (guint i = 0; i < diagnoses->len; i++) {
        g_autoptr(GString) json = g_string_new(NULL);
        diagnosis_append_json(json, diagnoses->pdata[i]);
        require_json(span_of_string(json));
    }
    diagnoser_list_doubts(diagnoser, notes);
    g_autofree char *page = capture_as_html("fuzz", diagnoser, notes, STATUS_FAILED);
    g_assert_true(g_utf8_validate(page, -1, NULL));
}

static void run(struct span input)
{
    struct cursor cursor = { .rest = input };
    struct packet packet = { link_types[cursor_u8(&cursor) % G_N_ELEMENTS(link_types)],
                             .unix_us = 1 };
    g_autoptr(GPtrArray) parts = split_parts(cursor.rest);
    /* Without the audit, rows are only peeked at. */
    struct audit *audit = input.size % 2 ? audit_new(G_USEC_PER_SEC, check_finding, NULL) : NULL;
    struct diagnoser *diagnoser = diagnoser_new(SENDER_TIMEOUT_UNKNOWN, true);
    struct judges judges;
    struct capture *capture = capture_new(judges_init(&judges, audit, diagnoser, on_remark), NULL);
    for (guint i = 0; i < parts->len; i++) {
        cursor = (struct cursor){ .rest = span_of_bytes(parts->pdata[i]) };
        uint8_t steps = cursor_u8(&cursor);
        packet.unix_us += (int64_t)steps * STEP_US;
        packet.bytes = cursor.rest;
        packet.size_on_wire = cursor.rest.size + (steps % 2 ? 100 : 0);
        capture_feed(capture, &packet);
    }
    capture_finish(capture);
    g_assert_null(judges.audit.watches);
    check_diagnoses(diagnoser, judges.diagnosis.notes);
    judges_clear(&judges);
    diagnoser_free(diagnoser);
    audit_free(audit);
}

static void add_packets(GPtrArray *seeds, const char *path)
{
    char problem[PCAP_ERRBUF_SIZE];
    pcap_t *file = pcap_open_offline(path, problem);
    g_assert_nonnull(file);
    uint8_t link = 0;
    while (link_types[link] != pcap_datalink(file))
        link++;
    GByteArray *seed = g_byte_array_append(g_byte_array_new(), &link, 1);
    struct pcap_pkthdr *header = NULL;
    for (const u_char *packet; pcap_next_ex(file, &header, &packet) == 1;) {
        put_u8(seed, 0);
        put_part(seed, (struct span){ packet, header->caplen });
    }
    pcap_close(file);
    g_ptr_array_add(seeds, seed);
}

static void add_seeds(GPtrArray *seeds)
{
    for_each_file("tests/captures/*.pcap", add_packets, seeds);
    for_each_file("tests/captures/incidents/*-packets.pcap", add_packets, seeds);
}

FUZZ_TARGET(capture, run, add_seeds)
