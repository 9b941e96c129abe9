#include "harness/verify/check/checker.h"

#include "harness/verify/check/liveness.h"
#include "harness/verify/model/timing.h"

/* Of the sink's contents. Only the first that finds something counts. */
static history_check *const token_checks[] = { find_rollbacks, find_losses, find_stale_tokens,
                                               find_repeats, NULL };
static history_check *const row_checks[] = { find_wrong_rows, NULL };

/* For a trial that has passed. */
static history_check *const advice_checks[] = { find_wrong_order, find_wrong_values,
                                                find_memory_growth, NULL };

void violation_add(struct violation *found, enum problem problem, struct bad_change bad)
{
    found->problem = problem;
    found->bad = found->bad ? found->bad : g_array_new(false, false, sizeof bad);
    g_array_append_val(found->bad, bad);
}

void violation_clear(struct violation *found)
{
    g_clear_pointer(&found->bad, g_array_unref);
    *found = (struct violation){ .duplicates = found->duplicates };
}

struct checker *checker_new(struct history *history)
{
    return g_memdup2(&(struct checker){ history, .state = state_new(history) },
                     sizeof(struct checker));
}

void checker_free(struct checker *checker)
{
    violation_clear(&checker->judgement.finding);
    for (enum problem advice = 0; advice < PROBLEM_COUNT; advice++)
        violation_clear(&checker->judgement.advice[advice]);
    state_free(checker->state);
    g_free(checker);
}

/* Sorts changes in the order in which they were written, and rows without a token last. */
static int compare_bad(const void *a, const void *b, void *state)
{
    unsigned first = ((const struct bad_change *)a)->token;
    unsigned second = ((const struct bad_change *)b)->token;
    uint64_t first_lsn = first == NO_TOKEN ? UINT64_MAX : state_change(state, first)->part->start;
    uint64_t second_lsn =
        second == NO_TOKEN ? UINT64_MAX : state_change(state, second)->part->start;
    if (first_lsn != second_lsn)
        return first_lsn < second_lsn ? -1 : 1;
    return (first > second) - (first < second);
}

static void check_contents(struct state *state, struct violation *found)
{
    for (history_check *const *check = state->terms->compares_rows ? row_checks : token_checks;
         *check && !found->problem; check++)
        (*check)(state, found);
    if (found->bad)
        g_array_sort_with_data(found->bad, compare_bad, state);
}

/* Takes `found` over. */
static void advise(struct judgement *judgement, struct violation *found)
{
    violation_clear(&judgement->advice[found->problem]);
    judgement->advice[found->problem] = *found;
    *found = (struct violation){ 0 };
}

/* A reader that goes away takes the pipe's contents with it, so no consumer is safe from that. Only
 * one that reports the error and goes on is held to have skipped a failed change. */
static bool may_have_missed_closed_stdout(const struct state *state)
{
    bool has_reported = false;
    for (guint i = state->last[FACT_STDOUT_CLOSED]; i && i < state->facts; i++) {
        const struct fact *fact = history_fact(state->history, i);
        if (fact_is(fact, FACTS(EXITED) | FACTS(STARTED)))
            return fact->kind == FACT_EXITED || !has_reported;
        has_reported |= fact->kind == FACT_PRINTED && fact->text &&
                        g_regex_match_simple("(?i)broken ?pipe|epipe", fact->text, G_REGEX_RAW, 0);
    }
    return false;
}

/* A consumer may fairly stop at a refusal, or send a whole batch again. */
static void turn_into_advice(const struct state *state, struct judgement *judgement)
{
    struct violation *found = &judgement->finding;
    enum problem advice = state->fault_advice ? state->fault_advice : state->terms->advice;
    if (!found->problem || !is_advice(advice))
        return;
    if (advice == ADVICE_REFUSED && found->problem != FINDING_LOST) {
        violation_clear(found);
        return;
    }
    found->finding = found->problem;
    found->problem = advice;
    advise(judgement, found);
}

static void look_for_advice(const struct state *state, struct judgement *judgement)
{
    for (history_check *const *check = advice_checks; *check; check++) {
        struct violation advice = { 0 };
        (*check)(state, &advice);
        if (advice.problem)
            advise(judgement, &advice);
    }
}

static void decide(struct checker *checker)
{
    const struct state *state = checker->state;
    struct judgement *judgement = &checker->judgement;
    struct violation *found = &judgement->finding;
    if (found->problem == FINDING_LOST && may_have_missed_closed_stdout(state)) {
        found->problem = ADVICE_CLOSED_STDOUT;
        advise(judgement, found);
    }
    if (found->problem && state->counts[FACT_WRITE_CUT])
        judgement->doubt = DOUBT_WRITE_CUT;
    else if (found->problem == FINDING_STALLED && state->counts[FACT_FILE_LIMIT])
        judgement->doubt = DOUBT_FILE_LIMIT;
    if (judgement->doubt)
        violation_clear(found);
    bool has_kept_promise = !found->problem;
    turn_into_advice(state, judgement);
    judgement->decision = judgement->doubt ? DECISION_UNKNOWN
                          : found->problem ? DECISION_FAIL
                                           : DECISION_PASS;
    judgement->facts = state->facts;
    if (found->problem)
        judgement->cause = likely_cause(state, found);
    if (has_kept_promise && !judgement->doubt)
        look_for_advice(state, judgement);
}

/* Returns whether the timer has run out. */
static bool wait_until(struct judgement *judgement, const char *timer, int64_t until_us,
                       int64_t now_us)
{
    judgement->timer = timer;
    judgement->until_us = until_us;
    return now_us >= until_us;
}

