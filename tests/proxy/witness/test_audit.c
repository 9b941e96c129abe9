/* Stories are in the words of script.h, and these: "@7" connects and starts at position 7, "+2s"
 * lets time pass, "~2s" does so without ticks as in a capture, "xc" and "xs" are a close by the
 * client and by the server, "?B7" is sent by the server but withheld, "full" is a client that stops
 * reading, and "new" makes the slot anew. */
#include "base/units.h"
#include "proxy/witness/follower.h"
#include "tests/support/script.h"
#include "tests/support/suite.h"

#include <stdlib.h>

struct stage {
    struct audit *audit;
    struct follower follower;
    unsigned connections;
    int64_t now_us;
    GString *kinds;
    GString *lines;
    size_t read_size;
};

static void keep_finding(void *context, const struct finding *finding)
{
    struct stage *stage = context;
    g_string_append_printf(stage->kinds, "%s%s", stage->kinds->len ? " " : "", finding->kind);
    finding_append_text(stage->lines, finding);
}

/* Takes `bytes` over. */
static void deliver(struct stage *stage, enum side from, GByteArray *bytes)
{
    for (struct span rest = span_of_array(bytes); rest.size;
         rest = span_skip(rest, stage->read_size))
        follower_take(&stage->follower, from, span_first(rest, stage->read_size), stage->now_us);
    g_byte_array_unref(bytes);
}

static void converse(struct stage *stage, const char *command, uint8_t answer)
{
    GByteArray *bytes = g_byte_array_new();
    script_put_query(bytes, command);
    deliver(stage, SIDE_CLIENT, bytes);
    script_put_frame(bytes = g_byte_array_new(), answer, span_of_text("..."));
    deliver(stage, SIDE_SERVER, bytes);
}

static void disconnect(struct stage *stage)
{
    if (!stage->follower.watch)
        return;
    watch_free(stage->follower.watch, stage->now_us);
    follower_clear(&stage->follower);
    stage->follower.watch = NULL;
}

static void log_in(struct stage *stage)
{
    disconnect(stage);
    follower_init(&stage->follower, watch_new(stage->audit, ++stage->connections, "db"), NULL);
    GByteArray *startup = g_byte_array_new();
    script_put_startup(startup, "database");
    deliver(stage, SIDE_CLIENT, startup);
}

static void play_word(struct stage *stage, const char *word)
{
    int64_t pause_us = 0;
    if (word[0] == '+' && parse_duration(word + 1, &pause_us)) {
        for (int i = 0; i < 20; i++)
            audit_tick(stage->audit, stage->now_us += pause_us / 20);
    } else if (word[0] == '~' && parse_duration(word + 1, &pause_us)) {
        stage->now_us += pause_us;
    } else if (word[0] == '@') {
        g_autofree char *start = g_strdup_printf(
            "START_REPLICATION SLOT s LOGICAL 0/%lX (proto_version '3', publication_names 'p')",
            strtoul(word + 1, NULL, 10));
        log_in(stage);
        converse(stage, start, FRAME_COPY_BOTH);
    } else if (strcmp(word, "new") == 0) {
        log_in(stage);
        converse(stage, "CREATE_REPLICATION_SLOT s LOGICAL pgoutput", 'C');
    } else if (strcmp(word, "full") == 0) {
        watch_client_is_full(stage->follower.watch, true);
    } else if (word[0] == '?') {
        const struct wal_event begin = { EVENT_BEGIN, .final_lsn = strtoul(word + 2, NULL, 10) };
        watch_sent(stage->follower.watch, &stage->follower.session, &begin);
    } else if (word[0] == 'x') {
        watch_close(stage->follower.watch, word[1] == 'c' ? PARTING_CLIENT : PARTING_SERVER,
                    stage->now_us);
    } else {
        deliver(stage, word[0] == 'a' ? SIDE_CLIENT : SIDE_SERVER, script_bytes(word));
    }
}

#define GIVES_UP "@0 k1 a1! +2s xc "
#define ASKED_IN_VAIN "k16! a9 k16! a9 +20ms k16! a9 +20ms k16! "

