/* lost: a token is owed, and is in the sink less often than one delivery puts it there.
 *
 * It is owed if a stream carried it in a committed transaction, in this trial or in the fault-free
 * one. So a token that was rolled back or never published is not owed, and one that was skipped
 * unseen is. */
#include "harness/verify/check/check.h"

static bool owes_older_rows(const struct state *state)
{
    return state->terms->copies_rows && state->terms->is_builtin;
}

static bool is_owed(const struct state *state, const struct change *change)
{
    if (change->part == state->sentinels || (change->flags & FLAG_OVERWRITTEN) ||
        (owes_only_rows(state) && !change_survives(state, change)))
        return false;
    if (change->part == state->harness_writes && !(change->flags & FLAG_MAYBE_UNPUBLISHED))
        return change->state != TXN_ABORTED;
    if (state->terms->copies_rows &&
        ((change->flags & WAS_COPIED) || (change->expected.flags & FLAG_COPIED)))
        return true;
    return change->state == TXN_COMMITTED ||
           ((change->flags | change->expected.flags) & FLAG_COMMITTED) ||
           (owes_older_rows(state) && (change->flags & OLDER_THAN_SLOT));
}

/* A row can come through the copy in one trial, and through the stream in another. But once it is
 * in the sink, the delete that has its token as the key has to follow. */
static unsigned least_deliveries(const struct state *state, const struct change *change)
{
    if (state->terms->holds_rows)
        return 1;
    if (!state->terms->copies_rows && !has_copied_anew(state))
        return MAX(1, change->expected.least);
    bool owes_delete = owes_older_rows(state) && change->state == TXN_COMMITTED;
    unsigned unit = (unsigned)MAX(1, state->terms->sentinel_unit);
    return 1 + (owes_delete ? MIN(change->before_delete, unit) : 0);
}

void find_losses(const struct state *state, struct violation *found)
{
    for (unsigned token = 0; token < state->changes->len && !may_lose(state); token++) {
        const struct change *change = state_change(state, token);
        unsigned least = least_deliveries(state, change);
        if (change->delivered < least && is_owed(state, change))
            violation_add(found, FINDING_LOST, (struct bad_change){ token, .expected = least });
    }
}
