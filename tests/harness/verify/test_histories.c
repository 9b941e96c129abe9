/* Properties of the checker over random histories, and the saved form of a history. */
#include "tests/harness/verify/builder.h"

enum { ROUNDS = 40, TOKENS = 24 };

enum flaw { FLAW_NONE, FLAW_DROPS, FLAW_REPLAYS, FLAW_SWAPS, FLAW_COUNT };

/* A consumer that is killed now and then, is sent old transactions again, and skips them. But for
 * its flaw, it delivers each token once and in order. */
static struct history *random_history(GRand *random, enum promise promise, enum flaw flaw)
{
    struct history *history =
        begin_history((struct terms){ .promise = promise, .has_baseline = true }, TOKENS);
    unsigned victim = (unsigned)g_rand_int_range(random, 0, TOKENS - 1);
    for (unsigned first = 0, count = 0; first < TOKENS; first += count) {
        count = (unsigned)g_rand_int_range(random, 1, 5);
        count = MIN(count, TOKENS - first);
        send_rows(history, first, count);
        for (unsigned token = first; token < first + count; token++) {
            bool is_late = token == victim && (flaw == FLAW_DROPS || flaw == FLAW_SWAPS);
            deliver(history, token, !is_late);
            deliver(history, victim, flaw == FLAW_SWAPS && token == victim + 1);
        }
        bool replays = flaw == FLAW_REPLAYS && victim - first < count;
        if (replays || g_rand_boolean(random)) {
            kill_and_restart(history, 0);
            send_rows(history, first, count);
        }
        for (unsigned token = first; replays && token < first + count; token++)
            deliver(history, token, 1);
        ADD(history, FACT_ACK, .lsn = lsn_of(first + count - 1) + 20);
    }
    return history;
}

static const struct {
    enum promise promise;
    enum flaw flaw;
    enum problem problem;
} properties[] = {
    { EXACTLY_ONCE, FLAW_NONE, NO_PROBLEM },
    { AT_LEAST_ONCE, FLAW_DROPS, FINDING_LOST },
    { EXACTLY_ONCE, FLAW_DROPS, FINDING_LOST },
    { AT_LEAST_ONCE, FLAW_REPLAYS, NO_PROBLEM },
    { EXACTLY_ONCE, FLAW_REPLAYS, FINDING_DUPLICATED },
    { AT_MOST_ONCE, FLAW_REPLAYS, FINDING_DUPLICATED },
    { EXACTLY_ONCE, FLAW_SWAPS, ADVICE_ORDER },
};

static enum problem problem_of(const struct judgement *judgement)
{
    ck_assert_int_ne(judgement->decision, DECISION_PENDING);
    return judgement->finding.problem ? judgement->finding.problem
                                      : judgement->advice[ADVICE_ORDER].problem;
}

TEST_EACH(each_flaw_gives_its_verdict, properties)
{
    g_autoptr(GRand) random = seeded_random(_i);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(History) history =
            random_history(random, properties[_i].promise, properties[_i].flaw);
        g_autoptr(Checker) checker = checker_new(history);
        ck_assert_int_eq(problem_of(finish(checker)), properties[_i].problem);
    }
}

TEST_ROUNDS(a_saved_history_is_read_back_whole_and_judged_the_same, 4 * FLAW_COUNT)
{
    g_autoptr(GRand) random = seeded_random(_i);
    g_autoptr(History) history = random_history(random, EXACTLY_ONCE, (enum flaw)(_i % FLAW_COUNT));
    g_autoptr(Checker) checker = checker_new(history);
    const struct judgement *first = finish(checker);
    g_autofree char *saved = history_as_json(history);
    g_autoptr(History) read = history_parse("h", span_of_text(saved), NULL);
    g_autofree char *again = history_as_json(read);
    require(g_str_equal(saved, again), "it became %s", again);
    g_autoptr(Checker) rechecker = checker_new(read);
    ck_assert_int_eq(problem_of(checker_update(rechecker)), problem_of(first));
    ck_assert_pstr_eq(rechecker->judgement.cause.name, first->cause.name);
}

TEST(a_large_transaction_takes_no_more_facts_than_a_small_one)
{
    g_autoptr(History) history = begin_history((struct terms){ 0 }, 10000);
    guint before = history->facts->len;
    send_rows(history, 0, 10000);
    for (unsigned token = 0; token < 10000; token++)
        deliver(history, token, 1);
    ck_assert_uint_eq(history->facts->len - before, 3);
}

#define HEAD "{\"version\":1}\n"

TEST(reads_a_history_as_an_editor_may_save_it)
{
    g_autoptr(History) history = history_parse(
        "h", span_of_text("\xef\xbb\xbf{\"version\":1}\r\n\r\n {\"kind\":\"started\"}"), NULL);
    ck_assert_uint_eq(history->facts->len, 1);
}

static const char *const bad_histories[][2] = {
    { "\n", "h: it is empty" },
    { "about: a replay", "h:1: expected a JSON object" },
    { "{\"verdict\":\"pass\"}", "h:1: this is no history" },
    { "{\"version\":2}", "version 2" },
    { HEAD "{\"kind\":\"slept\"}", "h:2: unknown kind of event \"slept\"" },
    { HEAD "{\"kind\":\"delivered\",\"count\":1}", "not written in order" },
    { HEAD "{\"kind\":\"ack\",\"lsn\":7}", "\"lsn\" has a value" },
    { HEAD "{\"kind\":\"fault\",\"name\":\"kil\"}", "unknown fault" },
    { HEAD "{\"kind\":\"started\",\"at_us\":2}\n{\"kind\":\"started\",\"at_us\":1}",
      "h:3: its time is earlier" },
};

TEST_EACH(refuses_what_is_no_history, bad_histories)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(history_parse("h", span_of_text(bad_histories[_i][0]), &error));
    assert_contains(error->message, bad_histories[_i][1]);
}
