#include "harness/verify/plan/plan.h"

#include "harness/verify/plan/chains.h"
#include "harness/verify/plan/rules.h"

enum { SHAPES_MAX = 24 };

struct planner {
    struct plan_input input;
    GPtrArray *trials;
    GHashTable *titles;
    GPtrArray *parts; /* of distinct shapes */
    const struct part *typical;
};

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

/* Of a user's transactions that have the same messages, only one gets faults. */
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
           baseline_sink_can(planner->input.baseline, fault_sink_needs(fault)) &&
           (!fault->is_patient || !plan_is_hurried(&planner->input));
}

static void add_fault(const struct planner *planner, struct trial *trial, const struct fault *fault)
{
    g_array_append_val(trial->faults, *fault);
    trial_add_parts_for(trial, planner->input.workload, fault);
}

static void add_trial(struct planner *planner, const struct plan_rule *rule, struct fault fault)
{
    g_autoptr(Trial) trial = trial_new();
    /* To name a part is to ask for its faults. */
    bool is_named = fault.part && (fault.part->traits & PART_PAST_BATCH) &&
                    words_include(planner->input.settings->only, fault.part->name);
    if (is_named ? !baseline_sink_can(planner->input.baseline, fault_sink_needs(&fault))
                 : !is_possible(planner, &fault))
        return;
    const char *const *only = planner->input.settings->only;
    if (!is_named && !rule->then.kind && only[0] && !plan_is_asked_for(only, fault.kind))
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
                                 .is_patient = rule->is_patient };
    unsigned commits = count_of_types(messages_of(planner, part), EVENTS_SETTLING);
    bool is_at_sink = places_include(PLACES_AT_SINK, rule->place);
    if (rule->place == PLACE_START || (is_at_sink && !baseline_sink_can(baseline, CAN_COUNT)))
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
        trial_add_parts_for(trial, workload, &(struct fault){ .part = part });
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

/* A trial's shard follows from its title alone, so machines need not agree on anything else. */
static void keep_shard(const struct planner *planner)
{
    const struct shard shard = planner->input.settings->shard;
    for (guint i = planner->trials->len; i-- > 0;) {
        g_autofree char *title = trial_title(planner->trials->pdata[i]);
        g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, title, -1);
        if (g_ascii_strtoull(digest + 24, NULL, 16) % shard.count != shard.number - 1)
            g_ptr_array_remove_index(planner->trials, i);
    }
}

GPtrArray *plan_trials(struct plan_input input)
{
    g_autoptr(GHashTable) titles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)input.settings->seed);
    struct planner planner = { input, trial_array_new(), titles, .parts = parts };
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
    keep_shard(&planner);
    chain_trials(&input, planner.trials);
    return planner.trials;
}
