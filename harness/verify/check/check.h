/* check.h: the checks, and what they find. Each has a file here and is listed in checker.c.
 *
 * A check reads the state and its history, and nothing else: no clock, file or server. It says what
 * is wrong now. Whether waiting could mend that is for the checker to say. */
#pragma once

#include "harness/verify/check/state.h"

#define NO_TOKEN UINT_MAX

/* A change or a row that shows the problem. */
struct bad_change {
    unsigned token;    /* NO_TOKEN for a row that holds none */
    guint row;         /* one more than the number of its FACT_ROW or FACT_WRONG_FORM, or 0 */
    unsigned expected; /* deliveries */
    unsigned after;    /* for order: the token that it came after */
    bool is_stale;     /* it should have been overwritten or deleted */
};

struct violation {
    enum problem problem;
    GArray *bad;          /* in the order of the workload; NULL if there are none */
    enum problem finding; /* that this advice would be, if the promise covered it */
    bool is_final;        /* waiting cannot mend it */
    int64_t amount;       /* how long the consumer was given, or for memory how many bytes */
    unsigned duplicates;  /* that the promise allows */
};

void violation_add(struct violation *found, enum problem problem, struct bad_change bad);
void violation_clear(struct violation *found);

static inline const struct bad_change *violation_bad(const struct violation *found, guint index)
{
    return found->bad && index < found->bad->len
               ? &g_array_index(found->bad, struct bad_change, index)
               : NULL;
}

/* It leaves `found->problem` as it is if nothing is wrong. */
typedef void history_check(const struct state *state, struct violation *found);
history_check find_rollbacks, find_losses, find_stale_tokens, find_repeats, find_wrong_rows,
    find_wrong_order, find_wrong_values, find_memory_growth, find_unanswered_probe;

/* Whether the promise lets changes go missing in this trial. */
static inline bool may_lose(const struct state *state)
{
    return state->terms->promise == AT_MOST_ONCE && state->counts[FACT_FAULT];
}

static inline bool has_copied_anew(const struct state *state)
{
    return state->has_copied_again && (state->terms->copies_rows || state->counts[FACT_GAP]);
}

/* Whether only what is still in the publisher's tables is owed. */
static inline bool owes_only_rows(const struct state *state)
{
    return state->terms->holds_rows || has_copied_anew(state);
}

/* Returns, by `statement`, the fewest deliveries that any of its delivered tokens has. */
GHashTable *fewest_deliveries(const struct state *state);
unsigned fewest_like(GHashTable *fewest, const struct change *change);
