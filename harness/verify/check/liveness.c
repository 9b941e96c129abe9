#include "harness/verify/check/liveness.h"

#include "harness/verify/model/timing.h"

/* Two things are not held against a consumer: its time to start, and its time to go through a
 * replay, of which an idempotent one shows nothing. */
int64_t patience_end_us(const struct state *state)
{
    const struct terms *terms = state->terms;
    return state->progress_us + terms->patience_us + PATIENCE_STARTS * terms->startup_us +
           terms->workload_us;
}

int64_t grace_us(const struct state *state)
{
    const struct terms *terms = state->terms;
    int64_t least_us = !terms->has_baseline                  ? GRACE_WITHOUT_BASELINE_US
                       : state->fault_traits & FAULT_AT_SINK ? GRACE_AFTER_SINK_FAULT_US
                                                             : GRACE_US;
    return terms->grace_us ? terms->grace_us
                           : MIN(least_us + GRACE_DELAYS * terms->delay_us, terms->patience_us);
}

struct refusal refusal_after_gap(const struct state *state)
{
    struct refusal refusal = { 0 };
    int64_t usual_status = state->terms->exits_by_itself || state->terms->is_batch ? 0 : -1;
    bool may_know = false;
    for (guint i = 0; state->last[FACT_GAP] && i < state->facts; i++) {
        const struct fact *fact = history_fact(state->history, i);
        bool is_after = i >= state->last[FACT_GAP];
        if (fact->kind == FACT_EXITED && !is_after && !fact->value)
            usual_status = 0;
        may_know |= is_after && fact->kind == FACT_CONNECTED;
        refusal.exits += may_know && fact->kind == FACT_EXITED && fact->value != usual_status;
        refusal.lines += may_know && fact->kind == FACT_PRINTED;
    }
    return refusal;
}
