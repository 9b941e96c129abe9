/* Each check and each timer, on the smallest history that shows it. */
#include "tests/harness/verify/builder.h"

#include "harness/verify/model/timing.h"

#define TRIAL(count, ...)                                                                          \
    g_autoptr(History) history = begin_history((struct terms){ __VA_ARGS__ }, count);              \
    g_autoptr(Checker) checker = checker_new(history)

static const struct {
    enum promise promise;
    unsigned unit;
    unsigned delivered;
    enum problem finding;
} counts[] = {
    { AT_LEAST_ONCE, 1, 0, FINDING_LOST },      { AT_LEAST_ONCE, 1, 3, NO_PROBLEM },
    { AT_LEAST_ONCE, 2, 1, FINDING_LOST },      { EXACTLY_ONCE, 2, 2, NO_PROBLEM },
    { EXACTLY_ONCE, 2, 3, FINDING_DUPLICATED }, { EXACTLY_ONCE, 1, 0, FINDING_LOST },
    { AT_MOST_ONCE, 1, 0, NO_PROBLEM },         { AT_MOST_ONCE, 1, 2, FINDING_DUPLICATED },
};

/* The change is owed for the fault-free trial's sake: this one is never sent it. */
TEST_EACH(counts_by_the_fault_free_trial, counts)
{
    TRIAL(1, .promise = counts[_i].promise, .has_baseline = true);
    ADD(history, FACT_EXPECTED, .flags = FLAG_COMMITTED, .count = 1, .value = counts[_i].unit,
        .other = counts[_i].unit);
    kill_and_restart(history, 0);
    deliver(history, 0, counts[_i].delivered);
    ck_assert_int_eq(finish(checker)->finding.problem, counts[_i].finding);
}

TEST(at_most_once_loses_nothing_without_a_fault)
{
    TRIAL(1, .promise = AT_MOST_ONCE);
    send_rows(history, 0, 1);
    ck_assert_int_eq(finish(checker)->finding.problem, FINDING_LOST);
}

static const unsigned like_changes[][3] = { { 2, 2, NO_PROBLEM }, { 1, 2, FINDING_DUPLICATED } };

TEST_EACH(like_changes_come_equally_often, like_changes)
{
    TRIAL(2, .promise = EXACTLY_ONCE);
    send_rows(history, 0, 2);
    deliver(history, 0, like_changes[_i][0]);
    deliver(history, 1, like_changes[_i][1]);
    ck_assert_uint_eq(finish(checker)->finding.problem, like_changes[_i][2]);
}

static const enum problem by_rows_delivered[] = { FINDING_LOST, NO_PROBLEM, FINDING_CORRUPT };

TEST_EACH(a_savepoint_abort_takes_only_its_own_rows, by_rows_delivered)
{
    TRIAL(3, .promise = AT_LEAST_ONCE);
    ADD(history, FACT_SENT, .xid = 7, .token = 0, .count = 1, .value = 1);
    ADD(history, FACT_SENT, .xid = 7, .subxid = 8, .token = 1, .count = 1, .value = 1);
    ADD(history, FACT_SENT, .xid = 9, .token = 2, .count = 1, .value = 1);
    ADD(history, FACT_ABORT, .xid = 7, .subxid = 8);
    ADD(history, FACT_COMMIT, .xid = 7, .lsn = 100);
    enum problem expected = by_rows_delivered[_i];
    for (int token = 0; token < _i; token++)
        deliver(history, (unsigned)token, 1);
    ck_assert_int_eq(finish(checker)->finding.problem, expected);
}

TEST(a_repeat_is_progress_once_after_each_fault)
{
    TRIAL(1, .promise = AT_LEAST_ONCE);
    deliver(history, 0, 1);
    int64_t first_us = last_time(history);
    deliver(history, 0, 1);
    checker_update(checker);
    ck_assert_int_eq(checker->state->progress_us, first_us);
    kill_and_restart(history, 0);
    deliver(history, 0, 1);
    checker_update(checker);
    ck_assert_int_eq(checker->state->progress_us, last_time(history));
}

TEST_ROUNDS(after_a_new_copy_only_what_is_in_the_tables_is_owed, 2)
{
    TRIAL(1, .copies_rows = true);
    send_rows(history, 0, 1);
    ADD(history, FACT_COPIED, .token = 1, .count = 1);
    if (_i)
        ADD(history, FACT_SURVIVES, .token = 0, .count = 1);
    ck_assert_int_eq(finish(checker)->finding.problem, _i ? FINDING_LOST : NO_PROBLEM);
}

