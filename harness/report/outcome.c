#include "harness/report/outcome.h"

#include "base/text.h"

void outcome_free(struct outcome *outcome)
{
    g_free(outcome->name);
    g_free(outcome->file);
    g_free(outcome->group);
    g_free(outcome->postgres);
    g_free(outcome->message);
    g_free(outcome->details);
    timeline_free(outcome->timeline);
    g_free(outcome);
}

static void replace_text(char **text, const char *replacement)
{
    GString *printable = g_string_new(NULL);
    append_printable(printable, replacement ? replacement : "", true);
    g_free(*text);
    *text = g_string_free(printable, printable->len == 0);
}

void outcome_set(struct outcome *outcome, enum status status, const char *message,
                 const char *details)
{
    outcome->status = status;
    outcome->skipped = false;
    replace_text(&outcome->message, message);
    replace_text(&outcome->details, details);
}

void outcome_skip(struct outcome *outcome, const char *reason)
{
    outcome_set(outcome, STATUS_PASSED, reason, NULL);
    outcome->skipped = true;
}

GPtrArray *outcomes_of_early_end(const char *command, const GError *error)
{
    struct outcome *outcome = g_new0(struct outcome, 1);
    outcome->name = g_strconcat("walfault ", command, NULL);
    outcome_set(outcome, error_status(error), error->message, NULL);
    GPtrArray *outcomes = g_ptr_array_new_with_free_func((GDestroyNotify)outcome_free);
    g_ptr_array_add(outcomes, outcome);
    return outcomes;
}

GVariant *outcome_pack(const struct outcome *outcome)
{
    return g_variant_new("(ubumsms@v)", outcome->status, outcome->skipped, outcome->line,
                         outcome->message, outcome->details, timeline_pack(outcome->timeline));
}

void outcome_unpack(struct outcome *outcome, GVariant *packed)
{
    guint32 status = 0;
    gboolean skipped = false;
    g_autoptr(GVariant) timeline = NULL;
    g_variant_get(packed, "(ubumsms@v)", &status, &skipped, &outcome->line, &outcome->message,
                  &outcome->details, &timeline);
    outcome->status = status;
    outcome->skipped = skipped;
    outcome->timeline = timeline_unpack(timeline);
}

enum verdict outcome_verdict(const struct outcome *outcome)
{
    if (outcome->skipped)
        return VERDICT_SKIPPED;
    if (outcome->status == STATUS_PASSED)
        return VERDICT_PASSED;
    return outcome->status == STATUS_FAILED ? VERDICT_FAILED : VERDICT_INCONCLUSIVE;
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = { "passed", "failed", "skipped", "inconclusive" };
    return names[verdict];
}

struct tally tally_outcomes(const GPtrArray *outcomes, bool strict)
{
    struct tally tally = { .status = STATUS_PASSED };
    for (guint i = 0; i < outcomes->len; i++) {
        const struct outcome *outcome = outcomes->pdata[i];
        tally.counts[outcome_verdict(outcome)]++;
        tally.status = status_worse(tally.status, outcome->status);
    }
    if (tally.counts[VERDICT_PASSED] == 0 || (strict && tally.counts[VERDICT_SKIPPED]))
        tally.status = status_worse(tally.status, STATUS_NO_VERDICT);
    return tally;
}
