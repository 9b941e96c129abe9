#include "harness/verify/plan/plan.h"

#include "harness/verify/plan/rules.h"

enum { SHAPES_MAX = 24, CHAIN_SIZE_MAX = 4, MEMORY_ROWS = 10000 };

struct planner {
    struct plan_input input;
    GPtrArray *trials;
    GHashTable *titles;
    GPtrArray *parts; /* of distinct shapes */
    const struct part *typical;
};

static bool is_too_slow_for(const struct plan_input *input, int64_t rows)
{
    int64_t row_us = input->baseline->measures.workload_us / (int64_t)input->settings->large_rows;
    return row_us * rows > input->settings->budget_us || input->settings->sink_delay_us;
}

static const char *memory_obstacle(const struct plan_input *input)
{
    const struct part *large = workload_find(input->workload, "large-at-once", NULL);
    if (!large || large->left_out || input->settings->kill)
        return input->settings->kill ? "not our child" : "no large part";
    return is_too_slow_for(input, MEMORY_ROWS) ? "too slow" : NULL;
}

const char *plan_part_obstacle(const struct plan_input *input, const struct part *part)
{
    const char *const *only = input->settings->only;
    if (part->left_out || words_include(only, part->name))
        return part->left_out;
    if (only[0])
        return "--only";
    return (part->traits & PART_PAST_BATCH) && is_too_slow_for(input, 2 * PAST_BATCH_ROWS)
               ? "too slow for this --budget"
               : NULL;
}

/* A survey is wanted if a fault that it leads to is. */
static bool is_asked_for(const char *const *only, const struct fault_kind *kind)
{
    static const char *const after_file_survey[] = { "file-kill", "file-full", "file-sync-error",
                                                     "power-loss" };
    bool is_asked = words_include(only, kind->name);
    for (size_t i = 0;
         g_str_equal(kind->name, "file-survey") && i < G_N_ELEMENTS(after_file_survey); i++)
        is_asked |= words_include(only, after_file_survey[i]);
    return is_asked;
}

/* To aim at a recovery takes kills. */
static bool is_implied(const char *const *only, const struct fault_kind *kind)
{
    return (g_str_equal(kind->name, "kill") || g_str_equal(kind->name, "file-kill")) &&
           words_include(only, "recovery-survey");
}

const char *plan_obstacle(const struct plan_input *input, const struct fault_kind *kind)
{
    const struct settings *settings = input->settings;
    bool is_named = is_asked_for(settings->only, kind);
    if (settings->only[0] && !is_named && !is_implied(settings->only, kind))
        return "--only";
    if (words_include(settings->without, kind->name))
        return "--without";
    if ((kind->traits & FAULT_NEEDS_OWN_SERVER) && input->is_given_server)
        return "not on a given server";
    if ((kind->traits & (FAULT_NEEDS_STREAM | FAULT_NEEDS_DAEMON)) && input->baseline->is_batch)
        return "not for a batch job";
    if ((kind->traits & FAULT_NEEDS_STREAM) && input->baseline->only_polls)
        return "not for a poller";
    if ((kind->traits & FAULT_NEEDS_BATCH) && !input->baseline->is_batch)
        return "only for a batch job";
    if ((kind->traits & FAULT_WATCHES_FILES) && input->baseline->measures.file_obstacle)
        return input->baseline->measures.file_obstacle;
    if ((kind->traits & FAULT_NEEDS_INSERT) && !input->workload->sentinel_lasts)
        return "no insert in the workload can be repeated";
    if (kind->sink_needs & ~input->baseline->measures.sink_abilities)
        return "not with this sink";
    if ((kind->traits & FAULT_LEAVES_GAP) && !settings->failover && !is_named)
        return "needs --failover";
    if ((kind->traits & (FAULT_IS_PROBE | FAULT_GIVES_FINDING)) == FAULT_IS_PROBE &&
        input->is_hurried && !is_named)
        return "too slow for this --budget";
    return g_str_equal(kind->name, "memory") && !is_named ? memory_obstacle(input) : NULL;
}

static const unsigned *messages_of(const struct planner *planner, const struct part *part)
{
    static const unsigned none[EVENT_TYPE_COUNT];
    const unsigned *counts = g_hash_table_lookup(planner->input.baseline->measures.messages,
                                                 part ? part->name : EXISTING_ROWS);
    return counts ? counts : none;
}

