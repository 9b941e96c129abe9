#include "harness/verify/trial/sentinel.h"

enum {
    PAUSE_US_MIN = 20000,
    PAUSE_US_MAX = 100000,
    STRANGER_PAUSE_US = 250000, /* while nothing is known of the consumer's pace */
    UNHURRIED_ROUNDS = 4,       /* of those that are hungry; each further one halves the pause */
    SKIPPED_US = 500000,
    SINGLE_ROW_ROUNDS = 3,
    HUNGRY_ROUNDS_MAX = 7, /* each doubles the rows */
    LOUD_EXITS = 4,
};

struct round {
    struct scene *scene;
    unsigned first; /* the number of the first token that counts */
    unsigned newest;
    unsigned rows;
    int64_t pause_us;
    int64_t written_us;
    int64_t sent_us;
};

void sentinel_write(struct scene *scene, unsigned transactions, unsigned rows)
{
    struct sink *sink = scene->sink;
    const struct workload *workload = scene->exam->workload;
    /* A user's sentinel may change other rows too, and the newest may never be delivered. */
    if (sink->kind->remember && scene->wire->workload_end &&
        (!workload->is_builtin || scene->settings->compare))
        sink->kind->remember(sink, scene_error(scene));
    for (unsigned i = 0; i < transactions && !scene_is_over(scene); i++)
        writer_repeat(&scene->writer, workload->sentinel, &scene->ledger->sentinels, rows,
                      scene_error(scene));
}

void sentinel_write_owed(struct scene *scene)
{
    const struct workload *workload = scene->exam->workload;
    if (workload->sentinel_lasts && writer_repeat(&scene->writer, workload->sentinel,
                                                  &scene->ledger->extras, 1, scene_error(scene)))
        writer_find_end(&scene->writer, &scene->wire->workload_end, scene_error(scene));
}

bool scene_has_stopped_loudly(const struct scene *scene)
{
    return scene->may_stop && scene->consumer->exits >= scene->exits_before_gap + LOUD_EXITS;
}

static bool has_arrived(const struct round *round)
{
    return round->scene->ledger->sentinels_arrived > round->first;
}

/* Another helps only if the consumer has the last one, or has skipped it, and has nothing to do. */
static bool is_decided_or_due(void *context)
{
    struct round *round = context;
    const struct scene *scene = round->scene;
    int64_t now_us = g_get_monotonic_time();
    if (!round->sent_us && ledger_change(scene->ledger, round->newest)->sent)
        round->sent_us = now_us;
    int64_t since_us = MAX(round->sent_us, scene->ledger->progress_us);
    bool was_skipped = scene->wire->stream &&
                       now_us > MAX(round->written_us, scene->ledger->activity_us) + SKIPPED_US;
    return has_arrived(round) || scene_has_stopped_loudly(scene) ||
           ((round->sent_us || was_skipped) && now_us > since_us + round->pause_us);
}

/* How sentinels follow one another. A consumer that is slow would fall behind with every one, and
 * one that waits for a batch to fill needs many soon. */
struct cadence {
    int64_t least_pause_us;
    bool learns;
    unsigned rounds;
    unsigned hungry_rounds; /* in a row */
};

static void plan_next_round(struct cadence *cadence, struct round *round, bool has_delivered)
{
    struct scene *scene = round->scene;
    bool is_hungry = ++cadence->rounds >= SINGLE_ROW_ROUNDS && !has_delivered;
    cadence->hungry_rounds = is_hungry ? MIN(cadence->hungry_rounds + 1, HUNGRY_ROUNDS_MAX) : 0;
    if (cadence->learns && has_delivered && !has_arrived(round))
        scene->pace_us = cadence->least_pause_us = MIN(
            2 * MAX(round->pause_us, cadence->least_pause_us), scene->settings->patience_us / 4);
    round->rows = 1U << cadence->hungry_rounds;
    round->pause_us = MAX(cadence->least_pause_us >>
                              (MAX(cadence->hungry_rounds, UNHURRIED_ROUNDS) - UNHURRIED_ROUNDS),
                          MIN(PAUSE_US_MIN + cadence->rounds * PAUSE_US_MIN / 4, PAUSE_US_MAX));
}

/* Returns false if the consumer's patience ended first. */
static bool play_round(struct round *round, struct cadence *cadence)
{
    struct scene *scene = round->scene;
    round->newest = scene->ledger->changes->len;
    round->sent_us = 0;
    round->written_us = g_get_monotonic_time();
    unsigned deliveries = scene->ledger->first_deliveries;
    sentinel_write(scene, 1, round->rows);
    if (!scene_wait_patiently(scene, is_decided_or_due, round) ||
        (!has_arrived(round) && scene_has_lost_patience(scene)))
        return false;
    plan_next_round(cadence, round, scene->ledger->first_deliveries != deliveries);
    return true;
}

unsigned sentinel_send_through(struct scene *scene, int64_t pause_us)
{
    struct ledger *ledger = scene->ledger;
    int64_t usual_us = scene->baseline ? scene->baseline->sentinel_pause_us : STRANGER_PAUSE_US;
    struct cadence cadence = { pause_us ? 0 : usual_us, .learns = !pause_us };
    struct round round = { scene, ledger->changes->len, .rows = 1,
                           .pause_us = pause_us ? pause_us : MAX(PAUSE_US_MIN, usual_us) };
    size_t timeouts = scene_count_timeouts(scene);
    ledger->sentinels_before = round.first;
    ledger_note_progress(ledger);
    scene->reads_sink = true;
    while (!has_arrived(&round) && !scene_has_stopped_loudly(scene) &&
           play_round(&round, &cadence)) {
        /* It came out of the buffers of a connection that the server had given up. */
        if (has_arrived(&round) && scene_count_timeouts(scene) > timeouts) {
            timeouts = scene_count_timeouts(scene);
            round.first = ledger->changes->len;
        } else if (!has_arrived(&round) && cadence.rounds == SINGLE_ROW_ROUNDS) {
            wire_poke(scene->wire);
        }
    }
    scene->reads_sink = false;
    return has_arrived(&round) && !scene_is_over(scene) ? MAX(1, cadence.rounds) : 0;
}
