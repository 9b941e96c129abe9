#include "harness/verify/plan/walk.h"

#include "harness/verify/faults/approach.h"
#include "harness/verify/plan/recipes.h"

enum { SHAPES_MAX = 24, CHAIN_SIZE_MAX = 4, MEMORY_ROWS = 10000 };

struct planner {
    const struct exam *exam;
    GPtrArray *trials;
    GHashTable *titles;
    GPtrArray *parts; /* of distinct shapes */
    const struct part *typical;
};

static bool is_used(const struct part *part)
{
    return !part->left_out && !(part->traits & PART_ON_REQUEST);
}

struct trial *trial_of_whole_workload(const struct workload *workload)
{
    struct trial *trial = trial_new();
    for (guint i = 0; i < workload->parts->len; i++) {
        if (is_used(workload->parts->pdata[i]))
            g_ptr_array_add(trial->parts, workload->parts->pdata[i]);
    }
    return trial;
}

static const char *memory_obstacle(const struct exam *exam)
{
    const struct part *large = workload_find(exam->workload, "large-at-once", NULL);
    int64_t takes_us =
        exam->baseline->workload_us / (int64_t)exam->settings->large_rows * MEMORY_ROWS;
    if (!large || large->left_out || exam->settings->kill)
        return exam->settings->kill ? "not our child" : "no large part";
    return takes_us > exam->settings->budget_us || exam->settings->sink_delay_us ? "too slow"
                                                                                 : NULL;
}

bool walk_is_hurried(const struct settings *settings)
{
    return settings->budget_us < settings->patience_us / 3;
}

const char *walk_obstacle(const struct exam *exam, const struct fault_kind *kind)
{
    const struct settings *settings = exam->settings;
    bool is_named = words_include(settings->only, kind->name);
    if (settings->only[0] && !is_named)
        return "--only";
    if (words_include(settings->without, kind->name))
        return "--without";
    if ((kind->traits & FAULT_NEEDS_OWN_SERVER) && exam->source->is_given)
        return "not on a given server";
    if (kind->sink_needs & ~exam->baseline->sink_abilities)
        return "not with this sink";
    if ((kind->traits & FAULT_ON_REQUEST) && !settings->failover && !is_named)
        return "needs --failover";
    if ((kind->traits & (FAULT_IS_PROBE | FAULT_CONVICTS)) == FAULT_IS_PROBE &&
        walk_is_hurried(settings) && !is_named)
        return "too slow for this --budget";
    return g_str_equal(kind->name, "memory") && !is_named ? memory_obstacle(exam) : NULL;
}

static const struct profile *profile_of(const struct planner *planner, const struct part *part)
{
    return baseline_profile(planner->exam->baseline, part ? part->name : EXISTING_ROWS);
}

static unsigned changes_in(const struct planner *planner, const struct part *part)
{
    const GArray *expectations = profile_of(planner, part)->expectations;
    unsigned count = 0;
    for (guint i = 0; i < expectations->len; i++)
        count += g_array_index(expectations, struct token_norm, i).fate == FATE_COMMITTED;
    return part ? count : profile_of(planner, part)->messages[EVENT_COPY];
}

