/* corrupt: a sink of rows holds a token that a later change has overwritten or deleted. */
#include "harness/verify/check/check.h"

void find_stale_tokens(const struct state *state, struct violation *found)
{
    if (!state->terms->holds_rows || may_lose(state))
        return;
    for (unsigned token = 0; token < state->changes->len; token++) {
        const struct change *change = state_change(state, token);
        if (change->delivered && change->part != state->sentinels &&
            !change_survives(state, change))
            violation_add(found, FINDING_CORRUPT, (struct bad_change){ token, .is_stale = true });
    }
}