static const struct {
    enum event_type op;
    uint64_t lsns[2];
    unsigned most;
} after_copy[] = {
    { EVENT_INSERT, { 10, 10 }, 1 }, /* the copy and the stream overlap */
    { EVENT_UPDATE, { 10, 10 }, 2 }, /* one change, and its replay */
    { EVENT_UPDATE, { 10, 20 }, 3 },
};

TEST_EACH(a_copied_row_may_come_again_for_each_later_change, after_copy)
{
    for (unsigned extra = 0; extra < 2; extra++) {
        TRIAL(1, .promise = EXACTLY_ONCE, .copies_rows = true, .has_baseline = true);
        ADD(history, FACT_COPIED, .count = 1);
        for (size_t i = 0; i < 2; i++) {
            ADD(history, FACT_SENT, .op = after_copy[_i].op, .lsn = after_copy[_i].lsns[i],
                .count = 1, .value = 1);
            ADD(history, FACT_COMMIT, .lsn = after_copy[_i].lsns[i]);
        }
        deliver(history, 0, after_copy[_i].most + extra);
        ck_assert_int_eq(finish(checker)->finding.problem, extra ? FINDING_DUPLICATED : NO_PROBLEM);
    }
}

/* As an update does, which sends the other columns of its row too. */
TEST(a_sentinel_that_sends_a_token_again_is_neither_a_repeat_nor_progress)
{
    TRIAL(1, .promise = EXACTLY_ONCE, .has_baseline = true);
    ADD(history, FACT_EXPECTED, .flags = FLAG_COMMITTED, .count = 1, .value = 1, .other = 1);
    send_rows(history, 0, 1);
    deliver(history, 0, 1);
    int64_t first_us = last_time(history);
    ADD(history, FACT_SENT, .op = EVENT_UPDATE, .lsn = WORKLOAD_END, .count = 1, .value = 1);
    deliver(history, 0, 1);
    checker_update(checker);
    ck_assert_int_eq(checker->state->progress_us, first_us);
    ck_assert_int_eq(finish(checker)->decision, DECISION_PASS);
}

/* The consumer has the change in a spool, or has not acknowledged it, or neither. */
static const char *const loss_timers[] = { "patience", "patience", "grace" };

TEST_EACH(a_loss_waits_for_its_timer, loss_timers)
{
    TRIAL(1, .has_baseline = true);
    send_rows(history, 0, 1);
    deliver(history, 1, 1);
    ADD(history, FACT_SPOOL, .count = 1, .value = _i == 0);
    ADD(history, FACT_SLOT, .lsn = _i == 1 ? 1 : WORKLOAD_END);
    const struct judgement *judgement = look(checker, 0);
    ck_assert_str_eq(judgement->timer, loss_timers[_i]);
    ck_assert_int_eq(look(checker, judgement->until_us - last_time(history) - 2000)->decision,
                     DECISION_PENDING);
    ck_assert_int_eq(look(checker, 0)->decision, DECISION_FAIL);
}

TEST(a_repeat_that_comes_a_moment_after_a_restart_is_seen)
{
    TRIAL(1, .promise = EXACTLY_ONCE, .has_baseline = true);
    send_rows(history, 0, 1);
    deliver(history, 0, 1);
    kill_and_restart(history, 0);
    deliver(history, 1, 1);
    ck_assert_int_eq(look(checker, GRACE_US / 2)->decision, DECISION_PENDING);
    deliver(history, 0, 1);
    ck_assert_int_eq(look(checker, 0)->finding.problem, FINDING_DUPLICATED);
}

TEST_ROUNDS(only_what_follows_a_new_connection_is_a_loud_stop, 2)
{
    TRIAL(1, .has_baseline = true);
    ADD(history, FACT_GAP);
    ADD(history, FACT_PRINTED, .text = "starting");
    ADD(history, FACT_CONNECTED);
    if (_i)
        ADD(history, FACT_PRINTED, .text = "the slot is past my position");
    const struct judgement *judgement = look(checker, PATIENCE_US);
    ck_assert_int_eq(judgement->has_stopped_loudly, _i);
    ck_assert_int_eq(judgement->finding.problem, _i ? NO_PROBLEM : FINDING_STALLED);
}

