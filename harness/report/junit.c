/* JUnit's XML, as GitHub, GitLab and Jenkins read it. No verdict is an "error" there. */
#include "harness/report/markup.h"
#include "harness/report/report.h"

#include <string.h>

/* GitLab shows only one of the cases that share a class and a name, so later ones get a number. */
static char *unique_name(const char *class, const char *name, GHashTable *counts)
{
    char *key = g_strjoin("/", class, name, NULL);
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key)) + 1;
    g_hash_table_replace(counts, key, GUINT_TO_POINTER(count));
    return count == 1 ? g_strdup(name) : g_strdup_printf("%s (%u)", name, count);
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

static void append_case(GString *out, const struct outcome *outcome, const char *command,
                        GHashTable *counts)
{
    static const char *const elements[VERDICT_COUNT] = {
        [VERDICT_FAILED] = "failure",
        [VERDICT_SKIPPED] = "skipped",
        [VERDICT_INCONCLUSIVE] = "error",
    };
    g_autofree char *class = g_strjoin(".", "walfault", command, outcome->group, NULL);
    g_autofree char *name = unique_name(class, outcome->name, counts);
    append_between(out, "    <testcase name=\"", name, "\"");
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
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < outcomes->len; i++)
        append_case(out, outcomes->pdata[i], command, counts);
    g_string_append(out, "  </testsuite>\n</testsuites>\n");
    return g_string_free(out, false);
}
