#include "harness/scenario/play.h"

#include "base/secrets.h"
#include "base/units.h"
#include "harness/scenario/requirements.h"
#include "harness/scenario/stage/evidence.h"
#include "harness/scenario/stage/launch.h"
#include "harness/scenario/stage/logs.h"
#include "harness/scenario/steps.h"
#include "harness/system/shortage.h"

#include <sys/wait.h>

static bool open_stage(struct stage *stage, const struct scenario *scenario, GError **error)
{
    uint64_t seed = 0;
    if (node_get(scenario->root, "seed"))
        parse_count(node_get_text(scenario->root, "seed"), &seed);
    stage->is_witnessed = steps_have_trait(node_get(scenario->root, "steps"), VERB_NEEDS_WITNESS);
    if (!launch_cast(scenario->cast, scenario->source, stage, error) ||
        !stage_open(stage, seed, error) ||
        !requirements_meet(node_get(scenario->root, "requires"), stage, error))
        return false;
    /* What a server has logged so far is no answer to a `log` step. */
    for (guint i = 0; i < stage->servers->len; i++)
        log_file_mark(((struct server *)stage->servers->pdata[i])->log);
    return true;
}

/* Returns the step that did not hold, or NULL. */
static const struct node *run_steps(struct stage *stage, const struct scenario *scenario,
                                    GError **error)
{
    const struct node *steps = node_get(scenario->root, "steps");
    bool any_ran = false;
    for (guint i = 0; i < node_count(steps); i++) {
        const struct node *step = node_item(steps, i);
        /* A label is a place in the scenario, also where its step is left out. */
        if (node_get(step, "label"))
            stage_set_label(stage, node_get_text(step, "label"));
        if (!versions_include(node_get_text(step, "postgres"), stage->source->major))
            continue;
        g_autofree char *label = stage->timeline ? scenario_step_text(scenario, step) : NULL;
        timeline_add(stage->timeline, &(struct moment){ MOMENT_STEP, .label = label });
        if (!step_run(stage, step, error))
            return step;
        any_ran = true;
    }
    if (!any_ran)
        (void)set_skip(error, "no step applies to PostgreSQL %d", stage->source->major);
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
            if (rule->obstacle)
                error_append(error, ": %s", rule->obstacle);
            node_locate(step, error);
            return step;
        }
    }
    return NULL;
}

/* Returns the step that started a consumer which has failed unnoticed, or NULL. */
static const struct node *find_failed_consumer(const struct stage *stage, GError **error)
{
    for (guint i = 0; i < stage->consumers->len; i++) {
        struct program *consumer = stage->consumers->pdata[i];
        if (consumer->end_expected || !program_has_ended(consumer) || consumer->wait_status == 0 ||
            consumer->wait_status == W_EXITCODE(0, consumer->end_signal))
            continue;
        g_autofree char *how = describe_wait_status(consumer->wait_status);
        set_error(error, STATUS_FAILED, "%s %s, and no step expected that with \"exits:\"",
                  consumer->name, how);
        node_locate(consumer->step, error);
        return consumer->step;
    }
    return NULL;
}

static char *find_shortage(const struct stage *stage, const GError *error)
{
    /* A scenario may bring such words about, so outside the servers they only excuse a failure. */
    char *(*look)(const struct log_file *) = error ? shortage_in_log : shortage_under_log;
    char *found = shortage_in_text(error ? error->message : NULL);
    for (guint i = 0; !found && i < stage->consumers->len; i++)
        found = look(((struct program *)stage->consumers->pdata[i])->output);
    for (guint i = 0; !found && i < stage->servers->len; i++)
        found = shortage_in_log(((struct server *)stage->servers->pdata[i])->log);
    return found || !stage->proxy_log ? found : look(stage->proxy_log);
}

/* A step that failed because the ground gave way says nothing about replication. */
static char *find_breakdown(const struct stage *stage, const GError *error)
{
    char *shortage = find_shortage(stage, error);
    if (shortage)
        return shortage;
    if (stage->log_failed)
        return g_strdup("the proxy's log could not be written; is the disk full?");
    for (guint i = 0; i < stage->servers->len; i++) {
        struct server *server = stage->servers->pdata[i];
        if (!stage_has_stopped(stage, server) && server_has_stopped(server))
            return g_strdup_printf("the %s is no longer running", server->name);
    }
    return NULL;
}

static void report(const struct stage *stage, const struct scenario *scenario,
                   const struct node *culprit, const GError *error, struct outcome *outcome)
{
    g_autoptr(GString) message = g_string_new(error->message);
    g_autoptr(GString) details = g_string_new(NULL);
    if (culprit)
        scenario_append_source(scenario, culprit, details);
    append_evidence(stage, details);
    secrets_hide(message);
    secrets_hide(details);
    outcome_set(outcome, error_status(error), message->str, details->str);
    outcome->line = culprit ? culprit->line : 0;
    g_string_truncate(message, strcspn(message->str, "\n"));
    timeline_add(stage->timeline, &(struct moment){ MOMENT_FAILURE, .label = message->str });
}

/* Returns the step to blame, if there is an error and such a step. */
static const struct node *play(struct stage *stage, const struct scenario *scenario, GError **error)
{
    if (!open_stage(stage, scenario, error)) {
        if (!error_is_skip(*error))
            g_prefix_error(error, "%s: ", scenario->root->path);
        return NULL;
    }
    const struct node *culprit = run_steps(stage, scenario, error);
    culprit = *error ? culprit : find_failed_consumer(stage, error);
    culprit = *error ? culprit : find_idle_rule(stage, error);
    g_autofree char *breakdown = find_breakdown(stage, *error);
    if (breakdown) {
        g_autoptr(GError) effect = g_steal_pointer(error);
        set_error(error, STATUS_NO_VERDICT, "%s\n%s", breakdown, effect ? effect->message : "");
    }
    return culprit;
}

void scenario_play(struct loop *loop, const struct scenario *scenario, const struct source *source,
                   const char *directory, struct outcome *outcome)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Stage) stage = stage_new(loop, source, directory, &error);
    if (!stage) {
        outcome_set(outcome, error_status(error), error->message, NULL);
        return;
    }
    stage->timeline = outcome->timeline;
    const struct node *culprit = play(stage, scenario, &error);
    if (error && error_is_skip(error))
        outcome_skip(outcome, error->message);
    else if (error)
        report(stage, scenario, culprit, error, outcome);
    stage->timeline = NULL; /* tidying up is no part of the story */
}
