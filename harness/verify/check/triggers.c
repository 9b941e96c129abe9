#include "harness/verify/check/triggers.h"

#include <string.h>

static bool has_wrong_row(const struct state *state, const struct violation *found,
                          const char *table)
{
    const struct bad_change *bad = violation_bad(found, 0);
    return bad && bad->row && !g_strcmp0(history_fact(state->history, bad->row - 1)->name, table);
}

/* The trigger's own row has taken the key of the one that the publisher's trigger wrote. */
static bool has_clashed(const struct state *state, const char *table)
{
    const char *dot = strrchr(table, '.');
    g_autofree char *sign =
        g_strconcat("violates unique constraint \"", dot ? dot + 1 : table, "_", NULL);
    for (guint i = 0; i < state->last[FACT_PRINTED]; i++) {
        const struct fact *line = history_fact(state->history, i);
        if (line->kind == FACT_PRINTED && line->text && strstr(line->text, sign))
            return true;
    }
    return false;
}

const char *trigger_to_blame(const struct state *state, const struct violation *found)
{
    for (guint i = 0; i < state->last[FACT_TRIGGER]; i++) {
        const struct fact *trigger = history_fact(state->history, i);
        if (trigger->kind == FACT_TRIGGER && trigger->name &&
            (trigger->value || !state->counts[FACT_TRIGGERS_OFF]) &&
            (found->problem == FINDING_STALLED ? has_clashed(state, trigger->name)
                                               : has_wrong_row(state, found, trigger->name)))
            return trigger->text;
    }
    return NULL;
}
