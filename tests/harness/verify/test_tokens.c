#include "tests/support/suite.h"

#include "harness/verify/verdict/tokens.h"

static const struct part part = { .name = "rows" };

/* A ledger with one part of `count` tokens. */
static struct ledger *ledger_with(unsigned count)
{
    struct ledger *ledger = ledger_new(count);
    ledger->has_slot = true;
    g_free(ledger_fill(ledger, ledger_add_part(ledger, &part), "{token*large}", 1));
    return ledger;
}

static char *token(const struct ledger *ledger, unsigned number)
{
    return g_strdup(token_of(ledger, ledger_change(ledger, number)).text);
}

static void note_sent(struct ledger *ledger, unsigned number, uint32_t xid, uint32_t top_xid)
{
    g_autofree char *text = token(ledger, number);
    ledger_note_sent(ledger, span_of_text(text),
                     &(struct wal_event){ EVENT_INSERT, .xid = xid, .top_xid = top_xid });
}

static void deliver(struct ledger *ledger, unsigned number, unsigned times)
{
    g_autofree char *text = token(ledger, number);
    while (times--)
        ledger_note_delivered(ledger, span_of_text(text));
}

static enum finding_type judge(const struct ledger *ledger, const struct terms *terms)
{
    g_autoptr(GString) details = g_string_new(NULL);
    struct discrepancy found = { .details = details, .culprit = -1 };
    tokens_compare(ledger, terms, &found);
    return found.finding;
}

TEST_ROUNDS(finds_its_own_tokens_in_any_text, 8)
{
    g_autoptr(GRand) random = seeded_random(_i);
    g_autoptr(Ledger) ledger = ledger_with(20);
    g_autoptr(Ledger) other = ledger_with(20);
    unsigned counts[20] = { 0 };
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < 200; i++) {
        unsigned number = (unsigned)g_rand_int_range(random, 0, 20);
        g_autofree char *own = token(ledger, number);
        g_autofree char *foreign = token(other, number);
        g_string_append_len(text, own, g_rand_int_range(random, 0, TOKEN_SIZE));
        g_string_append(g_string_append(text, g_rand_boolean(random) ? foreign : ""), own);
        counts[number]++;
    }
    ledger_note_delivered(ledger, (struct span){ (const uint8_t *)text->str, text->len });
    for (unsigned i = 0; i < 20; i++)
        ck_assert_uint_eq(ledger_change(ledger, i)->delivered, counts[i]);
}

static const struct {
    enum promise promise;
    unsigned unit;
    unsigned delivered;
    enum finding_type finding;
} counts[] = {
    { AT_LEAST_ONCE, 1, 0, FINDING_LOST },      { AT_LEAST_ONCE, 1, 3, FINDING_NONE },
    { AT_LEAST_ONCE, 2, 1, FINDING_LOST },      { EXACTLY_ONCE, 2, 2, FINDING_NONE },
    { EXACTLY_ONCE, 2, 3, FINDING_DUPLICATED }, { EXACTLY_ONCE, 1, 0, FINDING_LOST },
    { AT_MOST_ONCE, 1, 0, FINDING_NONE },       { AT_MOST_ONCE, 1, 2, FINDING_DUPLICATED },
};

/* The change is owed for the fault-free trial's sake: this one is never sent it. */
TEST_EACH(counts_by_the_fault_free_trial, counts)
{
    g_autoptr(Ledger) first = ledger_with(1);
    note_sent(first, 0, 7, 0);
    ledger_note_end(first, 7, 0, FATE_COMMITTED, 100);
    deliver(first, 0, counts[_i].unit);
    struct baseline *baseline = baseline_new();
    baseline_learn(baseline, first);

    g_autoptr(Ledger) second = ledger_with(1);
    deliver(second, 0, counts[_i].delivered);
    ck_assert_int_eq(
        judge(second, &(struct terms){ baseline, counts[_i].promise, .had_faults = true }),
        counts[_i].finding);
    baseline_free(baseline);
}

TEST(at_most_once_loses_nothing_without_a_fault)
{
    g_autoptr(Ledger) ledger = ledger_with(1);
    note_sent(ledger, 0, 7, 0);
    ledger_note_end(ledger, 7, 0, FATE_COMMITTED, 100);
    ck_assert_int_eq(judge(ledger, &(struct terms){ .promise = AT_MOST_ONCE }), FINDING_LOST);
}

