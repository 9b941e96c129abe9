/* The Test Anything Protocol. No verdict is "not ok" there. */
#include "base/text.h"
#include "harness/report/report.h"

#include <stdio.h>

void report_print_tap_plan(unsigned count)
{
    printf("TAP version 13\n1..%u\n", count);
}

/* A bare # could turn a failure into a skip or a to-do. */
static void append_description(GString *out, const char *text)
{
    g_autoptr(GString) line = g_string_new(NULL);
    append_printable(line, text, false);
    g_string_replace(line, "\\", "\\\\", 0);
    g_string_replace(line, "#", "\\#", 0);
    g_string_append(out, line->str);
}

void report_print_tap_outcome(const struct outcome *outcome, unsigned number)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_string_printf(out, "%sok %u - ", outcome->status == STATUS_PASSED ? "" : "not ", number);
    append_description(out, outcome->name);
    if (outcome->skipped)
        append_description(g_string_append(out, " # SKIP "), outcome->message);
    g_string_append_c(out, '\n');
    if (outcome_verdict(outcome) == VERDICT_INCONCLUSIVE)
        g_string_append(out, "# no verdict\n");
    if (outcome->status != STATUS_PASSED) {
        append_indented(out, "# ", outcome->message ? outcome->message : "");
        append_indented(out, "# ", outcome->details ? outcome->details : "");
    }
    fputs(out->str, stdout);
}
