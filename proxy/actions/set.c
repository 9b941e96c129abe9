/* The message is encoded again with other values. */
#include "proxy/actions/strike.h"

static struct objection object(const struct rule *rule)
{
    if (rule->assignments->len == 0)
        return (struct objection){ NULL, "set needs \"to FIELD=VALUE\"" };
    return (struct objection){ 0 };
}

static enum effect_result set(const struct strike *strike)
{
    const GArray *assignments = strike->rule->assignments;
    bool changed = false;
    for (guint i = 0; i < assignments->len; i++) {
        const struct term *term = &g_array_index(assignments, struct term, i);
        if (term_assign(term, strike->event)) {
            changed = true;
            continue;
        }
        relay_notice(strike->flow->relay, NOTICE_UNSETTABLE,
                     "rule %u cannot set %s%s%s, which %s does not carry", strike->rule->id,
                     term->field->name, term->column ? "." : "", term->column ? term->column : "",
                     strike->passage->label->str);
    }
    strike->passage->edited |= changed;
    return changed ? EFFECT_FIRED : EFFECT_NONE;
}

const struct action_spec action_set = {
    .name = "set",
    .refuses_txn = true,
    .object = object,
    .act = set,
    .takes_assignments = true,
    .needs_whole = true,
};
