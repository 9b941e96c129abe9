#include "harness/verify/trial/measure.h"

#include "harness/verify/trial/sentinel.h"
#include "harness/verify/verdict/advice.h"

enum { PROMPT_US = 250000, PAUSE_TRIES = 2 };

static bool has_sent_token_of(const struct ledger *ledger, const struct stretch *stretch)
{
    for (guint i = 0; i < ledger->changes->len; i++) {
        if (ledger_change(ledger, i)->stretch == stretch && ledger_change(ledger, i)->sent)
            return true;
    }
    return false;
}

static const char *reason_unsent(const struct scene *scene, const struct part *part,
                                 const struct stretch *stretch)
{
    if (!stretch)
        return part->traits & PART_LIVE & ~scene->wire->asked_traits ? "not asked for" : NULL;
    /* A stream that broke off, or stands before the part, has not shown what it would carry. */
    if (scene->wire->passed.lsn < stretch->end || scene->wire->streams > 1)
        return NULL;
    if (!has_sent_token_of(scene->ledger, stretch))
        return "the consumer's options filter it out";
    bool is_followed = !part->needs || count_of_types(stretch->messages, part->needs);
    return is_followed || !scene->sink->kind->compare ? NULL : "the plugin does not carry it";
}

bool mark_unsent_parts(const struct scene *scene, struct workload *workload)
{
    bool any_was_written = false;
    for (guint i = 0; workload->is_builtin && i < workload->parts->len; i++) {
        struct part *part = workload->parts->pdata[i];
        const struct stretch *stretch = ledger_find_stretch(scene->ledger, part->name);
        if (!part->left_out && (part->left_out = reason_unsent(scene, part, stretch)))
            any_was_written |= stretch != NULL;
    }
    return any_was_written;
}

/* Tells a consumer that delivers on a timer, which one sentinel will satisfy, from one that waits
 * for more. */
static void measure_latency(struct scene *scene, struct baseline *baseline)
{
    int64_t pause_us = MAX(PROMPT_US, scene->pace_us);
    for (int try = 0; try < PAUSE_TRIES && !baseline->sentinel_pause_us; try++) {
        int64_t started_us = g_get_monotonic_time();
        bool took_one = sentinel_send_through(scene, pause_us) == 1;
        int64_t took_us = g_get_monotonic_time() - started_us;
        baseline->latency_us = took_one ? took_us : MAX(0, took_us - pause_us);
        baseline->sentinel_pause_us = took_one ? 2 * took_us + PROMPT_US / 4 : 0;
        pause_us = MIN(took_us * 3 / 2, scene->settings->patience_us / 2);
    }
}

static bool has_acknowledged_workload(void *wire)
{
    return ((struct wire *)wire)->acknowledged >= ((struct wire *)wire)->workload_end;
}

static bool delivers_in_commit_order(const struct ledger *ledger)
{
    g_autoptr(GArray) by_rank = g_array_new(false, true, sizeof(unsigned));
    g_array_set_size(by_rank, ledger->first_deliveries + 1);
    for (guint i = 0; i < ledger->changes->len; i++) {
        const struct change *change = ledger_change(ledger, i);
        if (change->sent == 1 && !change->was_copied && change->delivery_rank < by_rank->len)
            g_array_index(by_rank, unsigned, change->delivery_rank) = change->commit_rank;
    }
    unsigned highest = 0;
    for (guint rank = 1; rank < by_rank->len; rank++) {
        unsigned commit_rank = g_array_index(by_rank, unsigned, rank);
        if (commit_rank && commit_rank < highest)
            return false;
        highest = MAX(highest, commit_rank);
    }
    return true;
}

static bool follows_any_change(const struct ledger *ledger)
{
    for (guint i = 0; i < ledger->changes->len; i++) {
        if (ledger_change(ledger, i)->stretch->part &&
            ledger_change(ledger, i)->fate == FATE_COMMITTED)
            return true;
    }
    return false;
}

void measure_consumer(struct scene *scene, struct baseline *baseline)
{
    struct wire *wire = scene->wire;
    if (!follows_any_change(scene->ledger)) {
        set_error(
            &scene->error, STATUS_NO_VERDICT,
            "the consumer was sent none of the workload's tokens, so nothing could be checked");
        return;
    }
    measure_latency(scene, baseline);
    scene_settle(scene);
    wire_poke(wire);
    baseline->acks_promptly = scene_wait_while_busy(
        scene, has_acknowledged_workload, wire, MIN(PROMPT_US + baseline->latency_us, SECONDS(1)));
    baseline_learn(baseline, scene->ledger);
    baseline->sink_abilities = scene->sink->abilities;
    baseline->is_tagged = wire->is_tagged;
    baseline->seen_traits = wire->seen_traits;
    if (scene->sink->kind->keeps_order && !delivers_in_commit_order(scene->ledger))
        advise(scene, ADVICE_ORDER, 0);
}