/* No sentinel has arrived. */
static bool judge_standstill(struct checker *checker, int64_t now_us)
{
    const struct state *state = checker->state;
    struct judgement *judgement = &checker->judgement;
    struct violation *found = &judgement->finding;
    const struct refusal refusal = refusal_after_gap(state);
    if (refusal.exits < LOUD_EXITS &&
        !wait_until(judgement, "patience", patience_end_us(state), now_us))
        return false;
    judgement->has_stopped_loudly = refusal.exits || refusal.lines;
    bool has_given_up = state->workload_end && state->acknowledged > state->workload_end &&
                        !state->counts[FACT_TIMED_OUT];
    if (found->problem != FINDING_LOST || judgement->has_stopped_loudly)
        violation_clear(found);
    if (!judgement->has_stopped_loudly && !(found->problem && has_given_up))
        found->problem = FINDING_STALLED;
    found->amount = state->terms->patience_us;
    return true;
}

/* A repeat can come after the sentinel: from a retry whose reply was lost, or from a timer that a
 * restart has set off. */
static int64_t late_repeats_end_us(const struct state *state)
{
    const struct terms *terms = state->terms;
    if (terms->promise == AT_LEAST_ONCE || !state->counts[FACT_FAULT])
        return 0;
    for (guint i = 0; i < state->last[FACT_FAULT]; i++) {
        const struct fact *fact = history_fact(state->history, i);
        if (fact->kind == FACT_FAULT && fact->place == PLACE_DELIVERY &&
            (fault_kind_find(fact->name, NULL)->traits & FAULT_AT_SINK))
            return state->arrived_us + grace_us(state);
    }
    if (terms->is_brief || state->counts[FACT_STREAM] < 2)
        return 0;
    int64_t restart_us = MIN(state_last(state, FACT_STREAM)->at_us, state->arrived_us);
    return restart_us + (terms->grace_us ? terms->grace_us : GRACE_US);
}

/* Whether the slot has passed the workload, and the missing change is in no store of the
 * consumer's. Both were seen before the sink was read, so the change cannot have slipped between
 * them. */
static bool is_given_up(const struct state *state, const struct violation *found)
{
    const struct fact *slot = state_last(state, FACT_SLOT);
    const struct fact *spool = state_last(state, FACT_SPOOL);
    const struct bad_change *first = violation_bad(found, 0);
    return slot && slot->lsn >= state->workload_end &&
           (found->problem != FINDING_LOST || first->token == NO_TOKEN ||
            (spool && spool->token == first->token && !spool->value));
}

static bool judge_after_sentinel(struct checker *checker, const struct fact *look, int64_t now_us)
{
    const struct state *state = checker->state;
    struct judgement *judgement = &checker->judgement;
    const struct violation *found = &judgement->finding;
    int64_t since_us = MAX(state->arrived_us, state->progress_us);
    int64_t patience_end = since_us + MAX(state->terms->patience_us, state->terms->grace_us) +
                           (state->terms->is_batch ? state->run_us : 0);
    int64_t grace_end = MAX(since_us, checker->spooled_us) + grace_us(state);
    int64_t repeats_end = late_repeats_end_us(state);
    if (look->flags & FLAG_UNREADABLE) {
        judgement->doubt = now_us >= patience_end ? DOUBT_UNREADABLE : DOUBT_NONE;
        return wait_until(judgement, "patience", patience_end, now_us);
    }
    /* A batch job repeats itself in its next run, if at all. */
    if (!found->problem && state->terms->is_batch)
        return state->terms->promise == AT_LEAST_ONCE || state->terms->is_brief ||
               state->idle_runs >= IDLE_RUNS || now_us >= patience_end;
    if (!found->problem)
        return !repeats_end || wait_until(judgement, "late-repeats", repeats_end, now_us);
    bool has_had_its_runs = !state->terms->is_batch || state->idle_runs > IDLE_RUNS;
    if (is_given_up(state, found) && has_had_its_runs && grace_end <= patience_end)
        return found->is_final || wait_until(judgement, "grace", grace_end, now_us);
    return found->is_final || wait_until(judgement, "patience", patience_end, now_us);
}

/* A look counts from when the reading of the sink began, since more may have arrived meanwhile. */
static void take_look(struct checker *checker, const struct fact *look)
{
    struct judgement *judgement = &checker->judgement;
    int64_t now_us = look->at_us - look->value;
    violation_clear(&judgement->finding);
    judgement->finding.duplicates = 0;
    judgement->timer = NULL;
    if (!(look->flags & FLAG_UNREADABLE))
        check_contents(checker->state, &judgement->finding);
    if (state_has_sentinel(checker->state) ? judge_after_sentinel(checker, look, now_us)
                                           : judge_standstill(checker, now_us))
        decide(checker);
}

static void take_probe_end(struct checker *checker)
{
    struct violation found = { 0 };
    find_unanswered_probe(checker->state, &found);
    if (is_advice(found.problem)) {
        advise(&checker->judgement, &found);
    } else if (found.problem) {
        violation_clear(&checker->judgement.finding);
        checker->judgement.finding = found;
        checker->judgement.timer = "patience";
        decide(checker);
    }
}

const struct judgement *checker_update(struct checker *checker)
{
    for (guint count = history_seal(checker->history); checker->state->facts < count;) {
        const struct fact *fact = state_take(checker->state);
        bool is_staged = (fact->flags & FLAG_STAGED) && !checker->state->terms->grace_us;
        if (checker->judgement.decision != DECISION_PENDING)
            continue;
        if (is_staged || (fact->kind == FACT_SPOOL && fact->value))
            checker->spooled_us = fact->at_us;
        if (fact->kind == FACT_LOOKED)
            take_look(checker, fact);
        if (fact->kind == FACT_PROBE_ENDED)
            take_probe_end(checker);
    }
    return &checker->judgement;
}
