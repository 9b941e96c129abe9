/* changed-value and session-settings: a sink of text holds a known wrong form of a value.
 *
 * A right form that is missing shows nothing, since a consumer may use any format. */
#include "harness/verify/check/check.h"

void find_wrong_values(const struct state *state, struct violation *found)
{
    enum problem advice = state->terms->advice == ADVICE_SETTINGS ? ADVICE_SETTINGS : ADVICE_VALUE;
    for (guint i = 0; i < state->last[FACT_WRONG_FORM]; i++) {
        if (history_fact(state->history, i)->kind == FACT_WRONG_FORM)
            violation_add(found, advice, (struct bad_change){ NO_TOKEN, .row = i + 1 });
    }
}
