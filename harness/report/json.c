#include "harness/report/report.h"

#include "decoder/events/json_writer.h"

static void append_outcome(GString *out, const struct outcome *outcome)
{
    json_put_text(g_string_append(out, "\n{"), "name", outcome->name);
    json_put_text(out, "file", outcome->file);
    json_put_text(out, "postgres", outcome->postgres);
    json_put_text(out, "status", verdict_name(outcome_verdict(outcome)));
    g_string_append_printf(json_put_key(out, "seconds"), "%.3f",
                           (double)outcome->duration_us / G_USEC_PER_SEC);
    if (outcome->line)
        json_put_count(out, "line", outcome->line);
    json_put_text(out, "message", outcome->message);
    json_put_text(out, "details", outcome->details);
    g_string_append_c(out, '}');
}

char *report_as_json(const GPtrArray *outcomes)
{
    GString *out = g_string_new("{");
    struct tally tally = tally_outcomes(outcomes, false);
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        json_put_count(out, verdict_name(verdict), tally.counts[verdict]);
    g_string_append_c(json_put_key(out, "scenarios"), '[');
    for (guint i = 0; i < outcomes->len; i++)
        append_outcome(json_next(out), outcomes->pdata[i]);
    return g_string_free(g_string_append(out, "\n]}\n"), false);
}