/* Of a user's many transactions, those with the same messages would teach the same. */
static void choose_parts(struct planner *planner)
{
    const struct workload *workload = planner->exam->workload;
    g_autoptr(GHashTable) shapes =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (guint i = 0; i < workload->parts->len; i++) {
        struct part *part = workload->parts->pdata[i];
        const struct profile *profile = is_used(part) ? profile_of(planner, part) : NULL;
        if (!profile || !profile->messages[EVENT_RAW])
            continue;
        bool is_new =
            g_hash_table_add(shapes, g_bytes_new(profile->messages, sizeof profile->messages));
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
    return !walk_obstacle(planner->exam, fault->kind) &&
           !(fault_sink_needs(fault) & ~planner->exam->baseline->sink_abilities) &&
           (!fault->is_patient || !walk_is_hurried(planner->exam->settings));
}

static void add_fault(const struct planner *planner, struct trial *trial, const struct fault *fault)
{
    const struct workload *workload = planner->exam->workload;
    const struct part *first = workload->parts->pdata[0];
    g_array_append_val(trial->faults, *fault);
    if (!first->left_out)
        trial_add_part(trial, workload, first);
    if (fault->part)
        trial_add_part(trial, workload, fault->part);
    /* A user's sentinel may need all that the workload has written. */
    if (!workload->is_builtin)
        trial_add_part(trial, workload, workload->parts->pdata[workload->parts->len - 1]);
}

static void add_trial(struct planner *planner, const struct recipe *recipe, struct fault fault)
{
    g_autoptr(Trial) trial = trial_new();
    if (!is_possible(planner, &fault))
        return;
    add_fault(planner, trial, &fault);
    if (recipe->then.kind) {
        const struct fault then = { fault_kind_find(recipe->then.kind, NULL), recipe->then.place,
                                    EVENT_RAW, recipe->then.nth, .part = fault.part };
        if (!is_possible(planner, &then))
            return;
        add_fault(planner, trial, &then);
    }
    if (g_hash_table_add(planner->titles, trial_title(trial)))
        g_ptr_array_add(planner->trials, g_steal_pointer(&trial));
}

static void add_picks(struct planner *planner, const struct recipe *recipe, struct fault fault,
                      unsigned count)
{
    for (fault.nth = 1; fault.nth <= count; fault.nth++) {
        unsigned pick = (fault.nth == 1 ? PICK_FIRST : 0) | (fault.nth == 2 ? PICK_SECOND : 0) |
                        (fault.nth == count ? PICK_LAST : 0) |
                        (fault.nth == MIN(2, count) ? PICK_MIDWAY : 0) |
                        (fault.nth <= PICKS_MAX ? PICK_EACH : 0);
        if (pick & recipe->picks)
            add_trial(planner, recipe, fault);
    }
}

static void add_at_messages(struct planner *planner, const struct recipe *recipe,
                            struct fault fault)
{
    const unsigned *counts = profile_of(planner, fault.part)->messages;
    event_types types = recipe->messages;
    /* Some plugins' messages cannot be told apart until they have passed, or at all. */
    if (fault.part && ((fault.place != PLACE_AFTER && !planner->exam->baseline->is_tagged) ||
                       !count_of_types(counts, EVENTS_DATA & ~EVENTS(RAW))))
        types = EVENTS(RAW);
    for (fault.message = EVENT_BEGIN; fault.message < EVENT_TYPE_COUNT; fault.message++) {
        if (types_include(types, fault.message))
            add_picks(planner, recipe, fault, counts[fault.message]);
    }
}

static void add_in_part(struct planner *planner, const struct recipe *recipe,
                        const struct part *part)
{
    const struct baseline *baseline = planner->exam->baseline;
    const struct fault fault = { fault_kind_find(recipe->kind, NULL), recipe->place, .part = part,
                                 .is_patient = recipe->traits & RECIPE_PATIENT };
    unsigned commits = count_of_types(profile_of(planner, part)->messages, EVENTS_SETTLING);
    if ((recipe->traits & RECIPE_FOR_SLOW_ACKS) && baseline->acks_promptly)
        return;
    bool is_at_sink = places_include(PLACES_AT_SINK, recipe->place);
    if (recipe->place == PLACE_START ||
        (is_at_sink && planner->exam->settings->sink->sees_only_bytes))
        add_picks(planner, recipe, fault, 1);
    else if (recipe->place == PLACE_ACK)
        add_picks(planner, recipe, fault, commits);
    else if (is_at_sink)
        add_picks(planner, recipe, fault, MIN(PICKS_MAX, changes_in(planner, part)));
    else
        add_at_messages(planner, recipe, fault);
}

static bool is_in_scope(const struct planner *planner, const struct recipe *recipe,
                        const struct part *part)
{
    bool counts = (part->traits & PART_COUNTS_EFFECTS) && planner->exam->settings->sink->compare;
    switch (recipe->scope) {
    case SCOPE_FIRST:
        return part == planner->parts->pdata[0];
    case SCOPE_TYPICAL:
        return part == planner->typical || counts;
    case SCOPE_ONCE:
        return part == planner->typical;
    case SCOPE_TRAITS:
        return part->traits & recipe->part_traits;
    default:
        return recipe->scope == SCOPE_ALL;
    }
}

static void add_recipe(struct planner *planner, const struct recipe *recipe)
{
    if (recipe->scope == SCOPE_COPY && planner->exam->settings->copies_rows)
        add_in_part(planner, recipe, NULL);
    if (recipe->scope == SCOPE_TYPICAL || recipe->scope == SCOPE_ONCE)
        add_in_part(planner, recipe, planner->typical);
    for (guint i = 0; i < planner->parts->len; i++) {
        if (is_in_scope(planner, recipe, planner->parts->pdata[i]))
            add_in_part(planner, recipe, planner->parts->pdata[i]);
    }
}

static void add_backlog(struct planner *planner)
{
    const struct settings *settings = planner->exam->settings;
    /* Without a slot, nothing can be written for a consumer before it starts. */
    bool is_wanted =
        settings->only[0] ? words_include(settings->only, BACKLOG_TRIAL) : !settings->own_slot;
    if (!is_wanted || words_include(settings->without, BACKLOG_TRIAL))
        return;
    struct trial *trial = trial_of_whole_workload(planner->exam->workload);
    for (guint i = trial->parts->len; i-- > 0;) {
        if (((struct part *)trial->parts->pdata[i])->traits & PART_LIVE)
            g_ptr_array_remove_index(trial->parts, i);
    }
    g_ptr_array_add(planner->trials, trial);
}

static void add_memory_probe(struct planner *planner)
{
    const struct workload *workload = planner->exam->workload;
    const struct fault fault = { fault_kind_find("memory", NULL), PLACE_START,
                                 .part = workload_find(workload, "large-at-once", NULL) };
    if (!fault.part || planner->exam->settings->kill || !is_possible(planner, &fault))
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
    const unsigned alone =
        FAULT_IS_PROBE | FAULT_REFUSES | FAULT_NEEDS_OWN_SERVER | FAULT_ON_REQUEST;
    const struct fault *fault = trial->faults->len == 1 ? trial_fault(trial, 0) : NULL;
    return fault && fault->part && !fault->is_patient && !(fault->kind->traits & alone) &&
           !(fault->part->traits & PART_ON_REQUEST);
}

static int compare_by_part(const void *a, const void *b, void *parts)
{
    guint first = 0;
    guint second = 0;
    g_ptr_array_find(parts, ((const struct fault *)a)->part, &first);
    g_ptr_array_find(parts, ((const struct fault *)b)->part, &second);
    return (int)first - (int)second;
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
        g_array_sort_with_data(head->faults, compare_by_part, head->parts);
    }
}

GPtrArray *walk_plan(const struct exam *exam)
{
    g_autoptr(GHashTable) titles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)exam->settings->seed);
    struct planner planner = { exam, g_ptr_array_new_with_free_func((GDestroyNotify)trial_free),
                               titles, .parts = parts };
    choose_parts(&planner);
    add_backlog(&planner);
    for (size_t tier = 0; tier < TIER_COUNT && planner.typical; tier++) {
        guint first = planner.trials->len;
        for (const struct recipe *recipe = recipe_tiers[tier]; recipe->kind; recipe++)
            add_recipe(&planner, recipe);
        if (tier == MEMORY_TIER)
            add_memory_probe(&planner);
        if (exam->settings->seed)
            shuffle_from(planner.trials, first, random);
    }
    if (baseline_starts_slowly(exam->baseline))
        chain(&planner);
    return planner.trials;
}
