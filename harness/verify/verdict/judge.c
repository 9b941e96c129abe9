#include "harness/verify/verdict/judge.h"

#include "base/text.h"
#include "base/units.h"
#include "harness/verify/faults/kinds.h"
#include "harness/verify/stage/tables.h"
#include "harness/verify/trial/sentinel.h"
#include "harness/verify/verdict/advice.h"
#include "harness/verify/verdict/spool.h"
#include "harness/verify/verdict/story.h"
#include "harness/verify/verdict/tokens.h"

enum { LOOK_PAUSE_US_MIN = 10000, LOOK_PAUSE_US_MAX = 250000 };

static bool had_faults(const struct scene *scene)
{
    return scene->result->marks.fired != 0;
}

static bool has_copied_again(const struct scene *scene)
{
    return scene->wire->copied_again && (scene->settings->copies_rows || scene->may_stop);
}

static void note_survivors(struct scene *scene)
{
    struct server *publisher = scene->rig->publisher;
    g_autofree char *query =
        tables_query(publisher, scene->settings->publication, scene_error(scene));
    g_autoptr(PGresult) rows = query ? tables_read(publisher, query, scene_error(scene)) : NULL;
    for (int i = 0; rows && i < PQntuples(rows); i++)
        ledger_note_survivors(scene->ledger, span_of_text(PQgetvalue(rows, i, COLUMN_ROW)));
}

/* Returns false if the sink could not be read just now. */
static bool assess(struct scene *scene, struct discrepancy *found)
{
    struct sink *sink = scene->sink;
    if (!sink_read(sink, scene_error(scene)))
        return false;
    *found = (struct discrepancy){ .details = g_string_truncate(found->details, 0), .culprit = -1 };
    enum promise promise = scene->settings->promise;
    const struct tolerance tolerance = {
        .of_loss = promise == AT_MOST_ONCE && had_faults(scene),
        .of_repeats = promise == AT_LEAST_ONCE && (had_faults(scene) || scene->wire->streams > 1),
    };
    if (sink->kind->compare)
        return sink->kind->compare(sink, tolerance, found, scene_error(scene));
    const struct terms terms = {
        .baseline = scene->baseline,
        .promise = scene->settings->promise,
        .had_faults = had_faults(scene),
        .owes_older_rows = scene->settings->copies_rows && scene->exam->workload->is_builtin,
        .copies_rows = scene->settings->copies_rows,
        .copied_again = has_copied_again(scene),
    };
    if (terms.copied_again)
        note_survivors(scene);
    tokens_compare(scene->ledger, &terms, found);
    return true;
}

/* A delivery that failed may be parked, and be tried again after later ones. */
static int64_t grace_us(const struct scene *scene)
{
    const struct baseline *baseline = scene->baseline;
    bool may_retry = trial_fault_traits(scene->trial) & FAULT_AT_SINK;
    if (scene->settings->grace_us)
        return scene->settings->grace_us;
    if (!baseline)
        return MIN(SECONDS(3), scene->settings->patience_us);
    return MIN(SECONDS(may_retry ? 5 : 1) + 4 * (baseline->latency_us + baseline->lag_us),
               scene->settings->patience_us);
}

static bool is_staged(const struct scene *scene)
{
    const struct sink *sink = scene->sink;
    return sink->kind->is_staged && !scene->settings->grace_us && sink->kind->is_staged(sink);
}

/* A consumer that still has the change in a store of its own may yet deliver it. */
static bool is_spooled(const struct scene *scene, const struct discrepancy *found)
{
    if (found->finding != FINDING_LOST || found->culprit < 0)
        return false;
    const struct change *change = ledger_change(scene->ledger, (unsigned)found->culprit);
    const struct token_text token = token_of(scene->ledger, change);
    return spool_in_folder(handout_get(scene->handout, "state_dir"), token.text) ||
           (scene->rig->sink_server && !change->delivered &&
            tables_hold(scene->rig->sink_server, NULL, token.text));
}

/* What was read at `read_us` can be stale by the time that a spool is seen to be empty. So it takes
 * a later read, and a grace period after a spool was last seen. */
static bool is_past_hope(struct scene *scene, const struct discrepancy *found, int64_t read_us,
                         int64_t *hope_ends_us)
{
    if (is_spooled(scene, found) || is_staged(scene))
        *hope_ends_us = deadline_in(grace_us(scene));
    else if (*hope_ends_us == NEVER)
        *hope_ends_us = g_get_monotonic_time();
    return read_us > *hope_ends_us;
}

/* A delivery whose reply was lost may be tried again after later ones. */
static bool may_yet_repeat(const struct scene *scene)
{
    for (guint i = 0; i < scene->trial->faults->len; i++) {
        const struct fault *fault = trial_fault(scene->trial, i);
        if ((fault->kind->traits & FAULT_AT_SINK) && fault->place == PLACE_DELIVERY)
            return scene->settings->promise != AT_LEAST_ONCE && had_faults(scene);
    }
    return false;
}