static unsigned changes_in(const struct planner *planner, const struct part *part)
{
    const GArray *all =
        part ? g_hash_table_lookup(planner->input.baseline->expectations, part->name) : NULL;
    unsigned count = part ? 0 : messages_of(planner, part)[EVENT_COPY];
    for (guint i = 0; all && i < all->len; i++)
        count += !!(g_array_index(all, struct expectation, i).flags & FLAG_COMMITTED);
    return count;
}

/* Of a user's many transactions, those with the same messages would teach the same. */
static void choose_parts(struct planner *planner)
{
    const struct workload *workload = planner->input.workload;
    g_autoptr(GHashTable) shapes =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (guint i = 0; i < workload->parts->len; i++) {
        struct part *part = workload->parts->pdata[i];
        const unsigned *messages = messages_of(planner, part);
        if (!part_is_used(part) || !messages[EVENT_RAW])
            continue;
        bool is_new =
            g_hash_table_add(shapes, g_bytes_new(messages, EVENT_TYPE_COUNT * sizeof *messages));
        if (workload->is_builtin || (is_new && planner->parts->len < SHAPES_MAX))
            g_ptr_array_add(planner->parts, part);
        const struct part *best = planner->typical;
        if (!best || (part->traits & PART_TYPICAL) ||
            (!(best->traits & PART_TYPICAL) && changes_in(planner, best) < 3 &&
             changes_in(planner, part) > changes_in(planner, best)))
            planner->typical = part;
    }
}

static bool is_possible(const struct planner *planner, const struct fault *fault)
{
    return !plan_obstacle(&planner->input, fault->kind) &&
           !(fault_sink_needs(fault) & ~planner->input.baseline->measures.sink_abilities) &&
           (!fault->is_patient || !planner->input.is_hurried);
}

void plan_add_parts_for(struct trial *trial, const struct workload *workload,
                        const struct fault *fault)
{
    const struct part *first = workload->parts->pdata[0];
    if (!first->left_out)
        trial_add_part(trial, workload, first);
    if (fault->part)
        trial_add_part(trial, workload, fault->part);
    /* A user's sentinel may need all that the workload has written. */
    if (!workload->is_builtin)
        trial_add_part(trial, workload, workload->parts->pdata[workload->parts->len - 1]);
}

static void add_fault(const struct planner *planner, struct trial *trial, const struct fault *fault)
{
    g_array_append_val(trial->faults, *fault);
    plan_add_parts_for(trial, planner->input.workload, fault);
}

static void add_trial(struct planner *planner, const struct plan_rule *rule, struct fault fault)
{
    g_autoptr(Trial) trial = trial_new();
    /* To name a part is to ask for its faults. */
    bool is_named = fault.part && (fault.part->traits & PART_PAST_BATCH) &&
                    words_include(planner->input.settings->only, fault.part->name);
    if (is_named ? fault_sink_needs(&fault) & ~planner->input.baseline->measures.sink_abilities
                 : !is_possible(planner, &fault))
        return;
    const char *const *only = planner->input.settings->only;
    if (!is_named && !rule->then.kind && only[0] && !is_asked_for(only, fault.kind))
        return;
    add_fault(planner, trial, &fault);
    if (rule->then.kind) {
        const struct fault_kind *kind = fault_kind_find(rule->then.kind, NULL);
        const struct fault then = { kind, rule->then.place, EVENT_RAW, rule->then.nth,
                                    .part = kind->traits & FAULT_IS_SURVEY ? &recovery_part
                                                                           : fault.part };
        if (!is_possible(planner, &then))
            return;
        add_fault(planner, trial, &then);
    }
    if (g_hash_table_add(planner->titles, trial_title(trial)))
        g_ptr_array_add(planner->trials, g_steal_pointer(&trial));
}

static void add_picks(struct planner *planner, const struct plan_rule *rule, struct fault fault,
                      unsigned count)
{
    for (fault.nth = 1; fault.nth <= count; fault.nth++) {
        unsigned pick = (fault.nth == 1 ? PICK_FIRST : 0) | (fault.nth == 2 ? PICK_SECOND : 0) |
                        (fault.nth == count ? PICK_LAST : 0) |
                        (fault.nth == MIN(2, count) ? PICK_MIDWAY : 0) |
                        (fault.nth <= PICKS_MAX ? PICK_EACH : 0);
        if (pick & rule->picks)
            add_trial(planner, rule, fault);
    }
}

