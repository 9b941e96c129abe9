#include "harness/verify/runner/sentinel.h"

#include "harness/verify/runner/batch.h"

/* A consumer that is slow would fall behind with every sentinel, and one that waits for a batch to
 * fill needs many soon. */
struct rounds {
    unsigned count;
    unsigned doublings; /* rounds in a row without a delivery */
    unsigned newest;    /* the first token of the last round */
    int64_t pause_us;
    int64_t least_pause_us;
    int64_t written_us;
    int64_t sent_us;
};

void sentinel_write(struct runner *runner, unsigned transactions, unsigned rows)
{
    struct sink *sink = runner->sink;
    const struct workload *workload = runner->context->workload;
    /* A user's sentinel may change other rows too, and the newest may never be delivered. */
    if (sink->kind->remember && runner_state(runner)->workload_end &&
        (!workload->is_builtin || runner->settings->compare))
        sink->kind->remember(sink, runner_error(runner));
    for (unsigned i = 0; i < transactions && !runner_is_over(runner); i++)
        writer_repeat(&runner->writer, workload->sentinel, SENTINELS, rows, runner_error(runner));
}

void sentinel_write_owed(struct runner *runner)
{
    const struct workload *workload = runner->context->workload;
    if (workload->sentinel_lasts && (!runner->context->is_batch || batch_pause(runner)) &&
        writer_repeat(&runner->writer, workload->sentinel, HARNESS_WRITES, 1, runner_error(runner)))
        writer_record_end(&runner->writer, NULL, 0, runner_error(runner));
}

static bool is_decided(const struct state *state)
{
    return state_has_sentinel(state) || refusal_after_gap(state).exits >= LOUD_EXITS;
}

/* Another helps only if the consumer has the last one, or has skipped it, and has nothing to do. */
static bool is_decided_or_due(struct runner *runner, void *data)
{
    struct rounds *rounds = data;
    const struct state *state = runner_state(runner);
    int64_t now_us = g_get_monotonic_time();
    if (!rounds->sent_us && state_change(state, rounds->newest)->sent)
        rounds->sent_us = now_us;
    bool was_skipped =
        source_proxy_is_read(runner->source) &&
        now_us > MAX(rounds->written_us, runner->recorder->activity_us) + SENTINEL_SKIPPED_US;
    return is_decided(state) ||
           ((rounds->sent_us || was_skipped) &&
            now_us > MAX(rounds->sent_us, state->progress_us) + rounds->pause_us);
}

static void plan_next_round(struct rounds *rounds, bool has_delivered)
{
    bool doubles = ++rounds->count >= SINGLE_ROW_ROUNDS && !has_delivered;
    rounds->doublings = doubles ? MIN(rounds->doublings + 1, DOUBLINGS_MAX) : 0;
    unsigned halvings =
        MAX(rounds->doublings, DOUBLINGS_BEFORE_SPEED_UP) - DOUBLINGS_BEFORE_SPEED_UP;
    rounds->pause_us =
        MAX(rounds->least_pause_us >> halvings,
            MIN(SENTINEL_PAUSE_US_MIN * (4 + rounds->count) / 4, SENTINEL_PAUSE_US_MAX));
}

/* Writes a sentinel before each run of a batch job. The job is left paused. */
static struct arrival send_between_runs(struct runner *runner)
{
    unsigned rounds = 0;
    RECORD(runner->recorder, FACT_AWAITING);
    if (!batch_pause(runner))
        return (struct arrival){ 0 };
    RECORD(runner->recorder, FACT_SENTINEL_AWAITED);
    do {
        sentinel_write(runner, 1, 1U << MIN(rounds / SINGLE_ROW_ROUNDS, DOUBLINGS_MAX));
        rounds++;
    } while (batch_run(runner) && !is_decided(runner_state(runner)) &&
             !runner_has_lost_patience(runner));
    bool has_arrived = state_has_sentinel(runner_state(runner)) && !runner_is_over(runner);
    return (struct arrival){ .sentinels = has_arrived ? rounds : 0 };
}

struct arrival sentinel_send_through(struct runner *runner, int64_t pause_us)
{
    if (runner->context->is_batch)
        return send_between_runs(runner);
    const struct baseline *baseline = runner->context->baseline;
    int64_t usual_us = baseline ? baseline->measures.sentinel_pause_us : PROMPT_US;
    struct rounds rounds = { .pause_us = pause_us ? pause_us : MAX(SENTINEL_PAUSE_US_MIN, usual_us),
                             .least_pause_us = pause_us ? 0 : usual_us };
    struct arrival arrival = { 0 };
    runner_record_timeouts(runner);
    RECORD(runner->recorder, FACT_SENTINEL_AWAITED);
    const struct state *state = runner_state(runner);
    while (!runner_is_over(runner) && !is_decided(runner_state(runner)) &&
           !runner_has_lost_patience(runner)) {
        unsigned deliveries = state->first_deliveries;
        rounds.newest = runner->recorder->tokens;
        rounds.sent_us = 0;
        rounds.written_us = g_get_monotonic_time();
        sentinel_write(runner, 1, 1U << rounds.doublings);
        WAIT(runner, is_decided_or_due, &rounds, .patiently = true, .reads_sink = true);
        runner_record_timeouts(runner);
        bool has_delivered = runner_state(runner)->first_deliveries != deliveries;
        if (!pause_us && has_delivered && !state_has_sentinel(state))
            arrival.pace_us = rounds.least_pause_us =
                MIN(2 * MAX(rounds.pause_us, rounds.least_pause_us),
                    runner->settings->patience_us / PACE_DIVISOR);
        plan_next_round(&rounds, has_delivered);
        if (!state_has_sentinel(state) && rounds.count == SINGLE_ROW_ROUNDS)
            source_proxy_request_ack(runner->source);
    }
    arrival.sentinels =
        state_has_sentinel(runner_state(runner)) && !runner_is_over(runner) ? rounds.count : 0;
    return arrival;
}
