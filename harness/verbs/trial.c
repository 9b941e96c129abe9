/* trial: plays one trial of `verify`, on servers of its own. */
#include "harness/verbs/verb.h"
#include "harness/verify/report/picture.h"
#include "harness/verify/suite/replay.h"
#include "harness/yaml/references.h"

static const struct key keys[] = {
    { "trial", SHAPE_ANY,
      .about =
          "One trial of verify: the keys of walfault.yaml, with parts, faults, live and history." },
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
    context_set_source(replay.context, stage->loop, stage->source, stage->directory);
    g_autoptr(Result) result = replay_play(&replay);
    if (result->totals.is_skipped)
        return set_skip(error, "%s", result->error);
    enum problem problem = replay_problem(&replay, result);
    g_autoptr(Story) story = problem ? story_tell(result, problem) : NULL;
    picture_draw(result, story, stage->timeline);
    if (story)
        return fail(error, "%s: %s\n%s", problems[problem].name, story->summary,
                    g_strchomp(story->text));
    if (result->error)
        set_error(error, result->totals.status, "%s", result->error);
    return !result->error;
}

const struct verb verb_trial = { keys, run, check, VERB_NEEDS_NO_SERVER };
