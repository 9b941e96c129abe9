#include "harness/report/report.h"

#include "decoder/events/json.h"

static void append_text_member(GString *out, const char *name, const char *text)
{
    if (text) {
        g_string_append_printf(out, ",\"%s\":", name);
        json_append_string(out, span_of_text(text));
    }
}

char *report_as_json(const GPtrArray *outcomes)
{
    GString *out = g_string_new("{");
    struct tally tally = tally_outcomes(outcomes, false);
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        g_string_append_printf(out, "\"%s\":%u,", verdict_name(verdict), tally.counts[verdict]);
    g_string_append(out, "\"scenarios\":[");
    for (guint i = 0; i < outcomes->len; i++) {
        const struct outcome *outcome = outcomes->pdata[i];
        g_string_append(out, i ? ",\n{\"name\":" : "\n{\"name\":");
        json_append_string(out, span_of_text(outcome->name));
        append_text_member(out, "file", outcome->file);
        append_text_member(out, "postgres", outcome->postgres);
        append_text_member(out, "status", verdict_name(outcome_verdict(outcome)));
        g_string_append_printf(out, ",\"seconds\":%.3f", (double)outcome->duration_us / 1e6);
        if (outcome->line)
            g_string_append_printf(out, ",\"line\":%u", outcome->line);
        append_text_member(out, "message", outcome->message);
        append_text_member(out, "details", outcome->details);
        g_string_append_c(out, '}');
    }
    g_string_append(out, "\n]}\n");
    return g_string_free(out, false);
}
