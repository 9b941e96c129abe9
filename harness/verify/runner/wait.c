/* How a runner waits, and what goes on beside every wait. */
#include "harness/verify/runner/runner.h"

#include "base/linux.h"

enum { LOOK_US_MIN = 1000, LOOK_US_MAX = 25000, IDLE_US = 300000, HANDOVER_TOKENS_MAX = 2000 };

static void set_idle(struct runner *runner, bool is_idle)
{
    if (runner->listener.tell && runner->is_idle != is_idle)
        runner->listener.tell(runner->listener.data, is_idle);
    runner->is_idle = is_idle;
}

static bool gets_nowhere(const struct state *state)
{
    unsigned exits = state->counts[FACT_FAULT] ? 0 : state->counts[FACT_EXITED];
    return (!state->counts[FACT_STREAM] && exits >= FAILED_STARTS_MAX) ||
           (!state->terms->has_baseline && !state->first_deliveries &&
            exits >= FRUITLESS_STARTS_MAX);
}

static void supervise(struct runner *runner)
{
    struct sink *sink = runner->sink;
    int stdout_fd = -1;
    if (!consumer_is_down(runner->consumer))
        return;
    sink_set_group(sink, 0);
    const struct state *state = runner_state(runner);
    bool has_run =
        state->counts[FACT_EXITED] > runner->exits_read && !state_last(state, FACT_EXITED)->value;
    runner->exits_read = state->counts[FACT_EXITED];
    if (has_run && runner->ends_at_clean_exit)
        set_error(runner_error(runner), STATUS_NO_VERDICT, "the consumer is a batch job");
    else if (has_run && state->terms->is_batch)
        sink_read(sink, runner_error(runner));
    else if (gets_nowhere(state))
        sink_read(sink, NULL);
    if (gets_nowhere(runner_state(runner)))
        runner_give_up_on_consumer(runner);
    if (runner_is_over(runner) || !consumer_start_is_due(runner->consumer))
        return;
    if (baseline_starts_slowly(runner->context->baseline))
        set_idle(runner, false);
    if (!sink->kind->attach || sink->kind->attach(sink, &stdout_fd, runner_error(runner)))
        runner->never_started = !consumer_start(runner->consumer, stdout_fd, runner_error(runner));
    sink_set_group(sink, consumer_own_group(runner->consumer));
}

/* A change between any two steps of a hand-over has to come through the copy or the stream. Each
 * counts as progress, so they have to end for any wait to end. */
static void write_during_handover(struct runner *runner)
{
    const GPtrArray *script = runner->context->workload->handover;
    if (script->len && runner_state(runner)->harness_writes->tokens < HANDOVER_TOKENS_MAX &&
        !source_proxy_handover_is_over(runner->source))
        writer_repeat(&runner->writer, script, HARNESS_WRITES, 1, NULL);
    source_proxy_let_reply_go(runner->source, true);
}

static void poll_all(struct runner *runner, bool reads_sink)
{
    struct sink *sink = runner->sink;
    source_proxy_poll(runner->source, runner->servers->publisher);
    if (runner->source->reply_waits)
        write_during_handover(runner);
    if (sink->kind->poll)
        sink->kind->poll(sink);
    if (sink->failure)
        sink_read(sink, runner_error(runner));
    if (reads_sink && !runner->context->is_batch && sink->kind->is_polled &&
        g_get_monotonic_time() >= sink->next_read_us &&
        (!sink->kind->has_news || sink->kind->has_news(sink)))
        sink_read(sink, runner_error(runner));
    supervise(runner);
    if (runner->recorder->history->is_full)
        set_error(runner_error(runner), STATUS_NO_VERDICT,
                  "the trial has over %d events, which is the limit; does the consumer repeat "
                  "itself without end?",
                  FACTS_MAX);
}

/* A container that starts keeps the machine busy without our seeing it. */
static void notice_idling(struct runner *runner, int64_t waited_us)
{
    int64_t now_us = g_get_monotonic_time();
    bool may_be_starting = runner->settings->kill && !source_proxy_is_read(runner->source);
    bool is_idle = now_us - runner->recorder->activity_us >= IDLE_US ||
                   now_us - runner_state(runner)->progress_us >= SECONDS(1) ||
                   g_strcmp0(runner->recorder->checker->judgement.timer, "late-repeats") == 0;
    if (!runner->is_idle && waited_us >= LOOK_US_MAX && is_idle && !may_be_starting &&
        group_is_asleep(runner->consumer->group))
        set_idle(runner, true);
}

struct waiting {
    struct runner *runner;
    struct wait wait;
    int64_t began_us;
    bool has_held;
};

static bool has_ended(void *data)
{
    struct waiting *waiting = data;
    struct runner *runner = waiting->runner;
    if (!runner_is_over(runner))
        poll_all(runner, waiting->wait.reads_sink);
    waiting->has_held = !runner_is_over(runner) && waiting->wait.until &&
                        waiting->wait.until(runner, waiting->wait.data);
    return waiting->has_held || runner_is_over(runner);
}

