#include "tests/support/suite.h"

#include "harness/verify/plan/chains.h"
#include "harness/verify/plan/explore.h"
#include "harness/verify/plan/follow_up.h"
#include "harness/verify/plan/smaller.h"
#include "harness/verify/runner/inject.h"

static struct settings *settings;
static struct workload *workload;
static struct baseline baseline;

static void give(const char *name, const char *text)
{
    settings = settings ? settings : settings_new();
    settings_give(settings, option_find(name), (const char *[]){ text, NULL }, name);
}

/* As if each part had come as two transactions of two inserts. */
static GPtrArray *plan(int64_t startup_us, unsigned sink_abilities)
{
    give("consumer", "true");
    ck_assert(settings_finish(settings, NULL));
    static unsigned messages[EVENT_TYPE_COUNT] = {
        [EVENT_BEGIN] = 2, [EVENT_COMMIT] = 2, [EVENT_INSERT] = 4, [EVENT_RAW] = 8
    };
    static struct expectation changes[] = { { .flags = FLAG_COMMITTED },
                                            { .flags = FLAG_COMMITTED },
                                            { .flags = FLAG_COMMITTED },
                                            { .flags = FLAG_COMMITTED } };
    static GArray expectations = { (char *)changes, G_N_ELEMENTS(changes) };
    if (!workload) {
        workload = workload_new(settings, false, NULL);
        baseline.measures.messages = g_hash_table_new(g_str_hash, g_str_equal);
        baseline.expectations = g_hash_table_new(g_str_hash, g_str_equal);
    }
    for (guint i = 0; i < workload->parts->len; i++) {
        char *name = ((struct part *)workload->parts->pdata[i])->name;
        g_hash_table_insert(baseline.measures.messages, name, messages);
        g_hash_table_insert(baseline.expectations, name, &expectations);
    }
    baseline.measures.sink_abilities = sink_abilities;
    baseline.measures.is_tagged = true;
    baseline.measures.startup_us = startup_us;
    return plan_trials(
        (struct plan_input){ settings, workload, .baseline = &baseline, .budget_us = NEVER });
}

static unsigned count_faults(const GPtrArray *trials, const char *start)
{
    unsigned count = 0;
    for (guint i = 0; i < trials->len; i++) {
        const struct trial *trial = trials->pdata[i];
        for (guint j = 0; j < trial->faults->len; j++) {
            g_autoptr(GString) text = g_string_new(NULL);
            fault_append(text, trial_fault(trial, j));
            count += g_str_has_prefix(text->str, start);
        }
    }
    return count;
}

static struct plan_input input(void)
{
    return (struct plan_input){ settings, workload, .baseline = &baseline, .budget_us = NEVER };
}

/* As if each survey had seen a file replaced twice, a delivery and a query. */
static GPtrArray *plan_with_follow_ups(void)
{
    static const enum place steps[] = { PLACE_TRUNCATE, PLACE_WRITE, PLACE_SYNC, PLACE_RENAME };
    GPtrArray *trials = plan(0, UINT_MAX);
    g_autoptr(History) history = history_new((struct terms){ 0 });
    for (size_t i = 0; i < 3 * G_N_ELEMENTS(steps); i++)
        history_add(history, (struct fact){ FACT_STEP, .place = steps[i % G_N_ELEMENTS(steps)],
                                            .name = i < 4 ? "offset-1" : "offset-2" });
    history_add(history, (struct fact){ FACT_STEP, .place = PLACE_DELIVERY });
    history_add(history, (struct fact){ FACT_STEP, .place = PLACE_AFTER });
    const struct plan_input given = input();
    for (guint i = 0; i < trials->len; i++) {
        if (trial_fault_traits(trials->pdata[i]) & FAULT_IS_SURVEY)
            g_ptr_array_extend_and_steal(trials,
                                         follow_up_trials(&given, trials->pdata[i], history));
    }
    return trials;
}

TEST(aims_once_at_each_distinct_step)
{
    g_autoptr(GPtrArray) trials = plan_with_follow_ups();
    ck_assert_uint_eq(count_faults(trials, "file-kill before write 1 in rows"), 1);
    ck_assert_uint_eq(count_faults(trials, "file-kill before write 2"), 0);
    ck_assert_uint_eq(count_faults(trials, "file-kill before truncate 2 in rows"), 1);
    ck_assert_uint_gt(count_faults(trials, "kill after query 1 in recovery"), 0);
}

