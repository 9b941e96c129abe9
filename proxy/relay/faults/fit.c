#include "proxy/relay/faults/fit.h"

#include "proxy/rules/action.h"
#include "proxy/rules/patterns/misfit.h"

#define BUNDLING "wal2json sends a whole transaction as one message here"
#define UNBUNDLING "give it the option write-in-chunks=1 or format-version=2"

static void note_obstacle(struct relay *relay, struct rule *rule, char *reason)
{
    rule->obstacle = reason;
    if (reason)
        journal_note(relay->journal, relay->id, "rule %u \"%s\" cannot apply here: %s", rule->id,
                     rule->text, reason);
}

void fit_check_rules(struct relay *relay, const struct wal_event *event)
{
    const struct stream *stream = relay->session.stream;
    const GPtrArray *rules = relay->rules->all;
    for (guint i = 0; stream && stream->plugin != &plugin_pgoutput && i < rules->len; i++) {
        struct rule *rule = rules->pdata[i];
        if (!rule->removed && !rule->obstacle)
            note_obstacle(relay, rule, pattern_misfit(&rule->pattern, stream, event));
    }
}

bool fit_admits_in_bundle(struct flow *flow, struct rule *rule)
{
    bool means_messages = (rule->pattern.types & EVENTS_DATA) == EVENTS_DATA;
    const struct action_spec *action = action_of(rule);
    if (action->takes_assignments || (action->moves_content && !means_messages)) {
        if (!rule->obstacle)
            note_obstacle(flow->relay, rule, g_strdup(BUNDLING "; " UNBUNDLING));
        return false;
    }
    if (g_ptr_array_find(flow->message.rules, rule, NULL) ||
        g_ptr_array_find(flow->counted_in_bundle, rule, NULL))
        return false;
    if (means_messages)
        g_ptr_array_add(flow->counted_in_bundle, rule);
    else
        relay_notice(flow->relay, NOTICE_BUNDLE,
                     BUNDLING
                     ", so rules such as %u \"%s\" act on all of it; to avoid that, " UNBUNDLING,
                     rule->id, rule->text);
    return true;
}

bool fit_admits_for_bundled_txn(struct relay *relay, struct rule *rule)
{
    bool speaks_inside = rule->position == POSITION_INSIDE && action_of(rule)->speak;
    if (speaks_inside && !rule->obstacle)
        note_obstacle(relay, rule, g_strdup(BUNDLING "; " UNBUNDLING));
    return !speaks_inside;
}

/* The first run begins with its Parse, and is over only after its Execute. */
bool fit_admits_query_step(const struct rule *rule, enum query_step step)
{
    if (action_of(rule)->takes_assignments)
        return step == QUERY_SIMPLE || step == QUERY_PARSE;
    if (rule->pattern.types != EVENTS(QUERY))
        return true;
    bool waits_for_run = action_of(rule)->takes_position && rule->position == POSITION_AFTER;
    return step != QUERY_FETCH && step != (waits_for_run ? QUERY_PARSE : QUERY_FIRST_RUN);
}
