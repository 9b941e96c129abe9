/* out-of-order: a first delivery overtakes an earlier change, or the last delivery for a row is not
 * its newest change. A replay from an earlier position is in order.
 *
 * Only tokens that stand in one change count, since a consumer may merge a row's changes. */
#include "harness/verify/check/check.h"

/* Returns the tokens in the order in which the sink holds them in the end. */
static GArray *deliveries(const struct state *state)
{
    GArray *tokens = g_array_new(false, false, sizeof(unsigned));
    for (guint i = 0; i < state->facts; i++) {
        const struct fact *fact = history_fact(state->history, i);
        for (unsigned token = fact->token;
             fact->kind == FACT_DELIVERED && fact_has_token(fact, token); token++)
            g_array_append_val(tokens, token);
        if (fact->kind == FACT_REMOVED)
            g_array_set_size(tokens, tokens->len - MIN(tokens->len, fact->count));
    }
    return tokens;
}

/* A copy delivers rows in the order of its query. */
static bool has_order(const struct change *change)
{
    return change_is_single(change) && !change->is_in_later_copy;
}

static bool is_earlier(const struct state *state, unsigned first, unsigned second)
{
    const struct change *a = state_change(state, first);
    const struct change *b = state_change(state, second);
    return a->commit_rank != b->commit_rank ? a->commit_rank < b->commit_rank
                                            : a->message < b->message;
}

static void find_overtaken(const struct state *state, const GArray *tokens, struct violation *found)
{
    g_autofree bool *is_seen = g_new0(bool, state->changes->len);
    unsigned newest = NO_TOKEN;
    for (guint i = 0; i < tokens->len; i++) {
        unsigned token = g_array_index(tokens, unsigned, i);
        if (is_seen[token] || !has_order(state_change(state, token)))
            continue;
        is_seen[token] = true;
        if (newest != NO_TOKEN && is_earlier(state, token, newest))
            violation_add(found, ADVICE_ORDER, (struct bad_change){ token, .after = newest });
        else
            newest = token;
    }
}

/* Goes backwards, so the first token that it meets for a row is that row's last delivery. */
static void find_stale_rows(const struct state *state, const GArray *tokens,
                            struct violation *found)
{
    g_autoptr(GHashTable) lasts = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = tokens->len; i-- > 0 && !found->problem;) {
        unsigned *token = &g_array_index(tokens, unsigned, i);
        struct change *change = state_change(state, *token);
        if (!change->row || !has_order(change) || change->part == state->sentinels)
            continue;
        const unsigned *last = g_hash_table_lookup(lasts, &change->row);
        if (!last)
            g_hash_table_insert(lasts, &change->row, token);
        else if (is_earlier(state, *last, *token))
            violation_add(found, ADVICE_ORDER, (struct bad_change){ *last, .after = *token });
    }
}

void find_wrong_order(const struct state *state, struct violation *found)
{
    if (!state->terms->keeps_order || has_copied_anew(state))
        return;
    g_autoptr(GArray) tokens = deliveries(state);
    /* Without the sentinel, a replay may have been cut off half way. */
    if (state_has_sentinel(state))
        find_stale_rows(state, tokens, found);
    if (!found->problem)
        find_overtaken(state, tokens, found);
}
