/* What the real captures do not show: long waits, and the healthy twins of each cause.
 *
 * Stories are in the words of script.h, and these: "@" connects and starts a stream, and "@!" is
 * refused one. "+2s" lets time pass. "xc" and "xs" are a close by the client and by the server, and
 * "done" and "bye" are the client's CopyDone and Terminate. "full" and "room" close and open the
 * client's window, and "lost" has the server retransmit. An earlier connection stays as it is until
 * the story ends. "over" is the CommandComplete with which a server that stops ends the stream. */
#include "base/units.h"
#include "proxy/witness/follower.h"
#include "tests/support/script.h"
#include "tests/support/suite.h"

enum { CONNECTIONS_MAX = 8 };

struct story {
    struct diagnoser *diagnoser;
    struct follower followers[CONNECTIONS_MAX];
    unsigned connections;
    struct tcp_signs signs[2];
    int64_t now_us;
};

static struct follower *newest(struct story *story)
{
    return &story->followers[story->connections - 1];
}

static void send_packet(struct story *story)
{
    story->now_us++;
    story->signs[SIDE_CLIENT].packet_us = story->signs[SIDE_SERVER].packet_us = story->now_us;
    observer_signs(newest(story)->observer, &story->signs[SIDE_CLIENT], &story->signs[SIDE_SERVER],
                   story->now_us);
}

/* Takes `bytes` over. */
static void say(struct story *story, enum side from, GByteArray *bytes)
{
    story->signs[from].spoke_us = story->now_us + 1;
    send_packet(story);
    follower_take(newest(story), from, span_of_array(bytes), story->now_us);
    g_byte_array_unref(bytes);
}

static void say_frame(struct story *story, enum side from, uint8_t type, struct span body)
{
    GByteArray *bytes = g_byte_array_new();
    script_put_frame(bytes, type, body);
    say(story, from, bytes);
}

static void ask_for_stream(struct story *story, bool is_refused)
{
    static const uint8_t refusal[] = "C55006\0Mactive\0";
    ck_assert_uint_lt(story->connections++, CONNECTIONS_MAX);
    memset(story->signs, 0, sizeof story->signs);
    follower_init(newest(story), NULL,
                  observer_new(story->diagnoser, story->connections, "client:1", "server:2"));
    GByteArray *opening = g_byte_array_new();
    script_put_startup(opening, "database");
    script_put_query(opening, SCRIPT_START_REPLICATION);
    say(story, SIDE_CLIENT, opening);
    say_frame(story, SIDE_SERVER, is_refused ? FRAME_ERROR : FRAME_COPY_BOTH,
              (struct span){ refusal, sizeof refusal });
}

static void change_signs(struct story *story, const char *word)
{
    if (word[0] == 'x')
        story->signs[word[1] == 'c' ? SIDE_CLIENT : SIDE_SERVER].ended_us = story->now_us + 1;
    else if (word[0] == 'l' && story->signs[SIDE_SERVER].retransmissions++ == 0)
        story->signs[SIDE_SERVER].waiting_us = story->now_us;
    else if (word[0] != 'l')
        story->signs[SIDE_CLIENT].window_closed_us = word[0] == 'f' ? story->now_us + 1 : 0;
    send_packet(story);
    /* The other side's host acknowledges a close. */
    send_packet(story);
}

static void play_word(struct story *story, const char *word)
{
    int64_t pause_us = 0;
    if (word[0] == '+' && parse_duration(word + 1, &pause_us))
        story->now_us += pause_us;
    else if (word[0] == '@')
        ask_for_stream(story, word[1] == '!');
    else if (strcmp(word, "done") == 0)
        say_frame(story, SIDE_CLIENT, FRAME_COPY_DONE, span_of_text(""));
    else if (strcmp(word, "bye") == 0)
        say_frame(story, SIDE_CLIENT, FRAME_TERMINATE, span_of_text(""));
    else if (strcmp(word, "over") == 0)
        say_frame(story, SIDE_SERVER, FRAME_COMMAND_COMPLETE, span_of_text(""));
    else if (strchr("xflr", word[0]))
        change_signs(story, word);
    else
        say(story, word[0] == 'a' ? SIDE_CLIENT : SIDE_SERVER, script_bytes(word));
}

