/* The page: what went wrong comes first and open, and the rest is folded away. It needs no script
 * and no other file. */
#include "base/units.h"
#include "harness/report/html/drawing.h"
#include "harness/report/html/head.h"
#include "harness/report/markup.h"
#include "harness/report/report.h"

/* Past these sizes of the page, no more pictures are drawn for passes, and then for problems. */
enum { PASSES_DRAWN_SIZE_MAX = 2 << 20, PROBLEMS_DRAWN_SIZE_MAX = 16 << 20, OPEN_MAX = 10 };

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

static void append_top(GString *out, const GPtrArray *outcomes, const char *command)
{
    const struct tally tally = tally_outcomes(outcomes, false);
    g_autofree char *summary = summary_text(&tally);
    append_page_head(out, summary, command, tally.status);
}

static void append_heading(GString *out, const struct outcome *outcome)
{
    append_between(out, "<summary><span class=\"verdict\">", verdict_name(outcome_verdict(outcome)),
                   "</span>");
    append_between(out, "<h2>", outcome->name, "</h2><span class=\"facts\">");
    if (outcome->skipped) {
        append_escaped(out, outcome->message);
    } else if (outcome->duration_us) {
        if (outcome->postgres)
            append_between(out, "PostgreSQL ", outcome->postgres, " · ");
        append_escaped(out, duration_text(outcome->duration_us).text);
    }
    g_string_append(out, "</span></summary>\n");
}

static void append_pictures(GString *out, const struct timeline *timeline, guint index)
{
    g_autofree char *id_prefix = g_strdup_printf("t%u", index);
    append_diagram(g_string_append(out, "<div class=\"pictures\">"), timeline, id_prefix);
    append_plot(g_string_append(out, "<aside>"), timeline);
    append_fault_list(out, timeline, id_prefix);
    g_string_append(out, "</aside></div>\n");
}

static void append_outcome(GString *out, const struct outcome *outcome, guint index, bool is_open)
{
    g_string_append_printf(out, "<details class=\"outcome %s\"%s>",
                           verdict_name(outcome_verdict(outcome)), is_open ? " open" : "");
    append_heading(out, outcome);
    if (outcome->message)
        append_between(out, "<pre class=\"message\">", outcome->message, "</pre>\n");
    size_t size_max = outcome->status ? PROBLEMS_DRAWN_SIZE_MAX : PASSES_DRAWN_SIZE_MAX;
    if (outcome->timeline && outcome->timeline->entries->len && !outcome->skipped) {
        if (out->len < size_max)
            append_pictures(out, outcome->timeline, index);
        else
            g_string_append(out, "<p>The pictures are left out, to keep this page small.</p>");
    }
    if (outcome->details)
        append_between(out, "<pre class=\"evidence\">\n", outcome->details, "</pre>\n");
    if (outcome->file)
        append_between(out, "<p class=\"facts\">", outcome->file, "</p>");
    g_string_append(out, "</details>\n");
}

/* A pass with a message is advice. */
static bool has_news(const struct outcome *outcome)
{
    return outcome->status != STATUS_PASSED || (outcome->message && !outcome->skipped);
}

char *report_as_html(const GPtrArray *outcomes, const char *command)
{
    GString *out = g_string_new(NULL);
    append_top(out, outcomes, command);
    unsigned problems = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
        for (guint j = 0; j < outcomes->len; j++) {
            const struct outcome *outcome = outcomes->pdata[j];
            if (outcome_verdict(outcome) == order[i])
                append_outcome(out, outcome, j,
                               outcomes->len == 1 || (has_news(outcome) && problems++ < OPEN_MAX));
        }
    }
    return g_string_free(g_string_append(out, "</body></html>\n"), false);
}
