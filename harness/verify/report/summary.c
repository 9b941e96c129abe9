#include "harness/verify/report/summary.h"

#include "base/text.h"

#define RED "1;31"
#define GREEN "1;32"
#define YELLOW "1;33"

#define ADVICE_HEADING "Advice, which does not fail the run:"

enum { SCREEN_LINES = 24 };

static const char *const kept_promises[] = {
    [AT_LEAST_ONCE] = "delivered every change at least once",
    [EXACTLY_ONCE] = "delivered every change exactly once",
    [AT_MOST_ONCE] = "delivered no change twice",
};

static unsigned count_lines(const char *text)
{
    unsigned lines = 0;
    for (; *text; text++)
        lines += *text == '\n';
    return lines;
}

/* `colour` may be NULL. */
static void append_labelled(GString *out, const char *label, const char *colour, const char *text)
{
    g_autofree char *upper = g_ascii_strup(label, -1);
    g_autofree char *first = g_strconcat(upper, "  ", NULL);
    size_t start = out->len;
    append_wrapped(out, first, "    ", text);
    if (!colour)
        return;
    g_autofree char *escape = g_strdup_printf("\033[%sm", colour);
    g_string_insert(out, (gssize)(start + strlen(upper)), "\033[0m");
    g_string_insert(out, (gssize)start, escape);
}

static void append_failings(GString *out, const struct verification *verification)
{
    const char *before = "The consumer ";
    for (enum problem finding = FINDING_LOST; !is_advice(finding); finding++) {
        if (!verification_count_of(verification, finding))
            continue;
        g_string_append_printf(out, "%s%s", before, problems[finding].failing);
        before = " and ";
    }
    if (!verification->findings->len)
        g_string_append(out, "The consumer got advice that --strict makes a failure");
}

static void append_verdict(GString *out, const struct verification *verification, bool in_colour)
{
    enum status status = verification_status(verification);
    g_autoptr(GString) text = g_string_new(NULL);
    if (status == STATUS_PASSED)
        g_string_printf(text, "The consumer %s", kept_promises[verification->promise]);
    else if (status == STATUS_FAILED)
        append_failings(text, verification);
    else
        g_string_append(text, "walfault could not judge the consumer");
    if (verification->trials)
        g_string_append_printf(text, " (%u trial%s, %u fault%s, %.1fs)", verification->trials,
                               plural(verification->trials), verification->faults,
                               plural(verification->faults),
                               (double)verification->duration_us / G_USEC_PER_SEC);
    g_string_append_c(text, '.');
    const char *label = status == STATUS_PASSED   ? "pass"
                        : status == STATUS_FAILED ? "fail"
                                                  : "no verdict";
    const char *colour = status == STATUS_PASSED ? GREEN : status == STATUS_FAILED ? RED : YELLOW;
    append_labelled(out, label, in_colour ? colour : NULL, text->str);
    if (status == STATUS_PASSED && verification->not_run)
        g_string_append_printf(
            out, "      Only %u of %u planned trials ran. Give --budget none to run them all.\n",
            verification->planned - verification->not_run, verification->planned);
}

static void append_details(GString *out, const char *indent, const struct reported *reported,
                           enum detail detail)
{
    g_autofree char *details = reported_details(reported, detail);
    g_autoptr(GString) printable = g_string_new(NULL);
    append_printable(printable, details, true);
    append_indented(out, indent, printable->str);
}

/* The findings, and the advice that --strict names. Only the first has room for its story. */
static void append_failures(GString *out, const struct verification *verification, bool in_colour)
{
    const GPtrArray *lists[] = { verification->findings, verification->advice };
    unsigned told = 0;
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++) {
        for (guint i = 0; i < lists[list]->len; i++) {
            const struct reported *reported = lists[list]->pdata[i];
            const struct story *story = reported->story;
            if (!settings_fail_on(verification->settings, story->problem))
                continue;
            enum detail detail = verification->settings->verbose ? DETAIL_WHOLE_STORY
                                 : told                          ? DETAIL_NO_STORY
                                                                 : DETAIL_BRIEF_STORY;
            g_string_append(out, detail == DETAIL_NO_STORY ? "" : "\n");
            append_labelled(out, problems[story->problem].name, in_colour ? RED : NULL,
                            story->summary);
            append_details(out, "  ", reported, detail);
            told++;
        }
    }
}

/* Tells each piece in turn while `room`, in lines, lasts. The others are only named. Returns
 * whether any was told. */
static bool append_advice(GString *out, const struct verification *verification, int room)
{
    const struct settings *settings = verification->settings;
    g_autoptr(GString) told = g_string_new(NULL);
    g_autoptr(GString) named = g_string_new(NULL);
    bool is_saved = false;
    for (guint i = 0; i < verification->advice->len; i++) {
        const struct reported *reported = verification->advice->pdata[i];
        const char *name = problems[reported->story->problem].name;
        if (settings_fail_on(settings, reported->story->problem))
            continue;
        size_t start = told->len;
        g_autofree char *label = g_strdup_printf("  %s: ", name);
        append_wrapped(told, label, "      ", reported->story->summary);
        append_details(told, "      ", reported,
                       settings->verbose ? DETAIL_WHOLE_STORY : DETAIL_NO_STORY);
        /* A blank line and the heading come before, and the names may take two lines after. */
        if (settings->verbose || (!named->len && (int)count_lines(told->str) + 4 <= room))
            continue;
        g_string_truncate(told, start);
        g_string_append_printf(named, "%s%s", named->len ? ", " : "", name);
        is_saved |= reported->stem != NULL;
    }
    if (is_saved)
        g_string_append_printf(named, " (see %s)", settings->out);
    g_string_append(out, told->len || named->len ? "\n" : "");
    if (told->len)
        g_string_append_printf(out, ADVICE_HEADING "\n%s", told->str);
    if (named->len)
        append_wrapped(out, told->len ? "  Also: " : ADVICE_HEADING " ", "      ", named->str);
    return told->len;
}

static char *tell_coverage(const struct verification *verification)
{
    GString *out = g_string_new(NULL);
    if (verification->settings->verbose) {
        append_printable(out, verification->coverage->str, true);
        return g_string_free(out, false);
    }
    if (verification->tried->len)
        g_string_printf(out, "%s --verbose says why.\n", verification->tried->str);
    append_printable(out, verification->notes->str, true);
    return g_string_free(out, false);
}

char *summary_as_text(const struct verification *verification, bool in_colour)
{
    enum status status = verification_status(verification);
    if (status == STATUS_BAD_INPUT && !verification->trials)
        return g_strdup("");
    GString *out = g_string_new(NULL);
    append_verdict(out, verification, in_colour);
    append_failures(out, verification, in_colour);
    /* Without a verdict, the screen is left to the error that says why. */
    if (status != STATUS_PASSED && status != STATUS_FAILED && !verification->settings->verbose) {
        append_advice(out, verification, 0);
        return g_string_free(out, false);
    }
    g_autofree char *coverage = tell_coverage(verification);
    unsigned lines = count_lines(out->str) + count_lines(coverage) + 1;
    size_t end_of_failures = out->len;
    bool has_told_advice = append_advice(out, verification, SCREEN_LINES - (int)lines);
    /* Advice that is only named opens the last paragraph. */
    if (*coverage && (has_told_advice || (status == STATUS_FAILED && out->len == end_of_failures)))
        g_string_append_c(out, '\n');
    g_string_append(out, coverage);
    return g_string_free(out, false);
}
