#include "harness/verify/runner/inject.h"

#include "decoder/events/scalars.h"
#include "harness/verify/runner/steps.h"

enum { KEEPALIVE_PAUSE_US = 200000 };

static void freeze_consumer(void *data)
{
    struct runner *runner = data;
    sink_set_group(runner->sink, 0);
    consumer_freeze(runner->consumer);
}

static const struct part_range *part_of(const struct runner *runner, const struct fault *fault)
{
    return state_part(runner_state(runner), fault_part_name(fault));
}

/* A poller's own WHERE may hide a part, and its slot still move past it. */
static bool has_polled_past(const struct runner *runner, const struct part_range *part)
{
    return !runner_state(runner)->has_streamed && runner_state(runner)->acknowledged >= part->end;
}

static bool is_decided(struct runner *runner, void *data G_GNUC_UNUSED)
{
    const struct stream_breakpoint *breakpoint = &runner->source->breakpoint;
    return breakpoint->state >= BREAKPOINT_HIT || has_polled_past(runner, breakpoint->part);
}

static bool copy_has_ended(const struct runner *runner)
{
    bool is_quiet = g_get_monotonic_time() > runner->recorder->activity_us + COPY_QUIET_US;
    return source_proxy_is_read(runner->source) &&
           (is_quiet || source_proxy_handover_is_over(runner->source));
}

/* Returns whether the stream came to the fault's place. */
static bool run_to_breakpoint(struct runner *runner, const struct fault *fault)
{
    struct stream_breakpoint breakpoint = stream_breakpoint_for(fault, part_of(runner, fault));
    breakpoint.on_ack =
        (fault->kind->traits & FAULT_KILLS) && fault->place == PLACE_ACK ? freeze_consumer : NULL;
    breakpoint.data = runner;
    if (!breakpoint.part)
        return false;
    source_proxy_set_breakpoint(runner->source, breakpoint);
    source_proxy_hold_polls(runner->source, false);
    consumer_allow_start(runner->consumer, true);
    RECORD(runner->recorder, FACT_AWAITING);
    while (!WAIT(runner, is_decided, .for_us = KEEPALIVE_PAUSE_US)) {
        if (runner_is_over(runner) || runner_has_lost_patience(runner) ||
            runner_state(runner)->idle_runs > IDLE_RUNS || (!fault->part && copy_has_ended(runner)))
            return false;
        source_proxy_request_keepalive(runner->source);
    }
    return runner->source->breakpoint.state == BREAKPOINT_HIT ||
           (fault->place == PLACE_START && has_polled_past(runner, breakpoint.part));
}

static bool has_acknowledged(struct runner *runner, void *data G_GNUC_UNUSED)
{
    /* A batch job may acknowledge in its next run. */
    return runner->source->has_ack ||
           (runner->context->is_batch ? runner_state(runner)->idle_runs >= IDLE_RUNS
                                      : !source_proxy_is_read(runner->source));
}

static bool run_to_ack(struct runner *runner, const struct fault *fault)
{
    if (!WAIT(runner, has_acknowledged, .quiet_us = runner_reaction_us(runner) / 4)) {
        source_proxy_request_ack(runner->source);
        WAIT(runner, has_acknowledged, .quiet_us = runner_place_wait_us(runner, fault->is_patient));
    }
    /* Not to acknowledge that commit may be the very fix that a replay is run to check. */
    return runner->source->has_ack || runner->trial->awaits_places;
}

static bool has_hit_sink(struct runner *runner, void *data G_GNUC_UNUSED)
{
    return runner->sink->is_hit || !runner->consumer->group;
}

/* An ACK that looks early is no finding, but tells us to inject the fault now. */
static bool has_given_up_undelivered(struct runner *runner, void *data G_GNUC_UNUSED)
{
    const struct state *state = runner_state(runner);
    for (unsigned token = 0; token < state->changes->len; token++) {
        const struct change *change = state_change(state, token);
        if (change->part->is_workload && change->state == TXN_COMMITTED && !change->delivered &&
            change->commit_lsn < state->acknowledged && change->op != EVENT_DELETE &&
            !(change->flags & FLAG_OVERWRITTEN))
            return true;
    }
    return !runner->consumer->group;
}

