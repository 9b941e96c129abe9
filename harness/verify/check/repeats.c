/* duplicated: a token is in the sink more often than one delivery puts it there.
 *
 * The fault-free trial shows how often that is, since a consumer may print a value twice. There,
 * tokens that one built-in statement writes have to come equally often. */
#include "harness/verify/check/check.h"

unsigned fewest_like(GHashTable *fewest, const struct change *change)
{
    void *key = GUINT_TO_POINTER(change->statement);
    return change_is_single(change) ? GPOINTER_TO_UINT(g_hash_table_lookup(fewest, key)) : 0;
}

/* The last sentinel may be only half delivered. */
GHashTable *fewest_deliveries(const struct state *state)
{
    GHashTable *fewest = g_hash_table_new(NULL, NULL);
    for (unsigned token = 0; token < state->changes->len; token++) {
        const struct change *change = state_change(state, token);
        unsigned least = fewest_like(fewest, change);
        if (change->statement && change->part->is_workload && change_is_single(change) &&
            change->delivered && (!least || change->delivered < least))
            g_hash_table_insert(fewest, GUINT_TO_POINTER(change->statement),
                                GUINT_TO_POINTER(change->delivered));
    }
    return fewest;
}

/* The workload may change a row of the harness's own, and so send its token again. And the other
 * way round, as often as there are sentinels. */
static unsigned most_deliveries(const struct terms *terms, const struct change *change)
{
    unsigned unit = (unsigned)MAX(terms->sentinel_unit, terms->greatest_unit);
    return change->expected.most ? change->expected.most + unit * change->later_by_harness
                                 : unit * (1 + change->later_changes);
}

void find_repeats(const struct state *state, struct violation *found)
{
    const struct terms *terms = state->terms;
    g_autoptr(GHashTable) fewest = terms->has_baseline ? NULL : fewest_deliveries(state);
    for (unsigned token = 0; token < state->changes->len; token++) {
        const struct change *change = state_change(state, token);
        unsigned most = fewest ? fewest_like(fewest, change) : most_deliveries(terms, change);
        if (!most || change->delivered <= most)
            continue;
        if (terms->promise == AT_LEAST_ONCE)
            found->duplicates++;
        else
            violation_add(found, FINDING_DUPLICATED,
                          (struct bad_change){ token, .expected = most });
    }
    /* Without a baseline, the other tokens' second deliveries may still be on their way. */
    found->is_final = found->problem && terms->has_baseline;
}