TEST(a_savepoint_abort_takes_only_its_own_rows)
{
    g_autoptr(Ledger) ledger = ledger_with(4);
    const struct terms terms = { .promise = AT_LEAST_ONCE };
    note_sent(ledger, 0, 7, 0);
    note_sent(ledger, 1, 8, 7);
    note_sent(ledger, 2, 9, 0);
    ledger_note_end(ledger, 7, 8, FATE_ABORTED, 0);
    ledger_note_end(ledger, 7, 0, FATE_COMMITTED, 100);
    ck_assert_int_eq(judge(ledger, &terms), FINDING_LOST);
    deliver(ledger, 0, 1);
    ck_assert_int_eq(judge(ledger, &terms), FINDING_NONE);
    deliver(ledger, 1, 1);
    ck_assert_int_eq(judge(ledger, &terms), FINDING_CORRUPT);
}

TEST(a_repeat_is_progress_once_after_each_fault)
{
    g_autoptr(Ledger) ledger = ledger_with(1);
    deliver(ledger, 0, 1);
    ledger->progress_us = 0;
    deliver(ledger, 0, 1);
    ck_assert_int_eq(ledger->progress_us, 0);
    ledger->epoch++;
    deliver(ledger, 0, 1);
    ck_assert_int_gt(ledger->progress_us, 0);
}

TEST(after_a_new_copy_only_what_is_in_the_tables_is_owed)
{
    g_autoptr(Ledger) ledger = ledger_with(1);
    const struct terms terms = { .copies_rows = true, .copied_again = true };
    note_sent(ledger, 0, 7, 0);
    ledger_note_end(ledger, 7, 0, FATE_COMMITTED, 100);
    ck_assert_int_eq(judge(ledger, &terms), FINDING_NONE);
    g_autofree char *row = token(ledger, 0);
    ledger_note_survivors(ledger, span_of_text(row));
    ck_assert_int_eq(judge(ledger, &terms), FINDING_LOST);
}

static void note_change(struct ledger *ledger, enum event_type type, uint64_t lsn)
{
    g_autofree char *text = token(ledger, 0);
    ledger_note_sent(ledger, span_of_text(text), &(struct wal_event){ type, .lsn = lsn });
    ledger_note_end(ledger, 0, 0, FATE_COMMITTED, lsn);
}

static const struct {
    enum event_type type;
    uint64_t lsns[2];
    unsigned most;
} after_copy[] = {
    { EVENT_INSERT, { 10, 10 }, 1 }, /* the copy and the stream overlap */
    { EVENT_UPDATE, { 10, 10 }, 2 }, /* one change, and its replay */
    { EVENT_UPDATE, { 10, 20 }, 3 },
};

TEST_EACH(a_copied_row_may_come_again_for_each_later_change, after_copy)
{
    g_autoptr(Ledger) ledger = ledger_new(1);
    g_autofree char *row = ledger_fill(ledger, &ledger->extras, "{token}", 1);
    struct baseline *baseline = baseline_new();
    baseline_learn(baseline, ledger);
    ledger_note_copied(ledger, span_of_text(row));
    for (size_t i = 0; i < G_N_ELEMENTS(after_copy[_i].lsns); i++)
        note_change(ledger, after_copy[_i].type, after_copy[_i].lsns[i]);

    const struct terms terms = { baseline, EXACTLY_ONCE, .copies_rows = true };
    deliver(ledger, 0, after_copy[_i].most);
    ck_assert_int_eq(judge(ledger, &terms), FINDING_NONE);
    deliver(ledger, 0, 1);
    ck_assert_int_eq(judge(ledger, &terms), FINDING_DUPLICATED);
    baseline_free(baseline);
}

/* As an update does, which sends the other columns of its row too. */
TEST(a_sentinel_that_sends_a_token_again_is_neither_a_repeat_nor_progress)
{
    g_autoptr(Ledger) first = ledger_with(1);
    note_change(first, EVENT_INSERT, 10);
    deliver(first, 0, 1);
    struct baseline *baseline = baseline_new();
    baseline_learn(baseline, first);

    g_autoptr(Ledger) second = ledger_with(1);
    note_change(second, EVENT_INSERT, 10);
    deliver(second, 0, 1);
    second->progress_us = 0;
    note_change(second, EVENT_UPDATE, 20);
    deliver(second, 0, 1);
    ck_assert_int_eq(second->progress_us, 0);
    ck_assert_int_eq(judge(second, &(struct terms){ baseline, .promise = EXACTLY_ONCE }),
                     FINDING_NONE);
    baseline_free(baseline);
}
