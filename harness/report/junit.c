/* JUnit's XML, as GitHub, GitLab and Jenkins read it. No verdict is an "error" there. */
#include "harness/report/markup.h"
#include "harness/report/report.h"

#include <string.h>

/* Viewers group by it, so it names the scenario's folder. */
static char *class_name(const struct outcome *outcome, const char *command)
{
    g_autofree char *folder = g_path_get_dirname(outcome->file ? outcome->file : ".");
    g_autofree char *theme = g_path_get_basename(folder);
    return g_strjoin(".", "walfault", command, strchr("./", *theme) ? NULL : theme, NULL);
}

static void append_problem(GString *out, const struct outcome *outcome, const char *element)
{
    const char *message = outcome->message ? outcome->message : "";
    g_autofree char *first_line = g_strndup(message, strcspn(message, "\n"));
    g_string_append_printf(out, "      <%s", element);
    append_between(out, " message=\"", first_line, "\">");
    append_escaped(out, message);
    if (outcome->details)
        append_between(out, "\n", outcome->details, "");
    g_string_append_printf(out, "</%s>\n", element);
}

static void append_case(GString *out, const struct outcome *outcome, const char *command)
{
    static const char *const elements[VERDICT_COUNT] = {
        [VERDICT_FAILED] = "failure",
        [VERDICT_SKIPPED] = "skipped",
        [VERDICT_INCONCLUSIVE] = "error",
    };
    g_autofree char *class = class_name(outcome, command);
    append_between(out, "    <testcase name=\"", outcome->name, "\"");
    append_between(out, " classname=\"", class, "\"");
    if (outcome->file)
        append_between(out, " file=\"", outcome->file, "\"");
    if (outcome->line)
        g_string_append_printf(out, " line=\"%u\"", outcome->line);
    g_string_append_printf(out, " time=\"%.3f\">\n", (double)outcome->duration_us / 1e6);
    const char *element = elements[outcome_verdict(outcome)];
    if (element)
        append_problem(out, outcome, element);
    else if (outcome->message)
        append_between(out, "      <system-out>", outcome->message, "</system-out>\n");
    g_string_append(out, "    </testcase>\n");
}

char *report_as_junit(const GPtrArray *outcomes, const char *command)
{
    int64_t total_us = 0;
    for (guint i = 0; i < outcomes->len; i++)
        total_us += ((const struct outcome *)outcomes->pdata[i])->duration_us;
    const struct tally tally = tally_outcomes(outcomes, false);
    g_autofree char *attributes = g_strdup_printf(
        "name=\"walfault %s\" tests=\"%u\" failures=\"%u\" errors=\"%u\" skipped=\"%u\" "
        "time=\"%.3f\"",
        command, outcomes->len, tally.counts[VERDICT_FAILED], tally.counts[VERDICT_INCONCLUSIVE],
        tally.counts[VERDICT_SKIPPED], (double)total_us / 1e6);
    GString *out = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    g_string_append_printf(out, "<testsuites %s>\n  <testsuite %s>\n", attributes, attributes);
    for (guint i = 0; i < outcomes->len; i++)
        append_case(out, outcomes->pdata[i], command);
    g_string_append(out, "  </testsuite>\n</testsuites>\n");
    return g_string_free(out, false);
}