#define HEALTHY "@ k1 a1 B16 C16 a17 +10s a17 "
#define FAR "k9000000 a9000000 "
#define STALE "k17 a17! k9000000 a17 +10s a17 +10s a17 "
#define UNSTORED "B32 C32 B48 C48 B64 C64 +30s a17 +30s a17 "
#define FAILS "@ k1 a1 B16 I5 C16 xc xs "
#define IGNORED "@ k1 a1 +3s xc +1s xs "
#define ASKED_IN_VAIN "k99! a17 k99! a17 k99! a17 k99! "

static const struct {
    const char *story;
    const char *timeout;
    const char *outcome; /* a cause, "?" for no verdict, or "" */
    const char *says;
} cases[] = {
    { HEALTHY "+30s k17! a17 +30s k17! a17 xc xs", NULL, "", "" },
    { "@ k1 +1s", NULL, "?", "too short to tell" },
    { "@ k1 a1 +1s", NULL, "", "too short to tell" },
    { "@ k1 a1 +1s B16 full", NULL, "?", "too short to tell" },
    { HEALTHY "+1s xs", NULL, "?", "nothing on the wire shows why" },
    { HEALTHY "+1s xs", "60s", "", "nothing on the wire shows why" },

    { HEALTHY "B32 full +50s room C32 a33 +10s a33", "60s", "", "" },
    { HEALTHY "B32 full +50s", "60s", "?", "whether this is client-not-reading" },
    { HEALTHY "B32 full +61s", "60s", "client-not-reading", "wal_sender_timeout (60s) ran out" },
    { HEALTHY "B32 full +90s room a17 xs", "60s", "client-not-reading", "close came through" },
    { HEALTHY "B32 full +10s a17 +10s a17", "60s", "?", "" },
    { HEALTHY "B32 full +40s a17 +40s a17", "60s", "client-not-reading", "keep the server from" },
    { HEALTHY "B32 full +9s a17! +9s xc", "60s", "", "" },

    { HEALTHY "+30s k17! +20s a17 +10s a17", "60s", "", "" },
    { HEALTHY "+30s k17! +30s xs", NULL, "client-not-replying", "replication timeout" },
    { HEALTHY "+30s k17! +2s xs", "60s", "?", "nothing on the wire shows why" },
    { HEALTHY "+1s k17! +1s xs", "60s", "client-not-replying", "" },
    { HEALTHY "+30s k17! +45s", "60s", "client-not-replying", "" },
    { HEALTHY "+30s k17! +20s", NULL, "?", "whether this is client-not-replying" },
    { HEALTHY "+30s k17! +31s", NULL, "client-not-replying", "" },

    { HEALTHY "+30s a17! +20s k17 +9s a17", NULL, "", "" },
    { HEALTHY "a17! done +3s xc", NULL, "", "" },
    { HEALTHY "a17! +100ms xc xs", NULL, "", "" },
    { HEALTHY "+30s a17! +30s xc", NULL, "server-busy", "worker due to timeout" },
    { HEALTHY "+30s a17! +61s", "60s", "server-busy", "" },
    { HEALTHY "+30s a17! +20s", NULL, "?", "whether this is server-busy" },
    { HEALTHY "+70s xs", "60s", "server-busy", "had not asked for a reply" },
    { "@ " FAR "+30s k5 +30s k6 +31s k7 a9000000", "60s", "server-busy", "decoding old WAL" },
    { "@ " FAR "+30s k5 a9000000", "60s", "?", "whether this is server-busy" },
    { "@ " FAR "+30s k5 +70s k6 +9s " FAR, "60s", "", "" },
    { "@ " FAR "+1s k5 +3s xc +1s xs", NULL, "server-busy", "8.6 MB behind" },
    { "@ k1 a9000000 +30s k5! a9000000 +30s k6! a9000000 +31s k7! a9000000 xc xs", "60s", "", "" },
    { HEALTHY "+6s bye xs xc @ k17 a17 +6s bye xs xc", NULL, "", "" },
    { HEALTHY "+20s xs xc @ k17 a17 +20s xs xc", NULL, "?", "nothing on the wire shows why" },
    { IGNORED, NULL, "", "" },
    { IGNORED IGNORED, NULL, "server-busy", "had not noticed the close" },

    { HEALTHY "k17 lost +100ms xc", NULL, "", "" },
    { HEALTHY "k17 lost +2s lost", NULL, "?", "whether this is network-silent" },
    { HEALTHY "k17 lost +9s lost", NULL, "network-silent", "retransmitted 2 times" },
    { HEALTHY "+70s", "60s", "?", "No packet came from either side" },
    { HEALTHY "+70s", NULL, "", "" },
    { HEALTHY "+80s", NULL, "?", "No packet came from either side" },
    { HEALTHY "+80s", "0", "", "" },
    { HEALTHY "+70s @ k17 a17", NULL, "network-silent", "gave the slot to a new connection" },

    { HEALTHY STALE "+10s a9000000", NULL, "", "" },
    { HEALTHY STALE, NULL, "?", "whether this is slot-not-advancing" },
    { HEALTHY STALE "+10s a17", NULL, "slot-not-advancing", "no commit left to confirm" },
    { HEALTHY "B32 C32 +50s a17 +50s a17", NULL, "", "" },
    { HEALTHY UNSTORED "+1s a65 +30s a65", NULL, "", "" },
    { HEALTHY UNSTORED "+30s a17", NULL, "slot-not-advancing", "later commits had been delivered" },
    { HEALTHY STALE "+10s a17 +30s k9000000! +30s xs", NULL, "client-not-replying", "" },

    { HEALTHY "xc @! +5s " HEALTHY, NULL, "", "" },
    { HEALTHY "xc @!", NULL, "?", "refused as active" },
    { HEALTHY "@!", NULL, "slot-in-use", "held the slot" },
    { "@! +5s @! +5s " HEALTHY, NULL, "slot-in-use", "2 starts had been refused" },

    { FAILS HEALTHY, NULL, "", "" },
    { FAILS FAILS, NULL, "?", "whether this is poison-message" },
    { FAILS FAILS FAILS HEALTHY, NULL, "poison-message", "The slot has moved on since" },
    { FAILS FAILS "@ k1 B16 C16 done xc", NULL, "?", "" },
    { "@ k1 xc xs @ k1 xc xs @ k1 xc xs", NULL, "", "" },

    { HEALTHY ASKED_IN_VAIN "+200ms a99 +5s a99", NULL, "", "" },
    { HEALTHY ASKED_IN_VAIN "+9s a99 xs", NULL, "shutdown-blocked", "For 9s and 4 requests" },
    { HEALTHY "+1s k99! +9s a17 k99! a99 over xs", NULL, "shutdown-blocked", "For 9s and 2" },
    { HEALTHY "+1s k99! +1s a99 over xs", "60s", "", "" },
    { HEALTHY "+30s k99! +9s a99 over xs", NULL, "", "" },
    { HEALTHY "+1s k99! +9s a99 +9s a99", "60s", "", "" },
    { HEALTHY "+1s k99! +3s", "60s", "shutdown-blocked", "" },
    { HEALTHY "+30s k99! +3s", "60s", "?", "client-not-replying" },
    { HEALTHY "+30s a17 k99! +3s", "60s", "?", "client-not-replying" },
};

