/* corrupt: the sink holds a token whose transaction or savepoint was rolled back. */
#include "harness/verify/check/check.h"

void find_rollbacks(const struct state *state, struct violation *found)
{
    for (unsigned token = 0; token < state->changes->len; token++) {
        const struct change *change = state_change(state, token);
        if (change->delivered &&
            (change->state == TXN_ABORTED || (change->expected.flags & FLAG_ABORTED)))
            violation_add(found, FINDING_CORRUPT, (struct bad_change){ .token = token });
    }
    found->is_final = found->problem;
}
