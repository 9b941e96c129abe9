/* lost, duplicated or corrupt: the rows of a postgres sink differ from the publisher's.
 *
 * A FACT_COMPARED is followed by the rows that differ. The first compares with the publisher as it
 * is. Further ones compare with the publisher as it was when `value` tokens had been written: a
 * user's sentinel may change other rows too, and the sink may end so until that sentinel lands. */
#include "harness/verify/check/check.h"

static enum problem classify(const struct state *state, const struct fact *row)
{
    const struct change *change = row->count ? state_change(state, row->token) : NULL;
    if (row->value < row->other && may_lose(state))
        return NO_PROBLEM;
    if (row->value < row->other)
        return change && !change->delivered ? FINDING_LOST : FINDING_CORRUPT;
    if (change && change->state == TXN_ABORTED)
        return FINDING_CORRUPT;
    bool may_repeat = state->terms->promise == AT_LEAST_ONCE &&
                      (state->counts[FACT_FAULT] || state->counts[FACT_STREAM] > 1);
    /* A replayed insert can also bring back a row that a later change had done away with. */
    bool is_repeat = row->other || (change && !(change->flags & OLDER_THAN_SLOT));
    if (may_repeat && (row->flags & FLAG_KEYLESS) && is_repeat)
        return NO_PROBLEM;
    if (row->other)
        return FINDING_DUPLICATED;
    if (may_lose(state))
        return NO_PROBLEM;
    return change && change->op == EVENT_DELETE ? FINDING_LOST : FINDING_CORRUPT;
}

static bool is_kind(const struct state *state, guint number, enum fact_kind kind)
{
    return number < state->facts && history_fact(state->history, number)->kind == kind;
}

/* Judges the rows after the FACT_COMPARED with that number. Returns the number of the next fact. */
static guint judge_rows(const struct state *state, guint number, struct violation *found)
{
    while (is_kind(state, ++number, FACT_ROW)) {
        const struct fact *row = history_fact(state->history, number);
        enum problem problem = classify(state, row);
        found->duplicates += !problem && row->value > row->other;
        if (problem)
            violation_add(
                found, found->problem ? MIN(found->problem, problem) : problem,
                (struct bad_change){ row->count ? row->token : NO_TOKEN, .row = number + 1 });
    }
    return number;
}

void find_wrong_rows(const struct state *state, struct violation *found)
{
    guint number = state->last[FACT_COMPARED];
    while (number && !(is_kind(state, number - 1, FACT_COMPARED) &&
                       !history_fact(state->history, number - 1)->value))
        number--;
    if (!number)
        return;
    bool is_staged = history_fact(state->history, number - 1)->flags & FLAG_STAGED;
    number = judge_rows(state, number - 1, found);
    while (found->problem && is_kind(state, number, FACT_COMPARED)) {
        bool may_end_so =
            is_staged || state->sentinels_arrived <= history_fact(state->history, number)->value;
        struct violation earlier = { 0 };
        number = judge_rows(state, number, &earlier);
        if (may_end_so && !earlier.problem)
            violation_clear(found);
        violation_clear(&earlier);
    }
}
