#include "harness/verify/report/summary.h"

#include "base/text.h"

#define RED "1;31"
#define GREEN "1;32"
#define YELLOW "1;33"

static void append_label(GString *out, const char *label, const char *colour)
{
    g_autofree char *upper = g_ascii_strup(label, -1);
    if (colour)
        g_string_append_printf(out, "\033[%sm%s\033[0m  ", colour, upper);
    else
        g_string_append_printf(out, "%s  ", upper);
}

/* Advice that does not fail the run is told in short. */
static void append_reported(GString *out, const struct verification *verification,
                            const struct reported *reported, bool in_colour)
{
    const struct story *story = reported->story;
    bool fails = settings_fail_on(verification->settings, story->problem);
    g_autofree char *details = reported_details(
        reported, fails && (!is_advice(story->problem) || story->problem >= ADVICE_VALUE ||
                            problems[story->problem].heading));
    g_autofree char *label = g_strdup_printf("Advice (%s): ", problems[story->problem].name);
    g_autoptr(GString) printable = g_string_new(NULL);
    append_printable(printable, details, true);
    if (is_advice(story->problem)) {
        append_wrapped(out, label, "    ", story->summary);
        append_indented(out, "    ", printable->str);
        return;
    }
    append_label(out, problems[story->problem].name, in_colour ? RED : NULL);
    g_string_append_printf(out, "%s\n", story->summary);
    append_indented(out, "  ", printable->str);
    g_string_append_c(out, '\n');
}

static void append_verdict(GString *out, const struct verification *verification, bool in_colour)
{
    enum status status = verification_status(verification);
    const char *colour = status == STATUS_PASSED ? GREEN : status == STATUS_FAILED ? RED : YELLOW;
    append_label(out,
                 status == STATUS_PASSED   ? "pass"
                 : status == STATUS_FAILED ? "fail"
                                           : "no verdict",
                 in_colour ? colour : NULL);
    for (enum problem finding = FINDING_LOST; !is_advice(finding); finding++) {
        if (verification_count_of(verification, finding))
            g_string_append_printf(out, "%s, ", problems[finding].name);
    }
    if (status == STATUS_PASSED)
        g_string_append_printf(out, "%s held ", promise_names[verification->promise]);
    else if (status == STATUS_FAILED && !verification->findings->len)
        g_string_append(out, "advice under --strict, ");
    g_string_append_printf(out, "in %u trial%s with %u fault%s (%.1fs)", verification->trials,
                           plural(verification->trials), verification->faults,
                           plural(verification->faults),
                           (double)verification->duration_us / G_USEC_PER_SEC);
    if (status == STATUS_PASSED && verification->not_run)
        g_string_append_printf(
            out, "; only %u of %u planned trials ran, and --budget none runs all",
            verification->planned - verification->not_run, verification->planned);
    g_string_append_c(out, '\n');
}

char *summary_as_text(const struct verification *verification, bool in_colour)
{
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < verification->findings->len; i++)
        append_reported(out, verification, verification->findings->pdata[i], in_colour);
    for (guint i = 0; i < verification->advice->len; i++)
        append_reported(out, verification, verification->advice->pdata[i], in_colour);
    append_printable(out, verification->coverage->str, true);
    if (verification->trials)
        append_verdict(out, verification, in_colour);
    return g_string_free(out, false);
}