static char *explore(const GPtrArray *trials, unsigned count)
{
    const struct plan_input given = input();
    struct explorer *explorer = explorer_new(&given, trials);
    GString *titles = g_string_new(NULL);
    for (unsigned i = 0; i < count; i++) {
        g_autoptr(Trial) trial = explorer_next(explorer);
        g_autofree char *title = trial_title(trial);
        require(trial->faults->len > 1 && trial_fault(trial, 0)->part != &recovery_part, "%s",
                title);
        g_string_append(titles, title);
        struct novelty novelty = { .bits = { UINT64_C(1) << i % 64 } };
        ck_assert(explorer_learn(explorer, trial, &novelty) == (i < 64));
    }
    explorer_free(explorer);
    return g_string_free(titles, false);
}

TEST(explores_by_its_seed_alone)
{
    g_autoptr(GPtrArray) trials = plan_with_follow_ups();
    g_autofree char *first = explore(trials, 200);
    g_autofree char *again = explore(trials, 200);
    settings->seed = 7;
    g_autofree char *other = explore(trials, 200);
    ck_assert(g_str_equal(first, again) && !g_str_equal(first, other));
}

TEST(tries_every_kind_of_fault)
{
    give("failover", "true");
    g_autoptr(GPtrArray) trials = plan_with_follow_ups();
    baseline.is_batch = true;
    g_ptr_array_extend_and_steal(trials, plan(0, UINT_MAX));
    for (const struct fault_kind *kind = fault_kinds; kind->name; kind++) {
        g_autofree char *start = g_strconcat(kind->name, " ", NULL);
        require(count_faults(trials, start), "%s is never tried", kind->name);
    }
}

/* Some need only their place. The writer crosses the boundary, before the part begins. */
TEST(every_kind_of_fault_has_one_injector)
{
    const struct injector *const tables[] = { consumer_faults, open_faults,      file_faults,
                                              sink_faults,     publisher_faults, probes };
    for (const struct fault_kind *kind = fault_kinds; kind->name; kind++) {
        unsigned count = (kind->traits & (FAULT_CROSSES_BOUNDARY | FAULT_IS_SURVEY)) ||
                         kind->refusal.code || kind->advice == ADVICE_DISK_FULL;
        for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
            for (const struct injector *injector = tables[i]; injector->name; injector++)
                count += g_str_equal(injector->name, kind->name);
        }
        require(count == 1, "%s has %u", kind->name, count);
    }
}

TEST(every_planned_fault_can_be_saved_and_read_back)
{
    give("failover", "true");
    g_autoptr(GPtrArray) trials = plan_with_follow_ups();
    for (guint i = 0; i < trials->len; i++) {
        const struct trial *trial = trials->pdata[i];
        for (guint j = 0; j < trial->faults->len; j++) {
            g_autoptr(GString) text = g_string_new(NULL);
            g_autoptr(GString) again = g_string_new(NULL);
            fault_append(text, trial_fault(trial, j));
            struct fault fault;
            require(fault_parse(&fault, text->str, workload, NULL), "refused: %s", text->str);
            fault_append(again, &fault);
            require(g_string_equal(text, again), "%s became %s", text->str, again->str);
        }
    }
}

TEST(plans_nothing_that_was_ruled_out)
{
    give("only", "kill, Sink");
    give("without", "copy");
    g_autoptr(GPtrArray) trials = plan(0, CAN_STOP_AFTER | CAN_COUNT | CAN_CUT);
    ck_assert_uint_gt(count_faults(trials, "sink-lost-reply"), 0);
    ck_assert_uint_gt(count_faults(trials, "kill at delivery 1 in rows"), 0);
    ck_assert_uint_eq(count_faults(trials, "kill at delivery 1 in copy"), 0);
    ck_assert_uint_eq(count_faults(trials, "kill holding"), 0);
    ck_assert_uint_eq(count_faults(trials, "kill ") + count_faults(trials, "sink-"),
                      count_faults(trials, ""));
}

TEST(a_slow_starter_gets_the_same_faults_in_fewer_trials)
{
    g_autoptr(GPtrArray) quick = plan(0, UINT_MAX);
    g_autoptr(GPtrArray) slow = plan(SECONDS(5), UINT_MAX);
    ck_assert_uint_eq(count_faults(slow, ""), count_faults(quick, ""));
    ck_assert_uint_lt(slow->len, quick->len);
}

