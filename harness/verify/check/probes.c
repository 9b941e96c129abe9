/* unacknowledged, and advice on habits: a probe ended without the answer that it watches for. */
#include "harness/verify/check/check.h"
#include "harness/verify/check/liveness.h"

static const struct probe {
    const char *name;
    enum problem problem;
    uint64_t answers; /* any such fact that reaches the probe's position */
} probes[] = {
    { "acks", FINDING_UNACKNOWLEDGED, FACTS(ACK) | FACTS(SLOT) },
    { "idle-slot", ADVICE_IDLE_SLOT, FACTS(ACK) | FACTS(SLOT) },
    { "half-open", ADVICE_HALF_OPEN, FACTS(COMMAND) | FACTS(STREAM_ENDED) },
    { "busy", ADVICE_SILENT, FACTS(ACK) | FACTS(STREAM_ENDED) },
    { "shutdown", ADVICE_SHUTDOWN, FACTS(SHUT_DOWN) },
    { 0 },
};

static const struct probe *last_probe(const struct state *state)
{
    const struct probe *probe = probes;
    while (probe->name && !g_str_equal(probe->name, state_last(state, FACT_PROBE)->name))
        probe++;
    return probe;
}

bool probe_is_answered(const struct state *state)
{
    uint64_t answers = last_probe(state)->answers;
    uint64_t goal = state_last(state, FACT_PROBE)->lsn;
    bool is_answered = (goal && state->acknowledged >= goal) ||
                       ((answers & FACTS(STREAM_ENDED)) && !state_is_streaming(state));
    for (enum fact_kind kind = 0; kind < FACT_KIND_COUNT; kind++)
        is_answered |= ((answers >> kind) & 1) && state->last[kind] > state->last[FACT_PROBE] &&
                       state_last(state, kind)->lsn >= goal;
    return is_answered;
}

void find_unanswered_probe(const struct state *state, struct violation *found)
{
    if (state->last[FACT_PROBE] && !probe_is_answered(state))
        *found = (struct violation){ last_probe(state)->problem,
                                     .amount = state_last(state, FACT_PROBE)->value };
}