static const struct {
    const char *story;
    const char *kinds;
    const char *says;
    const char *timeout;
} cases[] = {
    { "@0 k1 B16 I5 C16 k16 a16 +10s a16 xc @0 k16 B32 C32 a32", "", "", NULL },

    { "@0 k1 B16 I5 xs @17 k1", "skipped",
      "conn 2: audit: skipped on slot \"s\": the start position 0/11 covers transaction 16 (commit "
      "at 0/10), whose commit was never delivered",
      NULL },
    { "@0 k1 B16 I5 xs @16 k1 B16 I5 C16 a17", "", "", NULL },
    { "@0 k1 B16 I5 a17 xc", "skipped", "the ACK of 0/11 covers transaction 16", NULL },
    { "@0 k1 B16 I5 a16 xc", "", "", NULL },
    { "@0 k1 B16 I5 xs @0 k1 a17 xc", "skipped", "conn 2", NULL },
    { "@0 k1 ?B16 ?B24 B32 C32 a32", "skipped", "like 1 more", NULL },
    { "@0 k1 ?B16 B32 C32 xc @0 k1 B16 C16 a17 xc", "", "", NULL },
    { "@0 k1 B16 C16 xc @0 k1 B16 xs @17 k17 a17 xc", "", "", NULL },
    { "@0 k1 B16 I5 xs new @0 k90 a90 xc", "", "", NULL },
    { "@0 k1 B16 I5 xs @0 k90 a90 xc", "", "", NULL },

    { "@0 k1 a1 a900 B16 C16 B32 C32 xc", "early-ack", "0/384 covered transaction 16", NULL },
    { "@0 k1 B16 C16 k16 a900 xc", "early-ack", "is 884 bytes past", NULL },
    /* One past each position, and a position that was stored before the audit began. */
    { "@0 k1 a2 B16 C16 a17 k32 a33 B32 C32 a33 xc", "", "", NULL },
    { "@0 k1 a32 B16 C16 B24 C24 a32 xc", "", "", NULL },
    { "@90 k1 a90 xc @90 k1 a90 xc", "", "", NULL },

    { "@0 k1 B16 C16 B32 C32 xc @0 k1 B16 C16 B32 C32 B48 C48", "repeated",
      "2 transactions were delivered again after a reconnect, starting with transaction 16 (commit "
      "at 0/10). No flush position",
      NULL },
    { "@0 k1 B16 C16 B32 C32 a17 xc @0 B32 C32 a33", "repeated", "No ACK past 0/11", NULL },
    { "@0 k1 B16 C16 a17 xs @0 k1 B16 C16", "repeated", "An ACK had covered 1 of them", NULL },
    { "@0 k1 B16 C16 B16 C16", "repeated", "twice on one connection", NULL },
    { "@17 k1 B32 C32 xc @0 k1 B16 C16 xc", "", "", NULL },
    { "@0 k1 B16 C16 xc new @0 k1 B16 C16", "", "", NULL },

    { "@0 k1 +30s k1! a1 +30s k1! a1 +40s a1 xs", "", "", NULL },
    { "@0 k1 a1 B16 R I5 +30s k5! +16s a1", "silence",
      "nothing came from the client for 45.2s after ack of 0/1, which nears wal_sender_timeout "
      "(60s unless --sender-timeout says otherwise). The last WAL message that it was given is "
      "insert on public.t at 0/5, inside transaction 16. The server asked for a reply after 30s",
      NULL },
    { "@0 k1 a1 +1s k1! +1s xs", "silence timeout", "due to replication timeout", "2s" },
    { "@0 k1 a1 +1s k1! +1s xs", "timeout", "give it as --sender-timeout", NULL },
    { "@0 k1 a1 +1s k1! +100ms xs", "", "", "2s" },
    { "@0 k1 +3s xs", "silence timeout", "No request for a reply has got through", "2s" },
    { "@0 k1 a1 ~3s xs", "timeout", "for 3s after ack of 0/1, so the server closed", "2s" },
    { "@0 k1 a1 ~50s xc", "silence", "for 50s", NULL },
    { "@0 k1 a1 k2000000 ~20s a1 ~9s xc", "idle", "for 29s", NULL },
    { "@0 k1 +1h", "", "", "0" },
    { "@0 k1 +1s a1! +1s xc", "timeout", "nothing came from the server for 2s", NULL },
    { "@0 k1 a1 B16 full +3s", "silence timeout", "The cause is client-not-reading", "2s" },
    /* A client that waits for its answer is not the silent side. */
    { "@0 k1 a1! +1.8s k1 +500ms a1", "silence", "nothing came from the server", "2s" },
    { GIVES_UP GIVES_UP GIVES_UP GIVES_UP "@0 k1", "silence timeout timeout timeout loop",
      "Each timed out, and further timeouts here are not listed. The cause is server-busy", "2s" },
    { GIVES_UP GIVES_UP GIVES_UP "@0 k9 a9! +2s xc",
      "silence timeout timeout timeout loop silence timeout", "", "2s" },
    { "@0 k1 +1s a1! xc", "", "", NULL },
    { "@0 B16 +20s a1 +20s a1 +20s a1", "silence", "in the middle of a transaction", NULL },
    { "@0 B16 full +20s a1 +20s a1! +20s a1 xc", "", "", NULL },

    { "@0 k1 a1 k2000000 +10s a1 +10s a1 +10s a1 +10s a1", "idle", "moved 1.9 MB on", NULL },
    { "@0 k1 a1 k2000000 +10s a2000000 +10s a2000000 +10s a2000000", "", "", NULL },
    { "@0 k1 a1 k2000 +10s a1 +10s a1 +10s a1", "", "", NULL },
    { "@0 k1 B16 C16 k2000000 +30s a1 +30s a1 +10s a2000000 +30s a2000000", "", "", NULL },
    { "@0 k1 B16 C16 k2000000 +30s a1 +30s a1 +30s a1", "idle", "stayed at 0/1", NULL },

    { "@0 B16 R I5 xc @0 B16 R I5 xc @0 B16 R I5 xc @0 B16 R I5 xc", "loop",
      "Each ended after insert on public.t at 0/5, closed by the client", NULL },
    { "@0 B16 xc @0 B16 I5 xc @0 B16 I6 xs", "loop", "The last ended after insert", NULL },
    { "@0 B16 xc @0 B16 C16 a17 xc @0 B32 xc @0 B32 xc", "", "", NULL },
    { "@0 B16 xs @0 B16 xs @0 B16 C16 a17 xc", "", "", NULL },
    { "@0 k1 xc @0 k1 xc @0 k1 xc", "", "", NULL },

    { "@0 k1 a9 +1s " ASKED_IN_VAIN "+3s", "shutdown", "an ACK of exactly 0/10", NULL },
    { "@0 k1 a9 +1s " ASKED_IN_VAIN "a16 +3s", "", "", NULL },
    { "@0 k1 a9 +1s " ASKED_IN_VAIN "+1s a9 +300ms k16! a9 k16! +1s", "shutdown", "6 requests",
      NULL },
    { "@0 k1 a9 +1s k16! a9 +1s k16! a9 +1s k16! a9 +1s k16! a9 +1s k16! +1s", "", "", NULL },
    { "@0 k1 a9 +1s k16! +3s", "shutdown", "(1 request)", "60s" },
    { "@0 k1 a9 +1s k16! +3s", "", "", NULL },
    { "@0 k1 a9 +30s a9 k16! +3s", "", "", "60s" },
};

TEST_ROUNDS(each_story_has_its_findings_however_it_is_split, 2 * G_N_ELEMENTS(cases))
{
    size_t row = (size_t)_i / 2;
    g_autoptr(GString) kinds = g_string_new(NULL);
    g_autoptr(GString) lines = g_string_new(NULL);
    struct stage stage = { .now_us = 1, .kinds = kinds, .lines = lines };
    stage.read_size = _i % 2 ? 1 : SIZE_MAX;
    int64_t timeout_us = 0;
    ck_assert(audit_parse_options(true, cases[row].timeout, &timeout_us, NULL));
    stage.audit = audit_new(timeout_us, keep_finding, &stage);
    g_auto(GStrv) words = g_strsplit(cases[row].story, " ", -1);
    for (char **word = words; *word; word++)
        play_word(&stage, *word);
    disconnect(&stage);
    audit_free(stage.audit);
    require(strcmp(kinds->str, cases[row].kinds) == 0, "%s\ngave: %s", cases[row].story,
            lines->str);
    assert_contains(lines->str, cases[row].says);
}
