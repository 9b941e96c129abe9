/* The framing that the proxy's capture and audit do for themselves. What is blanked must not depend
 * on how the bytes were split. */
#include "proxy/witness/blanker.h"
#include "proxy/witness/follower.h"
#include "tests/fuzz/seeds.h"

static void check_finding(void *context G_GNUC_UNUSED, const struct finding *finding)
{
    g_autoptr(GString) line = g_string_new(NULL);
    finding_append_text(line, finding);
    g_assert_true(g_utf8_validate(line->str, -1, NULL));
}

/* The conversation is held three times, as by a client that reconnects. */
static void check_audit(const GPtrArray *parts)
{
    struct audit *audit = audit_new(G_USEC_PER_SEC, check_finding, NULL);
    struct diagnoser *diagnoser = diagnoser_new(SENDER_TIMEOUT_UNKNOWN, true);
    int64_t now_us = 1;
    for (unsigned connection = 1; connection <= 3; connection++) {
        struct follower follower;
        follower_init(&follower, watch_new(audit, connection, "server"),
                      observer_new(diagnoser, connection, "client:1", "server:2"));
        for (guint i = 0; i < parts->len; i++) {
            struct span part = span_of_bytes(parts->pdata[i]);
            now_us += (int64_t)(part.size % 8) * 200000;
            follower_take(&follower, i % 2, span_first(part, part.size / 2), now_us);
            follower_take(&follower, i % 2, span_skip(part, part.size / 2), now_us);
            diagnoser_tick(diagnoser, now_us);
        }
        watch_close(follower.watch, connection % 2 ? PARTING_SERVER : PARTING_CLIENT, now_us);
        watch_free(follower.watch, now_us);
        observer_free(follower.observer, now_us);
        follower_clear(&follower);
    }
    g_ptr_array_unref(diagnoser_take_news(diagnoser));
    diagnoser_free(diagnoser);
    audit_free(audit);
}

static void run(struct span input)
{
    g_autoptr(GPtrArray) parts = split_parts(input);
    check_audit(parts);
    struct blanker blankers[2] = { 0 };
    for (guint i = 0; i < parts->len; i++) {
        struct span part = span_of_bytes(parts->pdata[i]);
        g_autofree uint8_t *whole = g_memdup2(part.at, part.size);
        g_autofree uint8_t *split = g_memdup2(part.at, part.size);
        blanker_apply(&blankers[0], i % 2, whole, part.size);
        for (size_t done = 0; done < part.size; done += 7)
            blanker_apply(&blankers[1], i % 2, split + done, MIN(7, part.size - done));
        g_assert_cmpmem(whole, part.size, split, part.size);
    }
}

FUZZ_TARGET(witness, run, add_conversations)
