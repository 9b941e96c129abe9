#include "harness/verify/report/page.h"

#include "base/secrets.h"
#include "base/text.h"
#include "harness/report/html/head.h"
#include "harness/report/html/sections.h"
#include "harness/report/markup.h"

static const char *const promise_meanings[] = {
    [AT_LEAST_ONCE] = "no change is lost, but some may be repeated",
    [EXACTLY_ONCE] = "no change is lost or repeated",
    [AT_MOST_ONCE] = "no change is repeated, but a fault may lose some",
};

static char *headline(const struct verification *verification)
{
    enum status status = verification_status(verification);
    if (verification->findings->len) {
        const struct reported *first = verification->findings->pdata[0];
        return g_strconcat("Failed: the consumer ", problems[first->story->problem].failing, NULL);
    }
    if (status == STATUS_PASSED)
        return g_strdup_printf("Passed: %s held", promise_names[verification->promise]);
    return g_strdup(status == STATUS_FAILED ? "Failed: advice under --strict" : "No verdict");
}

static char *command_text(const char *const *words)
{
    GString *text = g_string_new(NULL);
    for (; *words; words++) {
        /* Quoting would change a password, and so keep it from being found. */
        g_autoptr(GString) word = g_string_new(*words);
        secrets_hide(word);
        append_shell_word(g_string_append(text, text->len ? " " : ""), word->str);
    }
    return g_string_free(text, false);
}

/* A history does not hold the consumer's command, and one that cannot be read has no terms. */
static void append_terms(GString *out, const struct verification *verification)
{
    g_autofree char *command = command_text(verification->settings->consumer);
    g_string_append(out, "<dl class=\"terms\">");
    if (verification->rechecked)
        append_between(out, "<dt>History</dt><dd><code>", verification->rechecked, "</code></dd>");
    else
        append_between(out, "<dt>Consumer</dt><dd><code>", command, "</code></dd>");
    if (verification->sink) {
        g_string_append_printf(out, "<dt>Promise</dt><dd><b>%s</b>: %s</dd>",
                               promise_names[verification->promise],
                               promise_meanings[verification->promise]);
        append_between(out, "<dt>Sink</dt><dd><b>", verification->sink,
                       "</b>: where the consumer delivers the changes</dd>");
    }
    g_string_append_printf(out, "<dt>Tried</dt><dd>%u trial%s with %u fault%s",
                           verification->trials, plural(verification->trials), verification->faults,
                           plural(verification->faults));
    if (verification->names_postgres)
        g_string_append(out, ", on several versions of PostgreSQL");
    else if (verification->postgres)
        append_between(out, ", on PostgreSQL ", verification->postgres, "");
    if (verification->not_run && !verification->findings->len)
        g_string_append_printf(out, ". Of the whole plan's %u trials, %u were not run.",
                               verification->planned, verification->not_run);
    g_string_append(out, "</dd></dl>\n");
}

/* Takes paragraphs as append_wrapped writes them. A label such as "Fix:" is set in bold. */
static void append_paragraphs(GString *out, const char *text)
{
    g_autoptr(GString) unwrapped = g_string_new(text);
    g_string_replace(unwrapped, "\n    ", " ", 0);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(unwrapped->str), "\n", 0);
    for (char **line = lines; *line; line++) {
        bool has_label = g_regex_match_simple("^[A-Z][a-z ]{1,20}: ", *line, G_REGEX_RAW, 0);
        size_t size = has_label ? strcspn(*line, ":") + 1 : 0;
        g_string_append_printf(out, "<p><b>%.*s</b>", (int)size, *line);
        append_between(out, "", *line + size, "</p>");
    }
}

static const char *class_of(const struct reported *reported)
{
    return reported->outcome->status == STATUS_PASSED ? "advice" : "failed";
}

static char *label_of(const struct reported *reported)
{
    enum problem problem = reported->story->problem;
    return g_strdup_printf(is_advice(problem) ? "advice (%s)" : "%s", problems[problem].name);
}

