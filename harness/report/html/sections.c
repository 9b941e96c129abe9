#include "harness/report/html/sections.h"

#include "base/units.h"
#include "harness/report/html/drawing.h"
#include "harness/report/markup.h"

/* Past these sizes of the page, nothing more is drawn for passes, and then for problems. */
enum { PASSES_DRAWN_SIZE_MAX = 2 << 20, PROBLEMS_DRAWN_SIZE_MAX = 16 << 20 };

static void open_heading(GString *out, const char *class, const char *label, const char *title,
                         bool is_open)
{
    g_string_append_printf(out, "<details class=\"outcome %s\"%s>", class, is_open ? " open" : "");
    g_string_append_printf(out, "<summary><span class=\"verdict\">%s</span> ", label);
    append_between(out, "<h2>", title, "</h2>");
}

/* A link to something inside a folded section unfolds it. */
static void close_heading(GString *out, guint number)
{
    g_string_append_printf(out, "</summary><a class=\"start\" id=\"s%u\"></a>\n", number);
}

void open_section(GString *out, guint number, const char *class, const char *label,
                  const char *title, bool is_open)
{
    open_heading(out, class, label, title, is_open);
    close_heading(out, number);
}

void append_outcome_drawing(GString *out, const struct outcome *outcome, guint number)
{
    if (!outcome->timeline || !outcome->timeline->entries->len || outcome->skipped)
        return;
    g_autofree char *id = g_strdup_printf("s%u", number);
    if (out->len < (outcome->message ? PROBLEMS_DRAWN_SIZE_MAX : PASSES_DRAWN_SIZE_MAX))
        append_drawing(out, outcome->timeline, id);
    else
        g_string_append(out, "<p>The pictures are left out, to keep this page small.</p>");
}

void append_outcome_section(GString *out, const struct outcome *outcome, guint number, bool is_open)
{
    const char *verdict = verdict_name(outcome_verdict(outcome));
    open_heading(out, verdict, verdict, outcome->name, is_open);
    g_string_append(out, "<span class=\"facts\">");
    if (outcome->skipped) {
        append_escaped(out, outcome->message);
    } else if (outcome->duration_us) {
        if (outcome->postgres)
            append_between(out, "PostgreSQL ", outcome->postgres, " · ");
        append_escaped(out, duration_text(outcome->duration_us).text);
    }
    close_heading(g_string_append(out, "</span>"), number);
    if (outcome->message)
        append_between(out, "<pre class=\"message\">", outcome->message, "</pre>\n");
    append_outcome_drawing(out, outcome, number);
    if (outcome->details)
        append_between(out, "<pre class=\"evidence\">\n", outcome->details, "</pre>\n");
    if (outcome->file)
        append_between(out, "<p class=\"facts\">", outcome->file, "</p>");
    g_string_append(out, "</details>\n");
}

void append_index_item(GString *out, guint number, const char *class, const char *label,
                       const char *title, const char *message)
{
    g_autofree char *line = message ? g_strndup(message, strcspn(message, "\n")) : NULL;
    g_string_append_printf(out,
                           "<li class=\"%s\"><span class=\"verdict\">%s</span> <a href=\"#s%u\">",
                           class, label, number);
    append_escaped(out, title);
    append_between(out, "</a> <span class=\"facts\">", line, "</span></li>\n");
}
