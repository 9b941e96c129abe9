#include "harness/verify/report/coverage.h"

#include "base/text.h"

struct kind_totals {
    unsigned injected;
    bool has_finding;
    int64_t duration_us;
    struct result drawn; /* only the history of its first trial, if there is a diagram to draw */
};

struct coverage {
    unsigned missed; /* faults whose place never came */
    unsigned loud_stops;
    GHashTable *parts; /* that a trial with a verdict had */
    bool has_discarded;
    bool has_exited;
    struct kind_totals kinds[]; /* in the order of fault_kinds */
};

struct coverage *coverage_new(void)
{
    g_autoptr(GPtrArray) names = fault_kind_names();
    struct coverage *coverage =
        g_malloc0(sizeof(struct coverage) + names->len * sizeof(struct kind_totals));
    coverage->parts = g_hash_table_new(NULL, NULL);
    return coverage;
}

void coverage_free(struct coverage *coverage)
{
    for (size_t i = 0; fault_kinds[i].name; i++)
        g_free(coverage->kinds[i].drawn.history);
    g_hash_table_unref(coverage->parts);
    g_free(coverage);
}

void coverage_count(struct coverage *coverage, const struct trial *trial,
                    const struct result *result)
{
    coverage->has_discarded |= result->totals.has_discarded;
    coverage->has_exited |= result->totals.has_exited;
    coverage->loud_stops += result->totals.stopped_loudly;
    for (guint i = 0; i < trial->parts->len && !result->error; i++)
        g_hash_table_add(coverage->parts, trial->parts->pdata[i]);
    for (guint i = 0; i < trial->faults->len; i++) {
        struct kind_totals *kind = &coverage->kinds[trial_fault(trial, i)->kind - fault_kinds];
        kind->has_finding |= result->totals.finding != NO_PROBLEM;
        /* What a chain did not reach gets a trial of its own. */
        coverage->missed += !result_injected(result, i) &&
                            (!trial->is_chain || ((result->totals.reached >> i) & 1));
        if (!result_injected(result, i))
            continue;
        kind->injected++;
        kind->duration_us += result->totals.duration_us / trial->faults->len;
        if (!kind->drawn.history)
            kind->drawn.history = g_strdup(result->history);
    }
}

/* Takes names and reasons in turn, and notes "a, b (one reason); c (another)". Returns the number
 * of names. */
static unsigned note_by_reason(struct verification *verification, const char *title,
                               GPtrArray *pairs)
{
    unsigned names = pairs->len / 2;
    g_autoptr(GString) text = g_string_new(NULL);
    while (pairs->len) {
        const char *reason = pairs->pdata[1];
        const char *separator = text->len ? "; " : "";
        for (guint i = 0; i < pairs->len;) {
            if (!g_str_equal(pairs->pdata[i + 1], reason)) {
                i += 2;
                continue;
            }
            g_string_append_printf(text, "%s%s", separator, (char *)pairs->pdata[i]);
            separator = ", ";
            g_ptr_array_remove_range(pairs, i, 2);
        }
        g_string_append_printf(text, " (%s)", reason);
    }
    if (text->len)
        verification_detail(verification, "%s not tried: %s.", title, text->str);
    return names;
}

static void add_pair(GPtrArray *pairs, const char *name, const char *reason)
{
    g_ptr_array_add(pairs, (char *)name);
    g_ptr_array_add(pairs, (char *)reason);
}

/* Returns how many kinds were not tried. */
static unsigned report_faults(const struct coverage *coverage, const struct plan_input *input,
                              bool has_ended_early, struct verification *verification)
{
    g_autoptr(GPtrArray) untried = g_ptr_array_new();
    g_autoptr(GString) tried = g_string_new(NULL);
    for (const struct fault_kind *kind = fault_kinds; kind->name; kind++) {
        const struct kind_totals *totals = &coverage->kinds[kind - fault_kinds];
        const char *reason = totals->injected ? NULL : plan_obstacle(input, kind);
        if (!totals->injected && !reason)
            reason = has_ended_early                    ? "the run ended first"
                     : input->settings->shard.count > 1 ? "not in this shard"
                                                        : "no place for it";
        /* Every sink lacks most refusals, which are those of another. */
        if (reason && kind->refusal.code &&
            (kind->sink_needs & ~input->baseline->measures.sink_abilities))
            continue;
        if (reason)
            add_pair(untried, kind->name, reason);
        else
            g_string_append_printf(tried, "%s%s %u", tried->len ? ", " : "", kind->name,
                                   totals->injected);
        struct outcome *outcome =
            totals->has_finding
                ? NULL
                : verification_add_outcome(verification, kind->name, totals->duration_us,
                                           reason ? NULL : &totals->drawn);
        if (outcome && reason)
            outcome_skip(outcome, reason);
    }
    if (tried->len)
        verification_detail(verification, "Tried: %s.", tried->str);
    return note_by_reason(verification, "Faults", untried);
}