static void add_at_messages(struct planner *planner, const struct plan_rule *rule,
                            struct fault fault)
{
    const unsigned *counts = messages_of(planner, fault.part);
    event_types types = rule->messages;
    /* Some plugins' messages cannot be told apart until they have passed, or at all. */
    if (fault.part && types != EVENTS(QUERY) &&
        ((fault.place != PLACE_AFTER && !planner->input.baseline->measures.is_tagged) ||
         !count_of_types(counts, EVENTS_DATA & ~EVENTS(RAW))))
        types = EVENTS(RAW);
    for (fault.message = EVENT_BEGIN; fault.message < EVENT_TYPE_COUNT; fault.message++) {
        if (types_include(types, fault.message))
            add_picks(planner, rule, fault, counts[fault.message]);
    }
}

static void add_in_part(struct planner *planner, const struct plan_rule *rule,
                        const struct part *part)
{
    const struct baseline *baseline = planner->input.baseline;
    const struct fault fault = { fault_kind_find(rule->kind, NULL), rule->place, .part = part,
                                 .is_patient = rule->traits & RULE_PATIENT };
    unsigned commits = count_of_types(messages_of(planner, part), EVENTS_SETTLING);
    if ((rule->traits & RULE_FOR_SLOW_ACKS) && baseline->measures.acks_promptly)
        return;
    bool is_at_sink = places_include(PLACES_AT_SINK, rule->place);
    if (rule->place == PLACE_START ||
        (is_at_sink && !(baseline->measures.sink_abilities & CAN_COUNT)))
        add_picks(planner, rule, fault, 1);
    else if (rule->place == PLACE_ACK)
        add_picks(planner, rule, fault, commits);
    else if (is_at_sink && part && (part->traits & PART_PAST_BATCH))
        add_picks(planner, rule, fault, PICKS_MAX);
    else if (is_at_sink)
        add_picks(planner, rule, fault, MIN(PICKS_MAX, changes_in(planner, part)));
    else
        add_at_messages(planner, rule, fault);
}

static bool is_in_scope(const struct planner *planner, const struct plan_rule *rule,
                        const struct part *part)
{
    bool counts = (part->traits & PART_COUNTS_EFFECTS) && planner->input.baseline->compares_rows;
    switch (rule->scope) {
    case SCOPE_FIRST:
        return part == planner->parts->pdata[0];
    case SCOPE_TYPICAL:
        return part == planner->typical || counts;
    case SCOPE_ONCE:
        return part == planner->typical;
    case SCOPE_TRAITS:
        return part->traits & rule->part_traits;
    default:
        return rule->scope == SCOPE_ALL;
    }
}

static void add_rule(struct planner *planner, const struct plan_rule *rule)
{
    if (rule->scope == SCOPE_COPY && planner->input.settings->copies_rows)
        add_in_part(planner, rule, NULL);
    const struct part *large = workload_find(planner->input.workload, "large-batch", NULL);
    if (rule->scope == SCOPE_PAST_BATCH && large && !plan_part_obstacle(&planner->input, large))
        add_in_part(planner, rule, large);
    if (rule->scope == SCOPE_TYPICAL || rule->scope == SCOPE_ONCE)
        add_in_part(planner, rule, planner->typical);
    for (guint i = 0; i < planner->parts->len; i++) {
        if (is_in_scope(planner, rule, planner->parts->pdata[i]))
            add_in_part(planner, rule, planner->parts->pdata[i]);
    }
}

static void add_backlog(struct planner *planner)
{
    const struct settings *settings = planner->input.settings;
    /* Without a slot, nothing can be written for a consumer before it starts. */
    bool is_wanted = settings->only[0] ? words_include(settings->only, BACKLOG_TRIAL)
                                       : !settings->own_slot && !planner->input.baseline->is_batch;
    if (!is_wanted || words_include(settings->without, BACKLOG_TRIAL))
        return;
    struct trial *trial = trial_of_whole_workload(planner->input.workload);
    for (guint i = trial->parts->len; i-- > 0;) {
        if (trial_part(trial, i)->traits & PART_LIVE)
            g_ptr_array_remove_index(trial->parts, i);
    }
    g_ptr_array_add(planner->trials, trial);
}