/* Gives the consumer time to acknowledge what the sink holds up or refuses. */
static void await_early_ack(struct runner *runner, const struct fault *fault)
{
    const struct sink *sink = runner->sink;
    /* A sink that has to be asked may have earlier deliveries that are not recorded yet. */
    bool knows_deliveries = !sink->kind->is_polled || fault->nth == 1;
    bool (*until)(struct runner *, void *) = knows_deliveries ? has_given_up_undelivered : NULL;
    if (fault->is_patient)
        WAIT(runner, until,
             .for_us = runner->settings->patience_us /
                       (sink->action == SINK_REFUSES ? OUTAGE_DIVISOR : SLOW_TIMER_DIVISOR));
    WAIT(runner, until, .quiet_us = runner_reaction_us(runner));
    runner_wait_idle(runner);
}

static struct stream_breakpoint
before_next_part(const struct runner *runner, const struct fault *fault, const struct fault *next)
{
    const struct part_range *later =
        next && next->part != fault->part ? part_of(runner, next) : NULL;
    return (struct stream_breakpoint){ later ? BREAKPOINT_SET : BREAKPOINT_NONE, PLACE_START, later,
                                       .types = EVENTS(RAW) };
}

static bool run_to_delivery(struct runner *runner, const struct fault *fault,
                            const struct fault *next)
{
    struct sink *sink = runner->sink;
    runner_await_deliveries(runner);
    runner_wait_idle(runner);
    consumer_allow_start(runner->consumer, false);
    sink_set_breakpoint(sink, fault);
    struct stream_breakpoint stream = before_next_part(runner, fault, next);
    stream.requests_acks = sink->action == SINK_HOLDS;
    source_proxy_set_breakpoint(runner->source, stream);
    WAIT(runner, has_hit_sink, .quiet_us = runner_place_wait_us(runner, false));
    if (sink->action != SINK_STOPS_AFTER)
        await_early_ack(runner, fault);
    source_proxy_set_breakpoint(runner->source, HOLD_ALL);
    return sink->is_hit;
}

/* From the breakpoint on. Returns whether the place came. */
static bool run_to_place(struct runner *runner, const struct fault *fault, const struct fault *next)
{
    bool loses_acks = fault->kind->traits & FAULT_LOSES_ACKS;
    if (fault_is_at_step(fault) && fault->part != &recovery_part) {
        runner_await_deliveries(runner);
        runner_wait_idle(runner);
    }
    if (fault_is_at_step(fault))
        return run_to_step(runner, fault, before_next_part(runner, fault, next));
    if (places_include(PLACES_AT_SINK, fault->place))
        return run_to_delivery(runner, fault, next);
    if (loses_acks || fault->place == PLACE_START)
        runner_await_deliveries(runner);
    if (fault->place == PLACE_ACK)
        return run_to_ack(runner, fault);
    runner_wait_idle(runner);
    /* A graceful stop is at its hardest while a batch is still pending. */
    if (!loses_acks && !(fault->kind->traits & FAULT_ASKS_TO_STOP)) {
        source_proxy_request_ack(runner->source);
        runner_wait_idle(runner);
    }
    return true;
}

/* Waits for the server to apply the last ACK, so that luck does not decide whether it counts. */
static void await_ack_applied(const struct runner *runner)
{
    const struct source_proxy *source = runner->source;
    if (!source->stream || !source->passed.flush)
        return;
    g_autofree char *query =
        g_strdup_printf("select coalesce(bool_and(confirmed_flush_lsn >= '%s' or not active), true)"
                        " from pg_replication_slots where slot_name = $1",
                        lsn_text(source->passed.flush).text);
    server_await(runner->servers->publisher, query, source->slot, deadline_in(SERVER_STEP_US));
}