/* Those that were sent and not delivered. Sentinels could make them many, so there is a limit. */
static int64_t rows_in_consumer(const struct state *state)
{
    int64_t undelivered = (int64_t)state->sendings - state->first_deliveries;
    return CLAMP(undelivered, 0, PAST_BATCH_ROWS);
}

static int64_t deadline_of(const struct waiting *waiting)
{
    const struct runner *runner = waiting->runner;
    const struct state *state = runner_state(runner);
    const struct sink *sink = runner->sink;
    int64_t quiet_us = waiting->wait.quiet_us;
    if (!quiet_us)
        return waiting->wait.patiently ? patience_end_us(state)
                                       : waiting->began_us + waiting->wait.for_us;
    int64_t work_us = ROW_WORK_US * rows_in_consumer(state);
    int64_t last_us = MAX(waiting->began_us, state->progress_us) + quiet_us + BUSY_US_MAX + work_us;
    int64_t quiet_end_us = MAX(waiting->began_us, runner->recorder->activity_us) + quiet_us;
    int64_t overdue_us = g_get_monotonic_time() - quiet_end_us;
    bool is_busy =
        overdue_us >= 0 &&
        ((sink->kind->is_busy && sink->kind->is_busy(sink)) ||
         (overdue_us < SPINNING_US + work_us && !group_is_asleep(runner->consumer->group)));
    return MIN(last_us, is_busy ? deadline_in(LOOK_US_MAX) : quiet_end_us);
}

/* Not all that matters wakes the loop, so it also looks from time to time. */
bool runner_wait(struct runner *runner, struct wait wait)
{
    struct waiting waiting = { runner, wait, .began_us = g_get_monotonic_time() };
    g_assert(!!wait.for_us + !!wait.quiet_us + wait.patiently == 1);
    for (int64_t pause_us = 0; !runner_is_over(runner);
         pause_us = CLAMP(pause_us * 3 / 2, LOOK_US_MIN, LOOK_US_MAX)) {
        int64_t until_us = deadline_of(&waiting);
        bool is_last = g_get_monotonic_time() >= until_us;
        /* What had been written before the last look is read by it, and may move the deadline. */
        if (loop_wait(runner->context->loop, has_ended, &waiting,
                      MIN(until_us, deadline_in(pause_us))) ||
            (is_last && g_get_monotonic_time() >= deadline_of(&waiting)))
            break;
        notice_idling(runner, g_get_monotonic_time() - waiting.began_us);
    }
    return waiting.has_held;
}

bool runner_consumer_is_down(struct runner *runner, void *data G_GNUC_UNUSED)
{
    return !runner->consumer->group;
}

int64_t runner_reaction_us(const struct runner *runner)
{
    const struct baseline *baseline = runner->context->baseline;
    return MIN(REACTION_US + 2 * (baseline ? baseline->measures.latency_us : 0),
               runner->settings->patience_us / SLOW_TIMER_DIVISOR);
}

int64_t runner_place_wait_us(const struct runner *runner, bool is_patient)
{
    return is_patient || runner->trial->awaits_places
               ? runner->settings->patience_us / SLOW_TIMER_DIVISOR
               : runner_reaction_us(runner);
}

void runner_wait_idle(struct runner *runner)
{
    /* Whether a consumer that is not our child is asleep cannot be seen. */
    WAIT(runner, .quiet_us = runner->settings->kill ? MIN(runner_reaction_us(runner), SPINNING_US)
                                                    : SETTLE_US);
}

static bool all_sent_are_delivered(struct runner *runner, void *data)
{
    const struct state *state = runner_state(runner);
    for (unsigned *token = data; *token < state->changes->len; ++*token) {
        const struct change *change = state_change(state, *token);
        if ((change->state == TXN_COMMITTED || (change->flags & WAS_COPIED)) &&
            change_stays(state, change) && change->part != state->sentinels && !change->delivered)
            return false;
    }
    return true;
}

void runner_await_deliveries(struct runner *runner)
{
    if (runner->context->is_batch && runner->sink->kind->is_polled)
        runner_wait_idle(runner);
    else
        WAIT(runner, all_sent_are_delivered, &(unsigned){ 0 },
             .quiet_us = runner_reaction_us(runner), .reads_sink = true);
}

/* With --own-slot, another slot is that of a table sync. */
static bool has_streamed(struct runner *runner, void *streams)
{
    unsigned count = runner_state(runner)->counts[FACT_STREAM];
    return count > *(unsigned *)streams ||
           (!count && runner->source->other_slot && !runner->settings->own_slot);
}

bool runner_await_stream(struct runner *runner, unsigned streams)
{
    /* One that is still computing, as a JVM on a busy machine, is not stuck. */
    for (int round = 1; !WAIT(runner, has_streamed, &streams, .patiently = true) &&
                        round < STARTUP_PATIENCES_MAX && !runner_is_over(runner) &&
                        !group_is_asleep(runner->consumer->group);
         round++)
        RECORD(runner->recorder, FACT_AWAITING);
    return runner_state(runner)->counts[FACT_STREAM] > streams && !runner_is_over(runner);
}
