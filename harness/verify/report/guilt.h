/* guilt.h: finds the event that did the damage. Where the history does not show one, there is none:
 * a consumer that drops a change in silence goes on to acknowledge it, but that ACK is not to
 * blame.
 */
#pragma once

#include "harness/verify/check/check.h"

/* Facts are one more than their numbers, or 0. */
struct guilt {
    guint fact;
    const char *reason; /* a sentence about "{changes}" */
    guint given_up;     /* the ACK or start after which the server would not send them again */
};

/* It is about the first bad change. `cause` is the likely cause's name, or NULL. */
struct guilt guilt_find(const struct state *state, const struct violation *found,
                        const char *cause);

/* A postgres sink is seen to get a token when the consumer writes it, and is read only later. */
static inline enum fact_kind kind_of_arrivals(const struct state *state)
{
    return state->counts[FACT_WRITING] ? FACT_WRITING : FACT_DELIVERED;
}

/* Some advice is a finding that no promise covers. */
static inline enum problem underlying_problem(const struct violation *found)
{
    if (found->problem == ADVICE_CLOSED_STDOUT)
        return FINDING_LOST;
    return found->finding ? found->finding : found->problem;
}
