#include "harness/verify/report/result.h"

#include "harness/skip.h"

static const char *const doubts[] = {
    [DOUBT_NONE] = "the history ends before its verdict",
    [DOUBT_UNREADABLE] = "the sink could not be read in the end",
    [DOUBT_WRITE_CUT] = "stopping the consumer may have cut one of its writes short, which the "
                        "fault would not have done",
    [DOUBT_FILE_LIMIT] = "the limit on the size of files may have stalled the consumer, which a "
                         "slow sink would not have done",
};

static void count_faults(struct totals *totals, const struct history *history)
{
    for (guint i = 0; i < history->facts->len; i++) {
        const struct fact *fact = history_fact(history, i);
        if (fact->kind == FACT_FAULT && !(fact->flags & (FLAG_OURS | FLAG_MISSED_PLACE)) &&
            fact->other < FAULTS_MAX) {
            totals->injected |= 1U << fact->other;
            totals->faults += !(fault_kind_find(fact->name, NULL)->traits & FAULT_IS_SURVEY);
        }
        totals->has_exited |= fact->kind == FACT_EXITED && !fact->value && !totals->injected;
        if (fact->kind == FACT_FAULT && !(fact->flags & FLAG_OURS) && fact->other < FAULTS_MAX)
            totals->reached |= 1U << fact->other;
        totals->duration_us = fact->at_us - history_fact(history, 0)->at_us;
    }
}

static struct result *result_of_history(struct history *history)
{
    g_autoptr(Checker) checker = checker_new(history);
    const struct judgement *judgement = checker_update(checker);
    struct result *result = g_new0(struct result, 1);
    struct totals *totals = &result->totals;
    if (judgement->decision != DECISION_PASS && judgement->decision != DECISION_FAIL) {
        *totals =
            (struct totals){ STATUS_NO_VERDICT, .is_void = judgement->doubt > DOUBT_UNREADABLE };
        result->error = g_strdup(doubts[judgement->doubt]);
        return result;
    }
    *totals = (struct totals){
        .status = judgement->finding.problem ? STATUS_FAILED : STATUS_PASSED,
        .finding = judgement->finding.problem,
        .duplicates = judgement->finding.duplicates,
        .took_patience = g_strcmp0(judgement->timer, "patience") == 0,
        .has_discarded = checker->state->counts[FACT_DISCARDED],
        .was_quiet = checker->state->crashes < 2 && !checker->state->counts[FACT_TIMED_OUT],
        .longest_wait_us = checker->state->longest_wait_us,
        .novelty = novelty_of(history),
        .stopped_loudly = judgement->has_stopped_loudly,
    };
    for (enum problem problem = FINDING_LOST; problem < PROBLEM_COUNT; problem++)
        totals->problems |=
            (unsigned)(problem == totals->finding || judgement->advice[problem].problem) << problem;
    count_faults(totals, history);
    const struct bad_change *first = violation_bad(&judgement->finding, 0);
    const struct part_range *part =
        first && first->token != NO_TOKEN ? state_change(checker->state, first->token)->part : NULL;
    result->culprit = part && part->is_workload ? g_strdup(part->name) : NULL;
    return result;
}

struct result *result_of_played(struct played played, bool keeps_history)
{
    struct result *result =
        played.error ? result_of_error(played.error) : result_of_history(played.history);
    result->totals.never_started = played.never_started;
    if (played.history && (keeps_history || result->totals.problems)) {
        result->history = history_as_json(played.history);
        result->log = g_steal_pointer(&played.log);
    }
    played_clear(&played);
    return result;
}

struct result *result_of_error(const GError *error)
{
    struct result *result = g_new0(struct result, 1);
    /* A query of ours that failed is no failed check. */
    result->totals.status =
        error_status(error) == STATUS_BAD_INPUT ? STATUS_BAD_INPUT : STATUS_NO_VERDICT;
    result->totals.is_skipped = error_is_skip(error);
    result->error = g_strdup(error->message);
    return result;
}

/* We wrote it, so it is sound. */
struct history *result_read_history(const struct result *result)
{
    g_autoptr(GError) error = NULL;
    struct history *history = history_parse("history", span_of_text(result->history), &error);
    g_assert_no_error(error);
    return history;
}

struct result *result_take_history(struct result *result, struct result *from)
{
    result->history = g_steal_pointer(&from->history);
    return result;
}

struct result *result_copy(const struct result *result)
{
    g_autoptr(GVariant) packed = g_variant_ref_sink(result_pack(result));
    return result_unpack(packed);
}

void result_free(struct result *result)
{
    if (!result)
        return;
    g_free(result->error);
    g_free(result->culprit);
    g_free(result->history);
    g_free(result->log);
    g_free(result);
}

GVariant *result_pack(const struct result *result)
{
    return g_variant_new(
        "(@aym^aym^aym^aym^ay)",
        g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, &result->totals, sizeof result->totals, 1),
        result->error, result->culprit, result->history, result->log);
}

struct result *result_unpack(GVariant *packed)
{
    g_autoptr(GVariant) totals = NULL;
    struct result *result = g_new(struct result, 1);
    g_variant_get(packed, "(@aym^aym^aym^aym^ay)", &totals, &result->error, &result->culprit,
                  &result->history, &result->log);
    memcpy(&result->totals, g_variant_get_data(totals), sizeof result->totals);
    return result;
}
