/* The page of `run`: an index of what went wrong, then those scenarios, open, and the rest folded
 * away. It needs no script and no other file. */
#include "harness/report/html/head.h"
#include "harness/report/html/sections.h"
#include "harness/report/report.h"

enum { OPEN_MAX = 10 };

static const enum verdict order[] = { VERDICT_FAILED, VERDICT_INCONCLUSIVE, VERDICT_PASSED,
                                      VERDICT_SKIPPED };

static char *summary_text(const struct tally *tally)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
        if (tally->counts[order[i]])
            g_string_append_printf(text, "%s%u %s", text->len ? ", " : "", tally->counts[order[i]],
                                   verdict_name(order[i]));
    }
    return g_string_free(g_string_append(text, text->len ? "" : "nothing ran"), false);
}

char *report_as_html(const GPtrArray *outcomes)
{
    const struct tally tally = tally_outcomes(outcomes, false);
    g_autofree char *summary = summary_text(&tally);
    g_autoptr(GString) index = g_string_new(NULL);
    g_autoptr(GString) sections = g_string_new(NULL);
    unsigned problems = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
        const char *verdict = verdict_name(order[i]);
        for (guint j = 0; j < outcomes->len; j++) {
            const struct outcome *outcome = outcomes->pdata[j];
            if (outcome_verdict(outcome) != order[i])
                continue;
            bool is_problem = outcome->status != STATUS_PASSED;
            if (is_problem)
                append_index_item(index, j, verdict, verdict, outcome->name, outcome->message);
            append_outcome_section(sections, outcome, j,
                                   outcomes->len == 1 || (is_problem && problems++ < OPEN_MAX));
        }
    }
    GString *out = g_string_new(NULL);
    append_page_head(out, summary, "run", tally.status);
    if (index->len && outcomes->len > 1)
        g_string_append_printf(out, "<ul class=\"index\">\n%s</ul>\n", index->str);
    g_string_append(out, sections->str);
    return g_string_free(g_string_append(out, "</body></html>\n"), false);
}
