#include "harness/verify/report/coverage.h"

#include "base/text.h"
#include "harness/verify/plan/walk.h"
#include "harness/verify/sinks/sink.h"
#include "harness/verify/verdict/story.h"

#define INDENT "    "

/* Names under the reasons that they share: "a, b (one reason); c (another)". */
struct groups {
    GPtrArray *reasons;
    GPtrArray *names;
};

static void groups_add(struct groups *groups, const char *name, const char *reason)
{
    guint index = groups->reasons->len;
    if (!g_ptr_array_find_with_equal_func(groups->reasons, reason, g_str_equal, &index)) {
        g_ptr_array_add(groups->reasons, (char *)reason);
        g_ptr_array_add(groups->names, g_strdup(name));
        return;
    }
    g_autofree char *earlier = groups->names->pdata[index];
    groups->names->pdata[index] = g_strconcat(earlier, ", ", name, NULL);
}

static void groups_flush(struct groups *groups, const char *title, GString *out)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < groups->reasons->len; i++)
        g_string_append_printf(text, "%s%s (%s)", i ? "; " : "", (char *)groups->names->pdata[i],
                               (char *)groups->reasons->pdata[i]);
    if (text->len)
        append_wrapped(out, title, INDENT, g_string_append_c(text, '.')->str);
    g_ptr_array_set_size(groups->reasons, 0);
    g_ptr_array_set_size(groups->names, 0);
}

static void add_outcome(struct verification *verification, const struct exam *exam,
                        const struct fault_kind *kind, struct record *record, const char *reason)
{
    if (record->has_finding)
        return;
    struct outcome *outcome = verification_add_outcome(verification, kind->name, exam->source);
    outcome->duration_us = record->duration_us;
    outcome->timeline = g_steal_pointer(&record->timeline);
    if (reason)
        outcome_skip(outcome, reason);
}

static void report_faults(struct verification *verification, const struct exam *exam,
                          const struct exploration *exploration, struct groups *untried)
{
    g_autoptr(GString) tried = g_string_new(NULL);
    for (const struct fault_kind *kind = fault_kinds; kind->name; kind++) {
        struct record *record = exploration_record(exploration, kind);
        const char *reason = record->struck ? NULL : walk_obstacle(exam, kind);
        if (!record->struck && !reason)
            reason = exploration->left ? "the run ended first" : "no place for it";
        if (reason)
            groups_add(untried, kind->name, reason);
        else
            g_string_append_printf(tried, "%s%s %u", tried->len ? ", " : "", kind->name,
                                   record->struck);
        add_outcome(verification, exam, kind, record, reason);
    }
    if (tried->len)
        append_wrapped(verification->coverage, "Tried: ", INDENT,
                       g_string_append_c(tried, '.')->str);
    groups_flush(untried, "Faults not tried: ", verification->coverage);
}

static void report_parts(GString *out, const struct exam *exam, struct groups *untried)
{
    const GPtrArray *parts = exam->workload->parts;
    for (guint i = 0; i < parts->len; i++) {
        const struct part *part = parts->pdata[i];
        unsigned unseen =
            part->traits & (PART_SHARES_LSN | PART_ADJACENT) & ~exam->baseline->seen_traits;
        if (part->left_out && !(part->traits & PART_ON_REQUEST))
            groups_add(untried, part->name, part->left_out);
        else if (unseen)
            groups_add(untried, part->name,
                       exam->baseline->is_tagged
                           ? "run, but its LSNs did not come about"
                           : "run, but this plugin does not show whether its LSNs came about");
    }
    groups_flush(untried, "Parts not tried: ", out);
}

static void G_GNUC_PRINTF(2, 3) add_note(GString *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    append_wrapped(out, "", INDENT, text);
}

static void report_walk(GString *out, const struct exam *exam,
                        const struct exploration *exploration)
{
    const struct baseline *baseline = exam->baseline;
    if (exploration->left)
        add_note(out, "%u of %u planned trials were not run%s.", exploration->left,
                 exploration->planned,
                 exploration->budget_ended ? "; a longer --budget would run them" : "");
    if (walk_is_hurried(exam->settings))
        add_note(
            out,
            "No trial waited for a slow timer; that takes a --budget of a third of --patience.");
    if (exploration->missed)
        add_note(out, "%u fault%s did not come to strike.", exploration->missed,
                 plural(exploration->missed));
    if (exploration->was_serialised)
        add_note(out, "The consumer failed to start beside a copy of itself, so trials ran one at "
                      "a time. Give -j 1, or key its ports and files by {trial}.");
    if (exploration->loud_stops)
        add_note(out, "After a failover or a new slot it stopped loudly %u time%s, which passes.",
                 exploration->loud_stops, plural(exploration->loud_stops));
    if (!(baseline->sink_abilities & CAN_HOLD))
        add_note(out,
                 "This sink could not be held, so an ACK sent just before a write may go unseen.");
    if (!exam->workload->is_builtin && baseline->unsent_tokens)
        add_note(out,
                 "%u token%s of the workload never came in the stream (rolled back, not published, "
                 "or in a column that is not sent), and went unchecked.",
                 baseline->unsent_tokens, plural(baseline->unsent_tokens));
}

static void report_limits(GString *out, const struct exam *exam, unsigned duplicates)
{
    const struct settings *settings = exam->settings;
    g_autofree char *assumption =
        settings->sink->describe_assumption ? settings->sink->describe_assumption(settings) : NULL;
    if (settings->promise == AT_LEAST_ONCE)
        add_note(out,
                 "%u duplicate%s seen, which at-least-once allows. Idempotency is checked only by "
                 "--expect exactly-once.",
                 duplicates, duplicates == 1 ? " was" : "s were");
    if (settings->promise == AT_MOST_ONCE)
        add_note(out, "Changes lost after a fault were not counted, as at-most-once allows.");
    if (assumption)
        add_note(out, "%s", assumption);
    if (!settings->sink->compare && exam->baseline->greatest_unit > 1)
        add_note(
            out,
            "Without faults a token reached the sink up to %u times; that counted as one delivery.",
            exam->baseline->greatest_unit);
    add_note(out, "Not checked: %sfsync, which no process kill can test.",
             settings->sink->compare ? "" : "values other than the tokens, and ");
}

void coverage_report(struct verification *verification, const struct exam *exam,
                     const struct exploration *exploration)
{
    g_autoptr(GPtrArray) reasons = g_ptr_array_new();
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    struct groups untried = { reasons, names };
    GString *out = verification->coverage;
    if (exam->source->set->sources->len > 1)
        add_note(out, "On PostgreSQL %s:", exam->source->version);
    report_faults(verification, exam, exploration, &untried);
    report_parts(out, exam, &untried);
    report_walk(out, exam, exploration);
    if (!verification->charges->len)
        report_limits(out, exam, verification->duplicates);
}