TEST(a_chain_can_be_shrunk_to_each_of_its_faults)
{
    g_autoptr(GPtrArray) trials = plan(SECONDS(5), UINT_MAX);
    const struct trial *chain = trials->pdata[1];
    ck_assert_uint_eq(chain->faults->len, CHAIN_SIZE_MAX / 2);
    g_autoptr(GPtrArray) smaller = smaller_trials(chain, workload, NULL);
    for (guint i = 1; i <= chain->faults->len; i++) {
        const struct trial *single = smaller->pdata[i];
        ck_assert_uint_eq(single->faults->len, 1);
        ck_assert_ptr_eq(trial_fault(single, 0)->part, trial_fault(chain, i - 1)->part);
        ck_assert_uint_le(single->parts->len, 2);
    }
    const struct part *culprit = trial_fault(chain, 3)->part;
    g_autoptr(GPtrArray) guided = smaller_trials(chain, workload, culprit->name);
    ck_assert_ptr_eq(trial_fault(guided->pdata[0], 0)->part, culprit);
}

static const char *const bad_faults[][2] = {
    { "kil after insert 1 in rows", "did you mean \"kill\"" },
    { "split after insert 1 in rows", "unknown place for split" },
    { "kill after insrt 1 in rows", "did you mean \"insert\"" },
    { "kill at ack 1 in row", "did you mean \"rows\"" },
    { "kill at ack insert 1 in rows", "takes no message" },
    { "kill after insert 0 in rows", "expected a fault such as" },
    { "", "expected a fault such as" },
};

TEST_EACH(refuses_a_mistyped_fault, bad_faults)
{
    g_ptr_array_unref(plan(0, 0));
    g_autoptr(GError) error = NULL;
    ck_assert(!fault_parse(&(struct fault){ 0 }, bad_faults[_i][0], workload, &error));
    assert_contains(error->message, bad_faults[_i][1]);
}

/* Adds each fault's text to `counts`, as it would be outside a chain. */
static void count_each_fault(GHashTable *counts, GPtrArray *trials, int step)
{
    const struct plan_input given = input();
    for (guint i = 0; i < trials->len; i++) {
        const struct trial *trial = trials->pdata[i];
        if (trial->is_chain) {
            count_each_fault(counts, chain_take_apart(&given, trial, 0), step);
            continue;
        }
        g_autofree char *title = trial_title(trial);
        int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, title)) + step;
        if (count)
            g_hash_table_replace(counts, g_strdup(title), GINT_TO_POINTER(count));
        else
            g_hash_table_remove(counts, title);
    }
    g_ptr_array_unref(trials);
}

TEST(what_a_chain_has_left_is_played_once_and_in_shorter_trials)
{
    g_autoptr(GPtrArray) trials = plan(SECONDS(5), UINT_MAX);
    const struct trial *chain = trials->pdata[1];
    const struct plan_input given = input();
    for (unsigned done = 0; done < 1U << chain->faults->len; done++) {
        g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        GPtrArray *remainder = chain_remainder(&given, chain, done);
        for (guint i = 0; i < remainder->len; i++)
            ck_assert_uint_lt(((struct trial *)remainder->pdata[i])->faults->len,
                              chain->faults->len / 2);
        if (done == 1)
            ck_assert_uint_eq(remainder->len, 3);
        count_each_fault(counts, remainder, 1);
        count_each_fault(counts, chain_take_apart(&given, chain, done), -1);
        ck_assert_uint_eq(g_hash_table_size(counts), 0);
    }
}

TEST(shards_on_machines_of_any_speed_make_up_the_plan)
{
    static const char *const shards[] = { "1/3", "2/3", "3/3" };
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    count_each_fault(counts, plan(0, UINT_MAX), 1);
    guint size = g_hash_table_size(counts);
    for (size_t i = 0; i < G_N_ELEMENTS(shards); i++) {
        guint before = g_hash_table_size(counts);
        give("shard", shards[i]);
        count_each_fault(counts, plan(SECONDS((int64_t)i), UINT_MAX), -1);
        ck_assert_uint_gt(before - g_hash_table_size(counts), size / 5);
    }
    ck_assert_uint_eq(g_hash_table_size(counts), 0);
}
