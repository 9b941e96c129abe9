#include "harness/verify/report/summary.h"

#include "base/text.h"
#include "harness/verify/verdict/story.h"

#define RED "1;31"
#define GREEN "1;32"
#define YELLOW "1;33"

char *charge_details(const struct charge *charge)
{
    GString *out = g_string_new(charge->result->story);
    g_autofree char *quoted = charge->replay ? g_shell_quote(charge->replay) : NULL;
    bool is_plain = quoted && g_regex_match_simple("^[\\w./-]+$", charge->replay, G_REGEX_RAW, 0);
    if (quoted)
        g_string_append_printf(out, "Replay: walfault run %s ", is_plain ? charge->replay : quoted);
    g_string_append_printf(out, "(reproduced %u of %u)\n", charge->reproduced, charge->reruns);
    return g_string_free(out, false);
}

static void append_label(GString *out, const char *label, const char *colour)
{
    g_autofree char *upper = g_ascii_strup(label, -1);
    if (colour)
        g_string_append_printf(out, "\033[%sm%s\033[0m  ", colour, upper);
    else
        g_string_append_printf(out, "%s  ", upper);
}

static void append_charge(GString *out, const struct charge *charge, bool in_colour)
{
    g_autofree char *details = charge_details(charge);
    g_autoptr(GString) printable = g_string_new(NULL);
    append_printable(printable, details, true);
    append_label(out, finding_names[charge->result->marks.finding], in_colour ? RED : NULL);
    g_string_append_printf(out, "%s\n", charge->result->summary);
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
    for (guint i = 0; i < verification->charges->len; i++)
        g_string_append_printf(out, "%s, ",
                               finding_names[((struct charge *)verification->charges->pdata[i])
                                                 ->result->marks.finding]);
    if (status == STATUS_PASSED)
        g_string_append_printf(out, "%s held ", promise_names[verification->settings->promise]);
    else if (status == STATUS_FAILED && !verification->charges->len)
        g_string_append(out, "advice under --strict, ");
    g_string_append_printf(out, "in %u trial%s with %u fault%s (%.1fs)\n", verification->trials,
                           plural(verification->trials), verification->faults,
                           plural(verification->faults),
                           (double)verification->duration_us / G_USEC_PER_SEC);
}

char *summary_as_text(const struct verification *verification, bool in_colour)
{
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < verification->charges->len; i++)
        append_charge(out, verification->charges->pdata[i], in_colour);
    for (enum advice advice = 0; advice < ADVICE_COUNT; advice++) {
        g_autofree char *label = g_strdup_printf("Advice (%s): ", advice_names[advice]);
        if (verification->advice[advice])
            append_wrapped(out, label, "    ", verification->advice[advice]);
    }
    append_printable(out, verification->coverage->str, true);
    if (verification->trials)
        append_verdict(out, verification, in_colour);
    return g_string_free(out, false);
}
