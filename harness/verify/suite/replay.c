#include "harness/verify/suite/replay.h"

#include "base/units.h"
#include "harness/report/report.h"
#include "harness/skip.h"
#include "harness/verify/model/settings/config.h"
#include "harness/verify/system/inputs.h"

static bool check_texts(const struct node *list, const char *key, GError **error)
{
    for (guint i = 0; i < node_count(list); i++) {
        if (list->kind == NODE_MAP || node_item(list, i)->kind != NODE_SCALAR)
            return node_reject(list, error, "%s: expected a list of lines", key);
    }
    return true;
}

static bool add_part(const struct replay *replay, const struct part *part, const struct node *node,
                     GError **error)
{
    if (part->left_out)
        return node_reject(node, error, "the part \"%s\" is left out: %s", part->name,
                           part->left_out);
    trial_add_part(replay->trial, replay->context->workload, part);
    return true;
}

static bool read_parts(struct replay *replay, const struct node *names, GError **error)
{
    const struct workload *workload = replay->context->workload;
    replay->trial = node_count(names) ? trial_new() : trial_of_whole_workload(workload);
    for (guint i = 0; i < node_count(names); i++) {
        const struct part *part = workload_find(workload, node_item(names, i)->text, error);
        if (!part)
            return node_locate(node_item(names, i), error);
        if (!add_part(replay, part, node_item(names, i), error))
            return false;
    }
    return true;
}

static bool read_faults(const struct replay *replay, const struct node *lines, GError **error)
{
    if (node_count(lines) > FAULTS_MAX)
        return node_reject(lines, error, "a trial may have at most %d faults", FAULTS_MAX);
    for (guint i = 0; i < node_count(lines); i++) {
        const struct node *line = node_item(lines, i);
        struct fault fault;
        if (!fault_parse(&fault, line->text, replay->context->workload, error))
            return node_locate(line, error);
        if (!fault.part && !replay->settings->copies_rows)
            return node_reject(line, error, "there are " EXISTING_ROWS " only with own-slot: true");
        if (fault.part && fault.part != &recovery_part &&
            !add_part(replay, fault.part, line, error))
            return false;
        g_array_append_val(replay->trial->faults, fault);
    }
    return true;
}

bool replay_read(struct replay *replay, const struct node *map, bool is_given_server,
                 GError **error)
{
    static const char *const own_keys[] = { "parts", "faults", "live", "history", NULL };
    replay->settings = settings_new();
    if (!settings_read(replay->settings, map, OPTION_IN_TRIAL, own_keys, error))
        return false;
    if (!node_get(map, "consumer"))
        return node_reject(map, error, "a trial needs a consumer");
    const struct node *live = node_get(map, "live");
    const struct node *history = node_get(map, "history");
    if (history && (history->kind != NODE_SCALAR || !g_str_has_suffix(history->text, ".jsonl")))
        return node_reject(history, error,
                           "history: expected the name of a file that ends in .jsonl");
    replay->history_path = history ? path_beside(history, history->text) : NULL;
    if (!settings_finish(replay->settings, error) ||
        !(replay->context = read_inputs(replay->settings, is_given_server, error)) ||
        !check_texts(node_get(map, "parts"), "parts", error) ||
        !check_texts(node_get(map, "faults"), "faults", error) ||
        !read_parts(replay, node_get(map, "parts"), error) ||
        !read_faults(replay, node_get(map, "faults"), error))
        return false;
    return !live ||
           (live->kind == NODE_SCALAR && parse_boolean(live->text, &replay->trial->is_live)) ||
           node_reject(live, error, "live: expected " BOOLEAN_EXPECTED);
}

void replay_clear(struct replay *replay)
{
    g_free(replay->history_path);
    trial_free(replay->trial);
    context_free(replay->context);
    settings_free(replay->settings);
}

