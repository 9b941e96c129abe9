/* trial: plays one trial of `verify`, on servers of its own. */
#include "harness/scenario/references.h"
#include "harness/verbs/verb.h"
#include "harness/verify/run/replay.h"

static const struct key keys[] = {
    { "trial", SHAPE_ANY,
      .about = "One trial of verify: the keys of walfault.yaml, with parts, faults and live." },
    { 0 },
};

static bool holds_references(const struct node *node)
{
    bool holds = node->kind == NODE_SCALAR && has_references(node);
    for (guint i = 0; node->kind != NODE_SCALAR && i < node_count(node) && !holds; i++)
        holds = holds_references(node_item(node, i));
    return holds;
}

static bool check(const struct step *step, GError **error)
{
    g_auto(Replay) replay = { 0 };
    return holds_references(step->value) || replay_read(&replay, step->value, false, error);
}

static bool run(struct stage *stage, const struct step *step, GError **error)
{
    g_auto(Replay) replay = { 0 };
    if (!replay_read(&replay, step->value, false, error))
        return false;
    if (stage->source->is_given) {
        if (trial_part_traits(replay.trial) & PART_NEEDS_OWN_SERVER &&
            node_get(step->value, "parts"))
            return set_skip(error, "a part of the trial needs a server of its own");
        replay_clear(&replay);
        replay = (struct replay){ 0 };
        if (!replay_read(&replay, step->value, true, error))
            return false;
    }
    replay.exam->loop = stage->loop;
    replay.exam->source = stage->source;
    replay.exam->directory = stage->directory;
    replay.exam->timeline = stage->timeline;
    g_autoptr(Result) result = replay_play(&replay);
    if (result->marks.is_skipped)
        return set_skip(error, "%s", result->summary);
    if (result->marks.finding)
        return fail(error, "%s: %s\n%s", finding_names[result->marks.finding], result->summary,
                    g_strchomp(result->story));
    if (result->marks.status != STATUS_PASSED)
        set_error(error, result->marks.status, "%s", result->summary);
    return result->marks.status == STATUS_PASSED;
}

const struct verb verb_trial = { keys, run, check, VERB_NEEDS_NO_SERVER };