static void add_advised_parts(struct planner *planner)
{
    const struct workload *workload = planner->input.workload;
    for (guint i = 0; i < workload->parts->len; i++) {
        const struct part *part = workload->parts->pdata[i];
        if (!part->advice || plan_part_obstacle(&planner->input, part))
            continue;
        struct trial *trial = trial_new();
        plan_add_parts_for(trial, workload, &(struct fault){ .part = part });
        g_ptr_array_add(planner->trials, trial);
    }
}

static void add_memory_probe(struct planner *planner)
{
    const struct workload *workload = planner->input.workload;
    const struct fault fault = { fault_kind_find("memory", NULL), PLACE_START,
                                 .part = workload_find(workload, "large-at-once", NULL) };
    if (!fault.part || planner->input.settings->kill || !is_possible(planner, &fault))
        return;
    struct trial *trial = trial_new();
    add_fault(planner, trial, &fault);
    trial_add_part(trial, workload, workload_find(workload, "large-in-pieces", NULL));
    g_ptr_array_add(planner->trials, trial);
}

static void shuffle_from(GPtrArray *trials, guint first, GRand *random)
{
    for (guint i = trials->len; i > first + 1; i--) {
        guint other = (guint)g_rand_int_range(random, (gint32)first, (gint32)i);
        void *moved = trials->pdata[other];
        trials->pdata[other] = trials->pdata[i - 1];
        trials->pdata[i - 1] = moved;
    }
}

static bool can_be_chained(const struct trial *trial)
{
    return trial->faults->len == 1 && fault_can_be_combined(trial_fault(trial, 0)) &&
           !(trial_fault_traits(trial) & FAULT_REFUSES);
}

static int compare_by_part(const void *a, const void *b, void *trial)
{
    return (int)trial_part_index(trial, ((const struct fault *)a)->part) -
           (int)trial_part_index(trial, ((const struct fault *)b)->part);
}

/* Each start of a slow starter then ends one fault and leads to the next. Cuts cost it a back-off
 * on top, so they are chained only with one another. */
static void chain(const struct planner *planner)
{
    GPtrArray *trials = planner->trials;
    for (guint i = 0; i < trials->len; i++) {
        struct trial *head = trials->pdata[i];
        unsigned cuts = trial_fault_traits(head) & FAULT_DISCONNECTS;
        if (!can_be_chained(head))
            continue;
        for (guint j = i + 1; j < trials->len && head->faults->len < CHAIN_SIZE_MAX; j++) {
            const struct trial *link = trials->pdata[j];
            if (can_be_chained(link) && !trial_has_fault_in(head, trial_fault(link, 0)->part) &&
                (trial_fault_traits(link) & FAULT_DISCONNECTS) == cuts) {
                add_fault(planner, head, trial_fault(link, 0));
                g_ptr_array_remove_index(trials, j--);
            }
        }
        g_array_sort_with_data(head->faults, compare_by_part, head);
    }
}

/* Watching for late repeats takes a second, so only the first tier does, and each kind's first
 * trial. */
static void mark_brief(const struct planner *planner, guint first_tier_size)
{
    g_autoptr(GHashTable) kinds = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < planner->trials->len; i++) {
        struct trial *trial = planner->trials->pdata[i];
        trial->is_brief = trial->faults->len &&
                          !g_hash_table_add(kinds, (void *)trial_fault(trial, 0)->kind) &&
                          i >= first_tier_size;
    }
}

GPtrArray *plan_trials(struct plan_input input)
{
    g_autoptr(GHashTable) titles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)input.settings->seed);
    struct planner planner = { input, g_ptr_array_new_with_free_func((GDestroyNotify)trial_free),
                               titles, .parts = parts };
    choose_parts(&planner);
    add_backlog(&planner);
    guint first_tier_size = 0;
    for (size_t tier = 0; tier < TIER_COUNT && planner.typical; tier++) {
        guint first = planner.trials->len;
        for (const struct plan_rule *rule = rule_tiers[tier]; rule->kind; rule++)
            add_rule(&planner, rule);
        first_tier_size = tier ? first_tier_size : planner.trials->len;
        if (tier == ADVISED_PARTS_TIER)
            add_advised_parts(&planner);
        if (tier == MEMORY_TIER)
            add_memory_probe(&planner);
        if (input.settings->seed)
            shuffle_from(planner.trials, first, random);
    }
    mark_brief(&planner, first_tier_size);
    if (baseline_starts_slowly(input.baseline))
        chain(&planner);
    return planner.trials;
}