static struct result *refusal(const char *reason, const struct fault *fault, bool is_skip)
{
    g_autoptr(GString) text = g_string_new("the fault \"");
    fault_append(text, fault);
    g_autoptr(GError) error = NULL;
    if (is_skip)
        (void)set_skip(&error, "%s\" %s", text->str, reason);
    else
        set_error(&error, STATUS_NO_VERDICT, "%s\" %s", text->str, reason);
    return result_of_error(error);
}

static struct result *check_faults(const struct trial_context *context, const struct trial *trial)
{
    for (guint i = 0; i < trial->faults->len; i++) {
        const struct fault *fault = trial_fault(trial, i);
        if ((fault->kind->traits & FAULT_NEEDS_OWN_SERVER) && context->source->is_given)
            return refusal("cannot be tried on a given server", fault, true);
        if ((fault->kind->traits & FAULT_WATCHES_FILES) &&
            (context->settings->kill || file_calls_obstacle()))
            return refusal("cannot be tried, since the consumer's calls cannot be watched", fault,
                           false);
        if (!baseline_sink_can(context->baseline, fault_sink_needs(fault)))
            return refusal("cannot be tried with this sink and consumer", fault, false);
    }
    return NULL;
}

enum problem replay_problem(const struct replay *replay, const struct result *result)
{
    for (enum problem problem = FINDING_LOST; problem < PROBLEM_COUNT; problem++) {
        if (result_has(result, problem) && settings_fail_on(replay->settings, problem))
            return problem;
    }
    return NO_PROBLEM;
}

/* Returns a fault whose place never came, in a trial that would otherwise pass. */
static const struct fault *missed_fault(const struct replay *replay, const struct result *result)
{
    for (guint i = 0;
         i < replay->trial->faults->len && !result->error && !replay_problem(replay, result); i++) {
        if (!result_injected(result, i))
            return trial_fault(replay->trial, i);
    }
    return NULL;
}

static const char *why_missed(const struct trial *trial, const struct fault *missed)
{
    for (const struct fault *earlier = trial_fault(trial, 0); earlier < missed; earlier++) {
        if (missed->part && missed->part != &recovery_part && earlier->part != &recovery_part &&
            trial_part_index(trial, earlier->part) > trial_part_index(trial, missed->part))
            return "was not tested, since its place did not come: its part had passed by then. "
                   "Parts are written in the workload's order, so list the faults in that order";
    }
    return "was not tested, since its place did not come";
}

static struct result *play_with_faults(const struct replay *replay, struct servers *servers)
{
    g_autoptr(Trial) trial = trial_copy(replay->trial);
    trial_drop_parts_left_out(trial);
    /* The second time, a place may wait for the consumer's slow timers. */
    for (;; trial->awaits_places = true) {
        g_autoptr(Result) result =
            result_of_played(trial_play(servers, trial, (struct idle_listener){ 0 }), true);
        const struct fault *missed = missed_fault(replay, result);
        if (!missed)
            return g_steal_pointer(&result);
        if (!trial->awaits_places &&
            places_include(PLACES_AT_SINK | PLACES_AT_FILE | PLACES(ACK), missed->place))
            continue;
        struct result *untested = refusal(why_missed(replay->trial, missed), missed, false);
        return result_take_history(untested, result);
    }
}

struct result *replay_play(const struct replay *replay)
{
    struct trial_context *context = replay->context;
    const struct trial *trial = replay->trial;
    g_auto(Servers) servers = { .context = context };
    g_autoptr(Trial) faultless = trial_copy(trial);
    g_array_set_size(faultless->faults, 0);
    faultless->is_live = true;
    g_autoptr(Result) result =
        result_of_played(trial_calibrate(context, &servers, faultless), true);
    if (!result->error && !replay_problem(replay, result) &&
        (!trial->is_live || trial->faults->len)) {
        result_free(result);
        result = check_faults(context, trial);
        result = result ? result : play_with_faults(replay, &servers);
    }
    g_autoptr(GError) error = NULL;
    if (replay->history_path && result->history &&
        !report_write(replay->history_path, result->history, &error))
        return result_of_error(error);
    return g_steal_pointer(&result);
}