TEST(a_loss_after_a_write_that_we_may_have_cut_has_no_verdict)
{
    TRIAL(1, .has_baseline = true);
    send_rows(history, 0, 1);
    ADD(history, FACT_WRITE_CUT);
    ck_assert_int_eq(finish(checker)->decision, DECISION_UNKNOWN);
}

TEST_ROUNDS(a_row_has_to_end_with_its_newest_change, 2)
{
    TRIAL(2, .has_baseline = true);
    for (unsigned token = 0; token < 2; token++) {
        ADD(history, FACT_SENT, .op = EVENT_UPDATE, .lsn = lsn_of(token), .token = token,
            .count = 1, .value = 1, .other = 77);
        ADD(history, FACT_COMMIT, .lsn = lsn_of(token));
        deliver(history, token, 1);
    }
    deliver(history, 0, 1);
    deliver(history, 1, (unsigned)_i);
    ck_assert_int_eq(finish(checker)->advice[ADVICE_ORDER].problem, _i ? NO_PROBLEM : ADVICE_ORDER);
}

TEST_ROUNDS(rows_of_a_second_copy_come_in_any_order, 2)
{
    TRIAL(2, .has_baseline = true, .keeps_order = true, .copies_rows = true);
    for (unsigned token = 0; token < 2; token++) {
        ADD(history, FACT_SENT, .lsn = lsn_of(token), .token = token, .count = 1, .value = 1);
        ADD(history, FACT_COMMIT, .lsn = lsn_of(token));
    }
    ADD(history, FACT_STREAM_ENDED, .value = 0);
    if (_i)
        ADD(history, FACT_COPIED, .token = 0, .count = 2);
    deliver(history, 1, 1);
    deliver(history, 0, 1);
    ck_assert_int_eq(finish(checker)->advice[ADVICE_ORDER].problem, _i ? NO_PROBLEM : ADVICE_ORDER);
}

static const struct {
    enum promise promise;
    unsigned flags;
    unsigned in_sink;
    unsigned on_publisher;
    enum problem finding;
} rows[] = {
    { EXACTLY_ONCE, 0, 0, 1, FINDING_LOST },
    { EXACTLY_ONCE, 0, 1, 0, FINDING_CORRUPT },
    { EXACTLY_ONCE, FLAG_KEYLESS, 2, 1, FINDING_DUPLICATED },
    { AT_LEAST_ONCE, FLAG_KEYLESS, 2, 1, NO_PROBLEM },
    { AT_MOST_ONCE, 0, 0, 1, NO_PROBLEM },
};

TEST_EACH(judges_a_row_that_differs, rows)
{
    TRIAL(1, .promise = rows[_i].promise, .compares_rows = true, .has_baseline = true);
    send_rows(history, 0, 1);
    kill_and_restart(history, 0);
    ADD(history, FACT_COMPARED);
    ADD(history, FACT_ROW, .flags = rows[_i].flags, .name = "t", .text = "(1)", .count = 1,
        .value = rows[_i].in_sink, .other = rows[_i].on_publisher);
    ck_assert_int_eq(finish(checker)->finding.problem, rows[_i].finding);
}

TEST_ROUNDS(a_probe_of_acks_needs_one_that_reaches_its_goal, 2)
{
    TRIAL(1, .has_baseline = true);
    ADD(history, FACT_PROBE, .name = "acks", .lsn = 500);
    ADD(history, FACT_ACK, .lsn = 499 + (uint64_t)_i);
    ADD(history, FACT_PROBE_ENDED);
    ck_assert_int_eq(checker_update(checker)->finding.problem,
                     _i ? NO_PROBLEM : FINDING_UNACKNOWLEDGED);
}

static const struct {
    uint64_t ack;
    uint64_t start;
    const char *cause;
} losses[] = { { 120, 0, "early-ack" }, { 0, 120, "start-position" }, { 0, 0, NULL } };

TEST_EACH(gives_only_a_cause_that_the_history_shows, losses)
{
    TRIAL(1, .has_baseline = true);
    send_rows(history, 0, 1);
    ADD(history, FACT_ACK, .lsn = losses[_i].ack);
    kill_and_restart(history, losses[_i].start);
    const struct judgement *judgement = finish(checker);
    ck_assert_int_eq(judgement->finding.problem, FINDING_LOST);
    ck_assert_pstr_eq(judgement->cause.name, losses[_i].cause);
}