static bool has_guilty_event(const struct timeline *timeline)
{
    bool has = false;
    for (guint i = 0; i < timeline->entries->len; i++)
        has |= entry_at(timeline, i)->is_guilty;
    return has;
}

/* The evidence comes before the drawing, unless that shows the event which did the damage. */
static void append_proof(GString *out, const struct reported *reported, guint number)
{
    bool is_drawn_first = has_guilty_event(reported->outcome->timeline);
    if (is_drawn_first)
        append_outcome_drawing(out, reported->outcome, number);
    if (*reported->story->evidence)
        append_between(out, "<pre class=\"evidence\">", reported->story->evidence, "</pre>\n");
    if (!is_drawn_first)
        append_outcome_drawing(out, reported->outcome, number);
}

static void append_reported(GString *out, const struct verification *verification,
                            const struct reported *reported, guint number)
{
    const struct story *story = reported->story;
    g_autofree char *label = label_of(reported);
    g_autofree char *sentence = story_headline(story);
    g_autofree char *replay = reported_details(reported, DETAIL_NO_STORY);
    g_autofree char *trial = g_strconcat("Trial: ", story->title,
                                         verification->names_postgres ? ", on PostgreSQL " : NULL,
                                         reported->outcome->postgres, NULL);
    open_section(out, number, class_of(reported), label, sentence,
                 number == 0 || reported->outcome->status != STATUS_PASSED);
    g_string_append(out, "<div class=\"message\">");
    append_paragraphs(out, story->summary + strlen(sentence));
    append_paragraphs(out, story->cause);
    append_paragraphs(out, trial);
    append_paragraphs(out, replay);
    g_string_append(out, "</div>\n");
    append_proof(out, reported, number);
    g_string_append(out, "</details>\n");
}

/* Returns the outcomes that it has shown. */
static GPtrArray *append_problems(GString *out, const struct verification *verification)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_ptr_array_extend(all, verification->findings, NULL, NULL);
    g_ptr_array_extend(all, verification->advice, NULL, NULL);
    if (all->len > 1) {
        g_string_append(out, "<ul class=\"index\">\n");
        for (guint i = 0; i < all->len; i++) {
            const struct reported *reported = all->pdata[i];
            g_autofree char *label = label_of(reported);
            g_autofree char *sentence = story_headline(reported->story);
            append_index_item(out, i, class_of(reported), label, sentence, NULL);
        }
        g_string_append(out, "</ul>\n");
    }
    GPtrArray *shown = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        const struct reported *reported = all->pdata[i];
        append_reported(out, verification, reported, i);
        g_ptr_array_add(shown, reported->outcome);
    }
    return shown;
}

static void append_coverage(GString *out, const struct verification *verification)
{
    if (!verification->coverage->len)
        return;
    g_string_append(out, "<h2>What was tried</h2>\n");
    grid_append(out, verification->grid);
    append_paragraphs(g_string_append(out, "<div class=\"notes\">"), verification->coverage->str);
    g_string_append(out, "</div>\n");
}

static void append_passes(GString *out, const struct verification *verification, GPtrArray *shown)
{
    guint number = shown->len;
    for (guint i = 0; i < verification->outcomes->len; i++) {
        struct outcome *outcome = verification->outcomes->pdata[i];
        if (outcome_verdict(outcome) != VERDICT_PASSED || g_ptr_array_find(shown, outcome, NULL))
            continue;
        if (number == shown->len && !verification->rechecked)
            g_string_append(out, "<h2>Examples of trials that passed</h2>\n");
        append_outcome_section(out, outcome, number++, verification->rechecked && !shown->len);
    }
}

char *page_as_html(const struct verification *verification)
{
    GString *out = g_string_new(NULL);
    g_autofree char *title = headline(verification);
    append_page_head(out, title, "verify", verification_status(verification));
    append_terms(out, verification);
    if (verification->error)
        append_between(out, "<pre class=\"message inconclusive\">", verification->error->message,
                       "</pre>\n");
    g_autoptr(GPtrArray) shown = append_problems(out, verification);
    append_coverage(out, verification);
    append_passes(out, verification, shown);
    return g_string_free(g_string_append(out, "</body></html>\n"), false);
}