/* Returns whether `found` holds the sink's last state. */
static bool await_stragglers(struct scene *scene, struct discrepancy *found)
{
    bool is_known = false;
    ledger_note_activity(scene->ledger);
    int64_t through_us = g_get_monotonic_time();
    int64_t clean_from_us = through_us + (may_yet_repeat(scene) ? grace_us(scene) : 0);
    int64_t hope_ends_us = NEVER;
    for (int64_t pause_us = LOOK_PAUSE_US_MIN; !scene_is_over(scene);
         pause_us = MIN(2 * pause_us, LOOK_PAUSE_US_MAX)) {
        scene_settle(scene);
        int64_t read_us = g_get_monotonic_time();
        int64_t waited_us = read_us - MAX(through_us, scene->ledger->progress_us);
        bool is_given_up = scene_slot_has_passed(scene, scene->wire->workload_end);
        scene->result->marks.took_patience =
            waited_us >= MAX(scene->settings->patience_us, scene->settings->grace_us);
        is_known = assess(scene, found);
        bool has_moved = scene->ledger->progress_us > g_get_monotonic_time() - waited_us;
        if (is_known && (found->finding ? found->is_final : read_us >= clean_from_us))
            break;
        bool is_overdue = is_known && found->finding && is_given_up && waited_us >= grace_us(scene);
        if (!has_moved && (scene->result->marks.took_patience ||
                           (is_overdue && is_past_hope(scene, found, read_us, &hope_ends_us))))
            break;
        if (!is_given_up) {
            wire_poke(scene->wire);
            sentinel_write(scene, 1, 1);
        }
        scene_wait(scene, NULL, NULL,
                   MAX(pause_us, scene->sink->next_read_us - g_get_monotonic_time()));
    }
    return is_known;
}

static char *summarise(const struct scene *scene, const struct discrepancy *found)
{
    unsigned count = found->count;
    if (scene->sink->kind->compare)
        return g_strdup_printf("%u row%s between the sink and the publisher.", count,
                               count == 1 ? " differs" : "s differ");
    if (found->finding == FINDING_LOST)
        return g_strdup_printf("%u committed change%s never reached the sink.", count,
                               plural(count));
    return g_strdup_printf(found->finding == FINDING_CORRUPT
                               ? "%u change%s that had been rolled back reached the sink."
                               : "%u change%s reached the sink more than once.",
                           count, plural(count));
}

static void convict(struct scene *scene, enum finding_type finding, char *summary,
                    const struct discrepancy *found)
{
    struct result *result = scene->result;
    const struct change *culprit = found && found->culprit >= 0
                                       ? ledger_change(scene->ledger, (unsigned)found->culprit)
                                       : NULL;
    result->marks.status = STATUS_FAILED;
    result->marks.finding = finding;
    result->summary = summary;
    story_tell(scene, finding, culprit, found ? found->details->str : "");
    result->culprit = culprit && culprit->stretch->part ? g_strdup(culprit->stretch->name) : NULL;
}

void convict_unacknowledged(struct scene *scene)
{
    scene->result->marks.took_patience = true;
    convict(scene, FINDING_UNACKNOWLEDGED,
            g_strdup_printf("The flush position did not pass a delivered commit in %s, though "
                            "later ones followed, so WAL piles up.",
                            duration_text(scene->settings->patience_us).text),
            NULL);
}

static void judge_standstill(struct scene *scene, struct discrepancy *found)
{
    struct marks *marks = &scene->result->marks;
    const struct consumer *consumer = scene->consumer;
    marks->stopped_loudly = scene->may_stop && (consumer->exits > scene->exits_before_gap ||
                                                consumer->output_size > scene->output_before_gap);
    if (marks->stopped_loudly)
        return;
    marks->took_patience = true;
    bool is_known = assess(scene, found);
    if (is_known && found->finding == FINDING_LOST && scene->wire->workload_end &&
        scene->wire->acknowledged > scene->wire->workload_end && !scene_count_timeouts(scene)) {
        convict(scene, FINDING_LOST, summarise(scene, found), found);
    } else if (scene->sink->has_hampered) {
        /* The limit on its files may have broken it in ways that no sink would. */
        marks->fired = 0;
    } else {
        g_string_truncate(found->details, found->finding == FINDING_LOST ? found->details->len : 0);
        convict(scene, FINDING_STALLED,
                g_strdup_printf("The consumer made no progress for %s%s.",
                                duration_text(scene->settings->patience_us).text,
                                had_faults(scene) ? " after the faults had ended" : ""),
                found);
    }
}

void judge_trial(struct scene *scene, bool came_through)
{
    if (scene_is_over(scene))
        return;
    g_autoptr(GString) details = g_string_new(NULL);
    struct discrepancy found = { .details = details, .culprit = -1 };
    if (!came_through)
        judge_standstill(scene, &found);
    else if (!await_stragglers(scene, &found))
        set_error(scene_error(scene), STATUS_NO_VERDICT, "the sink could not be read in the end");
    else if (found.finding == FINDING_LOST && scene->may_have_missed_error)
        advise(scene, ADVICE_CLOSED_STDOUT, 0);
    else if (found.finding)
        convict(scene, found.finding, summarise(scene, &found), &found);
    scene->result->marks.duplicates = found.duplicates;
}
