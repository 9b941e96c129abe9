#include "harness/verify/report/stored.h"

/* What the position has to pass: a token, and after a transaction's tokens its commit. */
struct step {
    uint64_t lsn;
    unsigned token; /* NO_TOKEN for a commit */
    uint64_t end_lsn;
};

struct stored {
    const struct state *state;
    const struct trail *trail;
    GArray *steps;
    guint passed;
    bool *is_in_sink;    /* by token */
    GArray *uncommitted; /* tokens that were written to a postgres sink */
    uint64_t sent;
    uint64_t start;
    uint64_t position;
};

static int compare_steps(const void *a, const void *b)
{
    const struct step *first = a;
    const struct step *second = b;
    if (first->lsn != second->lsn)
        return first->lsn < second->lsn ? -1 : 1;
    return (first->token > second->token) - (first->token < second->token);
}

/* A change that was never sent has no known commit, so it is put before those written after it. */
static void add_tokens(struct stored *stored)
{
    const struct state *state = stored->state;
    uint64_t next_lsn = UINT64_MAX;
    for (unsigned token = state->changes->len; token-- > 0;) {
        const struct change *change = state_change(state, token);
        bool is_due = change->state == TXN_COMMITTED &&
                      (change->most_delivered || (may_lose(state) && change_stays(state, change)));
        const struct step step = { change->commit_lsn ? change->commit_lsn : next_lsn, token, 0 };
        if (is_due || trail_is_missing(stored->trail, token))
            g_array_append_val(stored->steps, step);
        next_lsn = MIN(next_lsn, step.lsn);
    }
}

struct stored *stored_new(const struct state *state, const struct trail *trail)
{
    struct stored *stored = g_new(struct stored, 1);
    *stored = (struct stored){
        state,
        trail,
        g_array_new(false, false, sizeof(struct step)),
        .is_in_sink = g_new0(bool, state->changes->len + 1),
        .uncommitted = g_array_new(false, false, sizeof(unsigned)),
    };
    add_tokens(stored);
    for (guint i = 0; i < state->facts; i++) {
        const struct fact *fact = history_fact(state->history, i);
        const struct step step = { fact->lsn, NO_TOKEN, fact->end_lsn };
        if (fact->kind == FACT_COMMIT && fact->end_lsn)
            g_array_append_val(stored->steps, step);
        if (fact->kind == FACT_PART_BEGAN && !stored->start)
            stored->position = stored->start = fact->lsn;
    }
    g_array_sort(stored->steps, compare_steps);
    return stored;
}

void stored_free(struct stored *stored)
{
    g_array_unref(stored->steps);
    g_array_unref(stored->uncommitted);
    g_free(stored->is_in_sink);
    g_free(stored);
}

static void take_token(struct stored *stored, enum fact_kind kind, unsigned token)
{
    bool is_missing = trail_is_missing(stored->trail, token);
    /* One that is missing though the sink has it, came too seldom or in a wrong row. */
    if (kind == FACT_DELIVERED)
        stored->is_in_sink[token] = !is_missing || !state_change(stored->state, token)->delivered;
    if (kind == FACT_WRITING && !is_missing)
        g_array_append_val(stored->uncommitted, token);
    if (kind == FACT_REMOVED && is_missing) {
        stored->is_in_sink[token] = false;
        stored->passed = 0;
        stored->position = stored->start;
    }
}

uint64_t stored_take(struct stored *stored, const struct fact *fact)
{
    for (unsigned i = 0; i < fact->count; i++)
        take_token(stored, fact->kind, fact->token + i);
    for (guint i = 0; fact->kind == FACT_SINK_COMMIT && i < stored->uncommitted->len; i++)
        stored->is_in_sink[g_array_index(stored->uncommitted, unsigned, i)] = true;
    if (fact_is(fact, FACTS(SINK_COMMIT) | FACTS(STARTED)))
        g_array_set_size(stored->uncommitted, 0);
    if (fact->kind == FACT_COMMIT)
        stored->sent = MAX(stored->sent, fact->end_lsn);
    for (; stored->passed < stored->steps->len; stored->passed++) {
        const struct step *step = &g_array_index(stored->steps, struct step, stored->passed);
        if (step->token == NO_TOKEN ? step->end_lsn > stored->sent
                                    : !stored->is_in_sink[step->token])
            break;
        stored->position = MAX(stored->position, step->end_lsn);
    }
    return stored->sent ? stored->position : 0;
}
