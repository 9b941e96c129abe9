#include "harness/report/html/capture_page.h"

#include "base/text.h"
#include "harness/report/html/capture_chart.h"
#include "harness/report/html/head.h"
#include "harness/report/markup.h"

enum { CHARTS_MAX = 50 };

static void append_diagnosis(GString *out, const struct diagnosis *diagnosis)
{
    const struct cause_texts *texts = cause_texts(diagnosis->cause);
    g_autoptr(GString) title = g_string_new(texts->name);
    append_slot_name(g_string_append(title, " on "), diagnosis->slot);
    append_between(out, "<section class=\"diagnosis failed\"><h2>", title->str, "</h2>");
    append_between(out, "<p class=\"facts\">client ", diagnosis->client, ", server ");
    append_between(out, "", diagnosis->server, diagnosis->is_encrypted ? ", TLS</p>" : "</p>");
    append_between(out, "<p class=\"message\">", texts->meaning, "</p><table>\n");
    for (guint i = 0; i < diagnosis->evidence->len; i++) {
        const struct clue *clue = diagnosis_clue(diagnosis, i);
        g_string_append_printf(out, "<tr><th>%s</th><th>conn %u</th>", log_time(clue->unix_us).text,
                               clue->connection);
        append_between(out, "<td>", clue->text, "</td></tr>\n");
    }
    append_between(out, "</table><p><b>Fix:</b> ", texts->fix, "</p>");
    append_between(out, "<p><b>Reproduce:</b> <code>walfault run --filter ", texts->scenario,
                   "</code></p></section>\n");
}

static void append_slot(GString *out, const struct slot_chart *slot)
{
    g_autoptr(GString) title = g_string_new(NULL);
    append_slot_name(title, slot->slot);
    append_between(out, "<section class=\"slot\"><h2>", title->str, "</h2>");
    append_between(out, "<p class=\"facts\">client ", slot->client_host, ", server ");
    append_between(out, "", slot->server, "</p>");
    append_capture_chart(out, slot->chart);
    g_string_append(out, "</section>\n");
}

/* Those in trouble come first. */
static void append_slots(GString *out, const struct diagnoser *diagnoser)
{
    g_autoptr(GArray) slots = diagnoser_list_charts(diagnoser);
    unsigned drawn = 0;
    for (int in_trouble = 1; in_trouble >= 0; in_trouble--) {
        for (guint i = 0; i < slots->len; i++) {
            const struct slot_chart *slot = &g_array_index(slots, struct slot_chart, i);
            if (slot->is_in_trouble == in_trouble && drawn++ < CHARTS_MAX)
                append_slot(out, slot);
        }
    }
    if (drawn > CHARTS_MAX)
        g_string_append_printf(out, "<p>%u more are left out, to keep this page small.</p>\n",
                               drawn - CHARTS_MAX);
}

char *capture_as_html(const char *name, const struct diagnoser *diagnoser, const GPtrArray *notes,
                      enum status status)
{
    g_autoptr(GPtrArray) diagnoses = diagnoser_list(diagnoser);
    g_autofree char *summary =
        status == STATUS_FAILED
            ? g_strdup_printf("%u slot%s in trouble", diagnoses->len, plural(diagnoses->len))
            : g_strdup(status == STATUS_PASSED ? "no trouble seen" : "cannot tell");
    GString *out = g_string_new(NULL);
    append_page_head(out, summary, "decode", status);
    append_between(out, "<p class=\"facts\">", name, "</p>\n");
    for (guint i = 0; i < diagnoses->len; i++)
        append_diagnosis(out, diagnoses->pdata[i]);
    for (guint i = 0; i < notes->len; i++)
        append_between(out, "<p class=\"message inconclusive\">", notes->pdata[i], "</p>\n");
    append_slots(out, diagnoser);
    return g_string_free(g_string_append(out, "</body></html>\n"), false);
}
