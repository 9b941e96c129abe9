#include "harness/scenario/play.h"

#include "base/units.h"
#include "harness/scenario/steps.h"

static bool open_stage(struct stage *stage, const struct scenario *scenario, const char *directory,
                       GError **error)
{
    g_autoptr(GPtrArray) publisher = scenario_settings(scenario, "publisher");
    g_autoptr(GPtrArray) subscriber = scenario_settings(scenario, "subscriber");
    struct stage_plan plan = { directory, publisher, scenario->needs_subscriber ? subscriber : NULL,
                               0 };
    const char *seed = node_get_text(scenario->root, "seed");
    if (seed)
        parse_count(seed, &plan.seed);
    if (stage_open(stage, &plan, error))
        return true;
    g_prefix_error(error, "%s: ", scenario->root->path);
    return false;
}

/* Returns the step that did not hold, or NULL. */
static const struct node *run_steps(struct stage *stage, const struct node *steps, GError **error)
{
    for (guint i = 0; i < node_count(steps); i++) {
        if (!step_run(stage, node_item(steps, i), error))
            return node_item(steps, i);
    }
    return NULL;
}

/* Returns the step that added a rule which never fired, or NULL. */
static const struct node *find_idle_rule(const struct stage *stage, GError **error)
{
    for (guint i = 0; i < stage->rules->all->len; i++) {
        const struct rule *rule = stage->rules->all->pdata[i];
        const struct node *step = stage->rule_steps->pdata[i];
        if (rule->fired == 0) {
            set_error(error, STATUS_NO_VERDICT,
                      "the rule \"%s\" never fired, so its fault was not tested", rule->text);
            node_locate(step, error);
            return step;
        }
    }
    return NULL;
}

/* A step that failed because the ground gave way says nothing about replication. */
static const char *find_breakdown(struct stage *stage)
{
    if (stage->log_failed)
        return "the proxy's log could not be written; is the disk full?";
    if (process_has_exited(&stage->publisher->process))
        return "the publisher is no longer running";
    if (stage->subscriber && process_has_exited(&stage->subscriber->process))
        return "the subscriber is no longer running";
    return NULL;
}

void scenario_play(struct loop *loop, const struct scenario *scenario, const struct source *source,
                   const char *directory, struct outcome *outcome)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Stage) stage = stage_new(loop, source);
    const struct node *culprit = NULL;
    const char *breakdown = NULL;
    if (open_stage(stage, scenario, directory, &error)) {
        culprit = run_steps(stage, node_get(scenario->root, "steps"), &error);
        culprit = culprit ? culprit : find_idle_rule(stage, &error);
        breakdown = find_breakdown(stage);
    }
    if (!error && !breakdown)
        return;

    g_autoptr(GString) details = g_string_new(NULL);
    if (culprit)
        scenario_append_source(scenario, culprit, details);
    stage_append_evidence(stage, details);
    if (breakdown && error)
        g_prefix_error(&error, "%s\n", breakdown);
    outcome_set(outcome, breakdown ? STATUS_NO_VERDICT : error_status(error),
                error ? error->message : breakdown, details->str);
    outcome->line = culprit ? culprit->line : 0;
}