static void inject(struct runner *runner, guint index, bool is_at_place)
{
    static const struct injector *const tables[] = { consumer_faults, open_faults,      file_faults,
                                                     sink_faults,     publisher_faults, probes };
    const struct fault *fault = trial_fault(runner->trial, index);
    /* A batch job may have exited, and a poller may have closed its connection. */
    if (fault->kind->traits & (FAULT_KILLS | FAULT_ASKS_TO_STOP))
        is_at_place &= runner->consumer->group || runner->sink->is_hit;
    else if ((fault->kind->traits & (FAULT_DISCONNECTS | FAULT_NEEDS_OWN_SERVER)) ==
             FAULT_DISCONNECTS)
        is_at_place &= source_proxy_target(runner->source) || runner->sink->is_hit;
    if (fault->kind->traits & FAULT_KILLS)
        freeze_consumer(runner);
    await_ack_applied(runner);
    RECORD(runner->recorder, FACT_FAULT, .flags = is_at_place ? 0 : FLAG_MISSED_PLACE,
           .name = fault->kind->name, .part = fault_part_name(fault), .place = fault->place,
           .op = fault->message, .value = fault->nth, .other = index);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        for (const struct injector *injector = tables[i]; injector->name; injector++) {
            if (g_str_equal(injector->name, fault->kind->name))
                injector->inject(runner, fault);
        }
    }
}

/* Shows what the consumer does at any restart, to tell that from its answer to a gap. */
static bool restart_once(struct runner *runner)
{
    unsigned streams = runner_state(runner)->counts[FACT_STREAM];
    source_proxy_set_breakpoint(runner->source, HOLD_ALL);
    inject_kill(runner, NULL);
    consumer_allow_start(runner->consumer, true);
    RECORD(runner->recorder, FACT_AWAITING);
    return runner_await_stream(runner, streams);
}

/* Whether every change that is owed from before the part is in the sink. */
static bool has_delivered_all_before(struct runner *runner, void *part)
{
    const struct state *state = runner_state(runner);
    for (unsigned token = 0; token < state->changes->len; token++) {
        const struct change *change = state_change(state, token);
        if (!change->delivered && change->part->start < ((const struct part_range *)part)->start &&
            change_stays(state, change) && (runner_expects(runner, change).flags & FLAG_COMMITTED))
            return false;
    }
    return true;
}

/* The next fault may bring a replay, which would deliver what an earlier one had lost. */
static bool may_hide_a_loss(struct runner *runner, guint index)
{
    const struct state *state = runner_state(runner);
    void *part = (void *)part_of(runner, trial_fault(runner->trial, index));
    return runner->trial->is_chain && state->counts[FACT_FAULT] &&
           state->terms->promise != AT_MOST_ONCE &&
           !WAIT(runner, has_delivered_all_before, part, .quiet_us = runner_reaction_us(runner),
                 .reads_sink = true);
}

guint inject_faults(struct runner *runner, guint first, bool only_in_copy)
{
    const struct trial *trial = runner->trial;
    guint index = first;
    for (; index < trial->faults->len && !runner_is_over(runner); index++) {
        const struct fault *fault = trial_fault(trial, index);
        if ((only_in_copy && fault->part) || checker_update(runner->recorder->checker)->decision ||
            ((fault->kind->traits & FAULT_LEAVES_GAP) && fault->part &&
             !runner->context->is_batch && !restart_once(runner)))
            break;
        bool is_hit = fault->part == &recovery_part || run_to_breakpoint(runner, fault);
        /* A consumer that is stuck would keep each later fault waiting just as long. */
        if (!is_hit && runner_has_lost_patience(runner))
            break;
        if (!is_hit)
            continue;
        if (may_hide_a_loss(runner, index))
            break;
        bool is_at_place =
            run_to_place(runner, fault, index + 1 < trial->faults->len ? fault + 1 : NULL);
        bool needs_place =
            fault_is_at_step(fault) || (fault->kind->traits & (FAULT_AT_SINK | FAULT_LANDS_LATE));
        if (!runner_is_over(runner) && (is_at_place || !needs_place))
            inject(runner, index, is_at_place);
        file_calls_release(runner->files);
        sink_release(runner->sink, true);
        consumer_allow_start(runner->consumer, true);
    }
    source_proxy_set_breakpoint(runner->source, LET_ALL_PASS);
    source_proxy_hold_polls(runner->source, false);
    /* It may have been frozen at an ACK, for a fault that was then left to another trial. */
    consumer_resume(runner->consumer);
    return index;
}
