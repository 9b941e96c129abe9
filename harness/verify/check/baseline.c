#include "harness/verify/check/baseline.h"

#include "harness/verify/check/check.h"

unsigned part_traits_seen(const struct state *state)
{
    return (state->flags & FLAG_SHARES_LSN ? PART_SHARES_LSN : 0) |
           (state->flags & IS_ADJACENT ? PART_ADJACENT : 0);
}

/* In how many changes and copies the token was sent. Repeats do not count, since a poller and a
 * batch job may be sent one change several times without any fault. */
static unsigned sightings(const struct change *change)
{
    return MIN(change->sent, 1 + change->later_changes) + !!(change->flags & WAS_COPIED);
}

/* A token that came more than once may be folded into one delivery in another trial, or not. */
static struct expectation expectation_of(const struct baseline *baseline,
                                         const struct change *change, unsigned fewest)
{
    static const unsigned flags[] = {
        [TXN_COMMITTED] = FLAG_COMMITTED, [TXN_ABORTED] = FLAG_ABORTED
    };
    unsigned unit = change->flags & FLAG_OVERWRITTEN ? baseline->greatest_unit : 1;
    return (struct expectation){
        .flags = flags[change->state] | (change->flags & WAS_COPIED ? FLAG_COPIED : 0),
        .least = sightings(change) > 1 ? 1
                 : fewest              ? fewest
                                       : MAX(1, change->delivered),
        .most = MAX(change->delivered,
                    sightings(change) > 1 ? sightings(change) * baseline->sentinel_unit : unit),
    };
}

static void learn_units(struct baseline *baseline, const struct state *state)
{
    for (unsigned token = 0; token < state->changes->len; token++) {
        const struct change *change = state_change(state, token);
        unsigned unit = sightings(change) == 1 ? change->delivered : 0;
        baseline->greatest_unit = MAX(baseline->greatest_unit, unit);
        if (change->part == state->sentinels)
            baseline->sentinel_unit = MAX(baseline->sentinel_unit, unit);
        baseline->unsent_tokens += change->part->is_workload && change->state == TXN_UNSEEN;
    }
}

struct baseline *baseline_new(const struct state *state, struct measures measures)
{
    struct baseline *baseline = g_new(struct baseline, 1);
    *baseline = (struct baseline){
        .measures = measures,
        .expectations =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref),
        .sentinel_unit = 1,
        .seen_traits = part_traits_seen(state),
        .compares_rows = state->terms->compares_rows,
        .is_batch = state->terms->is_batch,
        .only_polls = !state->has_streamed,
        .exits_by_itself = state->counts[FACT_EXITED],
    };
    g_hash_table_ref(measures.messages);
    learn_units(baseline, state);
    g_autoptr(GHashTable) fewest = fewest_deliveries(state);
    for (unsigned token = 0; token < state->changes->len; token++) {
        const struct change *change = state_change(state, token);
        if (!change->part->is_workload && change->part != state->existing)
            continue;
        if (change->ordinal == 0)
            g_hash_table_insert(baseline->expectations, g_strdup(change->part->name),
                                g_array_new(false, false, sizeof(struct expectation)));
        struct expectation expected = expectation_of(baseline, change, fewest_like(fewest, change));
        g_array_append_val(g_hash_table_lookup(baseline->expectations, change->part->name),
                           expected);
    }
    return baseline;
}

void baseline_free(struct baseline *baseline)
{
    if (!baseline)
        return;
    g_hash_table_unref(baseline->measures.messages);
    g_hash_table_unref(baseline->expectations);
    g_free(baseline);
}

struct expectation baseline_expects(const struct baseline *baseline, const char *part,
                                    unsigned ordinal)
{
    const GArray *all = g_hash_table_lookup(baseline->expectations, part);
    return all && ordinal < all->len ? g_array_index(all, struct expectation, ordinal)
                                     : (struct expectation){ 0 };
}
