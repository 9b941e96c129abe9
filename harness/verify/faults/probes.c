/* Probes watch for a habit. Each ends as soon as the consumer has shown the good one. */
#include "base/linux.h"
#include "harness/verify/faults/strikes.h"
#include "harness/verify/faults/watches.h"
#include "harness/verify/trial/sentinel.h"
#include "harness/verify/verdict/advice.h"
#include "harness/verify/verdict/judge.h"

enum { NUDGE_PAUSE_US_MIN = 50000, NUDGE_PAUSE_US_MAX = 500000, NUDGE_COMMITS_MAX = 64 };

/* Half of what the part "large-at-once" holds. */
enum { GROWTH_SIZE_MAX = 5000 * 3000 / 2 };

struct goal {
    const struct wire *wire;
    uint64_t lsn;
};

static bool is_acknowledged(void *context)
{
    const struct goal *goal = context;
    return goal->wire->acknowledged >= goal->lsn;
}

/* A consumer may acknowledge only every so many commits. */
static void write_and_ask(struct scene *scene, unsigned round)
{
    const struct ledger *ledger = scene->ledger;
    bool keeps_up = ledger->sentinels_arrived + NUDGE_COMMITS_MAX >= ledger->changes->len;
    wire_poke(scene->wire);
    sentinel_write(scene, keeps_up ? MIN(round * round, NUDGE_COMMITS_MAX) : 1, 1);
}

static void write_unpublished(struct scene *scene, unsigned round G_GNUC_UNUSED)
{
    writer_pass_time(&scene->writer, &(uint64_t){ 0 }, scene_error(scene));
}

/* Returns whether the slot came to `lsn` within the patience, by whatever means. */
static bool slot_reaches(struct scene *scene, uint64_t lsn,
                         void (*nudge)(struct scene *, unsigned round))
{
    int64_t deadline_us = deadline_in(scene->settings->patience_us);
    bool is_reached = false;
    scene->reads_sink = true;
    for (unsigned round = 1;
         !is_reached && !scene_is_over(scene) && g_get_monotonic_time() < deadline_us; round++) {
        is_reached = scene_wait(scene, is_acknowledged, &(struct goal){ scene->wire, lsn },
                                MIN(round * NUDGE_PAUSE_US_MIN, NUDGE_PAUSE_US_MAX));
        if (!is_reached)
            nudge(scene, round);
    }
    scene->reads_sink = false;
    return is_reached || scene_is_over(scene) || scene_slot_has_passed(scene, lsn);
}

static bool catch_up(struct scene *scene)
{
    wire_set_gate(scene->wire, (struct gate){ 0 });
    return sentinel_send_through(scene, 0);
}

void probe_acks(struct scene *scene, const struct fault *fault G_GNUC_UNUSED)
{
    if (catch_up(scene) && !slot_reaches(scene, scene->wire->workload_end, write_and_ask) &&
        !scene_is_over(scene))
        convict_unacknowledged(scene);
}

void probe_idle_slot(struct scene *scene, const struct fault *fault G_GNUC_UNUSED)
{
    uint64_t lsn = 0;
    if (catch_up(scene) && writer_pass_time(&scene->writer, &lsn, scene_error(scene)) &&
        !slot_reaches(scene, lsn, write_unpublished))
        advise(scene, ADVICE_IDLE_SLOT, scene->settings->patience_us);
}

void probe_half_open(struct scene *scene, const struct fault *fault G_GNUC_UNUSED)
{
    struct wire *wire = scene->wire;
    struct watched_count attempts = watch_count(wire, &wire->attempts);
    const struct watched_link silent = { wire, wire_end(wire, CLOSURE_SILENCE) };
    if (!scene_wait(scene, count_has_risen_or_stream_ended, &attempts,
                    scene->settings->patience_us))
        advise(scene, ADVICE_HALF_OPEN, scene->settings->patience_us);
    watched_link_close(silent);
}

void probe_busy(struct scene *scene, const struct fault *fault G_GNUC_UNUSED)
{
    struct wire *wire = scene->wire;
    struct watched_count acks = watch_count(wire, &wire->acks);
    int64_t wait_us = scene->settings->patience_us / 2;
    wire_poke(wire);
    if (scene->sink->is_sprung &&
        !scene_wait(scene, count_has_risen_or_stream_ended, &acks, wait_us))
        advise(scene, ADVICE_SILENT, wait_us);
}

/* The same rows have come in small transactions before. A heap that merely grows with use, as a
 * JVM's does until it is first collected, has grown as much for those. */
void probe_memory(struct scene *scene, const struct fault *fault G_GNUC_UNUSED)
{
    unsigned starts = scene->consumer->starts;
    uint64_t before = group_peak_bytes(scene->consumer->group);
    if (!catch_up(scene) || scene->consumer->starts != starts)
        return;
    uint64_t after = group_peak_bytes(scene->consumer->group);
    uint64_t usual_growth = before - MIN(before, scene->first_peak_bytes);
    if (after > before + usual_growth + GROWTH_SIZE_MAX)
        advise(scene, ADVICE_MEMORY, (int64_t)(after - before));
}
