#include "harness/verify/run/replay.h"

#include "base/units.h"
#include "harness/verify/faults/approach.h"
#include "harness/verify/plan/walk.h"
#include "harness/verify/settings/config.h"
#include "harness/verify/trial/play.h"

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
    trial_add_part(replay->trial, replay->exam->workload, part);
    return true;
}

static bool read_parts(struct replay *replay, const struct node *names, GError **error)
{
    const struct workload *workload = replay->exam->workload;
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
        if (!fault_parse(&fault, line->text, replay->exam->workload, error))
            return node_locate(line, error);
        if (!fault.part && !replay->settings->copies_rows)
            return node_reject(line, error, "there are " EXISTING_ROWS " only with own-slot: true");
        if (fault.part && !add_part(replay, fault.part, line, error))
            return false;
        g_array_append_val(replay->trial->faults, fault);
    }
    return true;
}

bool replay_read(struct replay *replay, const struct node *map, bool is_given_server,
                 GError **error)
{
    static const char *const own_keys[] = { "parts", "faults", "live", NULL };
    replay->settings = settings_new();
    if (!settings_read(replay->settings, map, OPTION_IN_TRIAL, own_keys, error))
        return false;
    if (!node_get(map, "consumer"))
        return node_reject(map, error, "a trial needs a consumer");
    const struct node *live = node_get(map, "live");
    if (!settings_finish(replay->settings, error) ||
        !(replay->exam = exam_new(replay->settings, is_given_server, error)) ||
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
    trial_free(replay->trial);
    exam_free(replay->exam);
    settings_free(replay->settings);
}

static struct result *refusal(const char *reason, const struct fault *fault, bool is_skip)
{
    g_autoptr(GString) text = g_string_new("the fault \"");
    fault_append(text, fault);
    g_autoptr(GError) error = NULL;
    set_error(&error, STATUS_NO_VERDICT, "%s\" %s", text->str, reason);
    struct result *result = result_of_error(error);
    result->marks.is_skipped = is_skip;
    return result;
}

static struct result *check_faults(const struct exam *exam, const struct trial *trial)
{
    for (guint i = 0; i < trial->faults->len; i++) {
        const struct fault *fault = trial_fault(trial, i);
        if ((fault->kind->traits & FAULT_NEEDS_OWN_SERVER) && exam->source->is_given)
            return refusal("cannot be tried on a given server", fault, true);
        if (fault_sink_needs(fault) & ~exam->baseline->sink_abilities)
            return refusal("cannot be tried with this sink and consumer", fault, false);
    }
    return NULL;
}

struct result *replay_play(const struct replay *replay)
{
    struct exam *exam = replay->exam;
    const struct trial *trial = replay->trial;
    g_auto(Rig) rig = { .exam = exam };
    g_autoptr(Trial) faultless = trial_copy(trial);
    g_array_set_size(faultless->faults, 0);
    faultless->is_live = true;
    struct result *result = trial_calibrate(exam, &rig, faultless);
    if (result->marks.status != STATUS_PASSED || (trial->is_live && !trial->faults->len))
        return result;
    result_free(result);
    if ((result = check_faults(exam, trial)))
        return result;
    g_autoptr(Trial) kept = trial_copy(trial);
    trial_drop_parts_left_out(kept);
    result = trial_play(&rig, kept);
    for (guint i = 0; i < trial->faults->len && result->marks.status == STATUS_PASSED; i++) {
        if (!marks_has_fired(&result->marks, i)) {
            result_free(result);
            return refusal("never struck, so it was not tested", trial_fault(trial, i), false);
        }
    }
    return result;
}