/* Returns all that a user would be told. */
static GString *conclude(struct story *story, const char **outcome)
{
    for (unsigned i = 0; i < story->connections; i++) {
        observer_free(story->followers[i].observer, story->now_us);
        follower_clear(&story->followers[i]);
    }
    diagnoser_finish(story->diagnoser);
    g_autoptr(GPtrArray) diagnoses = diagnoser_list(story->diagnoser);
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    *outcome = diagnoser_list_doubts(story->diagnoser, notes) ? "?" : "";
    ck_assert_uint_le(diagnoses->len + notes->len, 1);
    GString *told = g_string_new(notes->len ? notes->pdata[0] : "");
    if (diagnoses->len) {
        *outcome = cause_name(((struct diagnosis *)diagnoses->pdata[0])->cause);
        diagnosis_append_json(told, diagnoses->pdata[0]);
    }
    return told;
}

TEST_EACH(each_story_has_its_outcome, cases)
{
    int64_t timeout_us = 0;
    ck_assert(audit_parse_options(true, cases[_i].timeout, &timeout_us, NULL));
    struct story story = { diagnoser_new(timeout_us, true), .now_us = 1 };
    g_auto(GStrv) words = g_strsplit(cases[_i].story, " ", -1);
    for (char **word = words; *word && **word; word++)
        play_word(&story, *word);
    const char *outcome = NULL;
    g_autoptr(GString) told = conclude(&story, &outcome);
    diagnoser_free(story.diagnoser);
    require(strcmp(outcome, cases[_i].outcome) == 0, "%s\ngave \"%s\": %s", cases[_i].story,
            outcome, told->str);
    assert_contains(told->str, cases[_i].says);
}
