#include "harness/verify/runner/steps.h"

enum { STEPS_COUNTED_MAX = 1000000 };

struct aim {
    const struct fault *fault;
    guint since; /* the number of facts when the breakpoints were set */
};

static bool is_hit(const struct runner *runner, const struct fault *fault)
{
    if (places_include(PLACES_AT_FILE, fault->place))
        return runner->files->is_hit;
    if (fault->place == PLACE_DELIVERY)
        return runner->sink->is_hit;
    return fault->place == PLACE_AFTER && runner->source->breakpoint.state == BREAKPOINT_HIT;
}

static bool is_hit_or_gone(struct runner *runner, void *data)
{
    const struct aim *aim = data;
    return is_hit(runner, aim->fault) || runner_state(runner)->last[FACT_EXITED] > aim->since;
}

static bool is_hit_or_back(struct runner *runner, void *data)
{
    return is_hit_or_gone(runner, data) ||
           runner_state(runner)->last[FACT_STREAM] > ((const struct aim *)data)->since;
}

/* A survey of a recovery counts deliveries and queries too, by breakpoints that are never hit. */
static void set_breakpoints(struct runner *runner, const struct fault *fault,
                            struct stream_breakpoint stream)
{
    bool surveys_all = (fault->kind->traits & FAULT_IS_SURVEY) && fault->part == &recovery_part;
    struct fault step = { fault->kind, PLACE_DELIVERY, EVENT_QUERY,
                          .nth = surveys_all ? STEPS_COUNTED_MAX : fault->nth };
    if (runner->files)
        file_calls_set_breakpoint(runner->files, fault->place, fault->nth, fault->kind->failure);
    if (fault->place == PLACE_DELIVERY ||
        (surveys_all && baseline_sink_can(runner->context->baseline, STEP_SINK_NEEDS)))
        sink_set_breakpoint(runner->sink, &step);
    step.place = PLACE_AFTER;
    if (fault->place == PLACE_AFTER || surveys_all)
        stream = stream_breakpoint_for(&step, runner_state(runner)->existing);
    source_proxy_set_breakpoint(runner->source, stream);
}

static void record_counted_steps(const struct runner *runner)
{
    const struct sink *sink = runner->sink;
    unsigned deliveries = sink->action == SINK_PASSES ? 0 : STEPS_COUNTED_MAX - sink->countdown;
    for (unsigned i = 0; i < MIN(deliveries, STEPS_AIMED_AT_MAX); i++)
        RECORD(runner->recorder, FACT_STEP, .place = PLACE_DELIVERY);
    for (unsigned i = 0; i < MIN(runner->source->copy.counts[EVENT_QUERY], STEPS_AIMED_AT_MAX); i++)
        RECORD(runner->recorder, FACT_STEP, .place = PLACE_AFTER);
}

bool run_to_step(struct runner *runner, const struct fault *fault, struct stream_breakpoint stream)
{
    struct aim aim = { fault, runner_state(runner)->facts };
    bool is_restart = fault->part == &recovery_part && !runner_is_reading(runner);
    set_breakpoints(runner, fault, stream);
    RECORD(runner->recorder, FACT_AWAITING);
    if (is_restart)
        WAIT(runner, is_hit_or_back, &aim, .patiently = true);
    consumer_allow_start(runner->consumer, false);
    /* A batch job may save its position only as it exits, and others only with an ACK. */
    if (runner->context->is_batch) {
        WAIT(runner, is_hit_or_gone, &aim, .patiently = true);
    } else if (!WAIT(runner, is_hit_or_gone, &aim, .quiet_us = runner_reaction_us(runner))) {
        source_proxy_request_ack(runner->source);
        WAIT(runner, is_hit_or_gone, &aim, .quiet_us = runner_place_wait_us(runner, false));
    }
    /* After a call has failed, the consumer gets the time to go on and to acknowledge. */
    if (fault->kind->failure && is_hit(runner, fault)) {
        runner_wait_idle(runner);
        source_proxy_request_ack(runner->source);
        WAIT(runner, runner_consumer_is_down, .quiet_us = runner_reaction_us(runner));
    }
    if (!(fault->kind->traits & FAULT_IS_SURVEY))
        return is_hit(runner, fault);
    if (fault->part == &recovery_part)
        record_counted_steps(runner);
    return true;
}
