#include "harness/verify/report/guilt.h"

#include "harness/verify/check/causes.h"

#define EARLY_ACK "It let the server forget {changes}, which the sink did not have."

/* The likely causes that lie in the ACK or the start which gave the change up. */
static const struct {
    const char *cause;
    const char *reason;
} early_positions[] = {
    { "early-ack", EARLY_ACK },
    { "keepalive-ack", EARLY_ACK },
    { "get-consumes", EARLY_ACK },
    { "failed-delivery", EARLY_ACK },
    { "invented-ack", "It lies past {changes}, which the server had not sent yet." },
    { "start-position", "It lies past {changes}, which the sink did not have." },
};

/* Returns one more than the number of the first or the last such fact with the token, or 0. */
static guint find_fact(const struct state *state, enum fact_kind kind, unsigned token, bool is_last)
{
    guint found = 0;
    for (guint i = 0; i < state->facts && (is_last || !found); i++) {
        const struct fact *fact = history_fact(state->history, i);
        found = fact->kind == kind && fact_has_token(fact, token) ? i + 1 : found;
    }
    return found;
}

static struct guilt blame_loss(const struct state *state, const struct violation *found,
                               unsigned token, const char *cause)
{
    const struct change *change = state_change(state, token);
    struct violation loss = *found;
    loss.problem = FINDING_LOST;
    guint given_up = 0;
    find_signs(state, &loss, &given_up);
    for (size_t i = 0; i < G_N_ELEMENTS(early_positions); i++) {
        if (g_strcmp0(cause, early_positions[i].cause) == 0)
            return (struct guilt){ given_up, early_positions[i].reason, given_up };
    }
    if (g_strcmp0(cause, "same-key") == 0)
        return (struct guilt){ find_fact(state, FACT_DISCARDED, token, true),
                               "The sink threw {changes} away.", given_up };
    if (g_strcmp0(cause, "async-commit") == 0 && state->counts[FACT_FAULT] == 1)
        return (struct guilt){ state->last[FACT_FAULT],
                               "The sink lost {changes} in it, after it had reported the commit.",
                               given_up };
    /* These two kinds of advice are given for just such an ACK. */
    if ((found->problem == ADVICE_REFUSED || found->problem == ADVICE_CLOSED_STDOUT) &&
        !change->most_delivered)
        return (struct guilt){ given_up, EARLY_ACK, given_up };
    guint removed = find_fact(state, FACT_REMOVED, token, true);
    if (found->problem == ADVICE_POWER_LOSS && given_up && given_up < removed && !change->delivered)
        return (struct guilt){ removed, "The consumer had already acknowledged {changes}.",
                               given_up };
    return (struct guilt){ .given_up = given_up };
}

/* Returns the fact that brought the token once more than `allowed`. A write to a postgres sink may
 * be rolled back unseen, so it is blamed only if the sink has a row for each write. */
static guint find_excess(const struct state *state, unsigned token, unsigned allowed)
{
    unsigned count = 0;
    guint excess = 0;
    for (guint i = 0; i < state->facts; i++) {
        const struct fact *fact = history_fact(state->history, i);
        if (fact->kind == kind_of_arrivals(state) && fact_has_token(fact, token))
            excess = count++ == allowed ? i + 1 : excess;
    }
    return count == state_change(state, token)->delivered ? excess : 0;
}

/* Either its first delivery was overtaken, or its last one follows a newer change to its row. */
static guint find_late(const struct state *state, const struct bad_change *bad)
{
    guint first = find_fact(state, FACT_DELIVERED, bad->token, false);
    return first > find_fact(state, FACT_DELIVERED, bad->after, false)
               ? first
               : find_fact(state, FACT_DELIVERED, bad->token, true);
}

struct guilt guilt_find(const struct state *state, const struct violation *found, const char *cause)
{
    const struct bad_change *bad = violation_bad(found, 0);
    if (!bad || bad->token == NO_TOKEN)
        return (struct guilt){ 0 };
    const struct change *change = state_change(state, bad->token);
    enum problem problem = underlying_problem(found);
    unsigned allowed =
        bad->row ? (unsigned)history_fact(state->history, bad->row - 1)->other : bad->expected;
    if (problem == FINDING_LOST)
        return blame_loss(state, found, bad->token, cause);
    if (problem == ADVICE_ORDER)
        return (struct guilt){ find_late(state, bad),
                               .reason = "It brought {changes} after a newer change." };
    if (change->state == TXN_ABORTED)
        return (struct guilt){ find_excess(state, bad->token, 0),
                               .reason = "It brought {changes}, which never committed." };
    if (problem == FINDING_DUPLICATED && allowed)
        return (struct guilt){ find_excess(state, bad->token, allowed),
                               .reason = "It brought {changes} once too often." };
    return (struct guilt){ 0 };
}