/* Returns how many were not tried. */
static unsigned report_parts(const struct coverage *coverage, const struct trial_context *context,
                             struct verification *verification)
{
    g_autoptr(GPtrArray) untried = g_ptr_array_new();
    const struct plan_input input = context_plan_input(context);
    const GPtrArray *parts = context->workload->parts;
    for (guint i = 0; i < parts->len; i++) {
        const struct part *part = parts->pdata[i];
        unsigned unseen =
            part->traits & (PART_SHARES_LSN | PART_ADJACENT) & ~context->baseline->seen_traits;
        const char *obstacle = plan_part_obstacle(&input, part);
        if ((part->advice || (part->traits & PART_PAST_BATCH)) &&
            !g_hash_table_contains(coverage->parts, part))
            add_pair(untried, part->name,
                     obstacle ? obstacle : "the run ended first, or the consumer would not start");
        else if (part->left_out && !(part->traits & PART_ON_REQUEST))
            add_pair(untried, part->name, part->left_out);
        else if (unseen)
            add_pair(untried, part->name,
                     context->baseline->measures.is_tagged
                         ? "run, but its LSNs did not come about"
                         : "run, but this plugin does not show whether its LSNs came about");
    }
    return note_by_reason(verification, "Parts", untried);
}

static void report_plan(const struct coverage *coverage, struct plan_totals plan,
                        const struct trial_context *context, struct verification *verification)
{
    const struct baseline *baseline = context->baseline;
    const struct plan_input input = context_plan_input(context);
    if (context->settings->shard.count > 1)
        verification_note(verification, "This was shard %s of the plan.",
                          context->settings->shard_text);
    if (baseline->is_batch && !context->settings->batch)
        verification_note(verification,
                          "The consumer exits with 0 by itself, so it was run as a batch job.");
    if (!baseline->is_batch && coverage->has_exited)
        verification_note(
            verification,
            "The consumer exited with 0 in some trials. If it is a batch job, give --batch.");
    if (plan.left)
        verification_detail(
            verification, "%u of the %u trials planned for this budget were not run%s.", plan.left,
            plan.planned, plan.budget_ended ? "; a longer --budget would run them" : "");
    if (context->settings->explore_us)
        verification_note(verification,
                          "Explored %u random trial%s, of which %u showed something new.",
                          plan.explored, plural(plan.explored), plan.novel);
    if (plan_is_hurried(&input))
        verification_detail(
            verification,
            "No trial waited for a slow timer; that takes a --budget of a third of --patience.");
    if (coverage->missed)
        verification_detail(verification,
                            "%u fault%s did not come at the planned place, and did not count.",
                            coverage->missed, plural(coverage->missed));
    if (plan.was_serialised)
        verification_note(
            verification,
            "The consumer failed to start beside a copy of itself, so trials ran one at "
            "a time. Give -j 1, or key its ports and files by {trial}.");
    if (coverage->loud_stops)
        verification_note(
            verification,
            "After a failover or a new slot, the consumer stopped loudly %u time%s, which passes.",
            coverage->loud_stops, plural(coverage->loud_stops));
    if (!context->workload->is_builtin && baseline->unsent_tokens)
        verification_note(
            verification,
            "%u token%s of the workload never came in the stream (rolled back, not published, "
            "or in a column that is not sent), and went unchecked.",
            baseline->unsent_tokens, plural(baseline->unsent_tokens));
}

static void report_limits(const struct coverage *coverage, const struct trial_context *context,
                          struct verification *verification)
{
    const struct settings *settings = context->settings;
    const struct sink_kind *sink = context->sink;
    bool rests_on_key = coverage->has_discarded && settings->promise != AT_LEAST_ONCE;
    g_autofree char *assumption = rests_on_key ? sink->describe_assumption(settings) : NULL;
    if (!(context->baseline->measures.sink_abilities & CAN_HOLD))
        verification_note(verification, "walfault cannot hold up deliveries to this sink, so it "
                                        "may miss an ACK that comes too early.");
    if (settings->promise == AT_MOST_ONCE)
        verification_note(verification,
                          "Changes lost after a fault were not counted, as at-most-once allows.");
    if (assumption)
        verification_note(verification, "%s", assumption);
    if (!sink->compare && context->baseline->greatest_unit > 1)
        verification_detail(
            verification,
            "Without faults a token reached the sink up to %u times; that counted as one delivery.",
            context->baseline->greatest_unit);
    if (!sink->compare)
        verification_note(verification, "Not checked: most column values. In this sink, walfault "
                                        "looks for one marker in each change.");
}

void coverage_report(const struct coverage *coverage, struct plan_totals plan,
                     const struct trial_context *context, struct verification *verification)
{
    struct plan_input input = context_plan_input(context);
    if (verification->names_postgres)
        verification_detail(verification, "On PostgreSQL %s:", verification->postgres);
    unsigned kinds = 0;
    for (size_t i = 0; fault_kinds[i].name; i++)
        kinds += coverage->kinds[i].injected > 0;
    unsigned kinds_left_out = report_faults(coverage, &input, plan.left, verification);
    unsigned parts_left_out = report_parts(coverage, context, verification);
    verification_count_tried(verification, kinds, kinds_left_out, parts_left_out);
    report_plan(coverage, plan, context, verification);
    if (!verification->findings->len)
        report_limits(coverage, context, verification);
    g_autoptr(GPtrArray) budgeted = plan_trials(input);
    input.budget_us = NEVER;
    g_autoptr(GPtrArray) whole = plan_trials(input);
    unsigned too_slow = whole->len - MIN(whole->len, budgeted->len);
    verification_count_plan(verification, plan.planned + too_slow, plan.left + too_slow,
                            !plan.left);
}
