#include "harness/report/report.h"

#include "base/terminal.h"
#include "base/text.h"
#include "base/units.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static void append_heading(GString *out, const struct outcome *outcome)
{
    static const struct {
        const char *label;
        int colour;
    } styles[VERDICT_COUNT] = {
        [VERDICT_PASSED] = { "pass", 32 },
        [VERDICT_FAILED] = { "FAIL", 31 },
        [VERDICT_SKIPPED] = { "skip", 36 },
        [VERDICT_INCONCLUSIVE] = { "NO VERDICT", 33 },
    };
    enum verdict verdict = outcome_verdict(outcome);
    const char *label = outcome->status == STATUS_BAD_INPUT ? "MISTAKE" : styles[verdict].label;
    if (terminal_wants_colour(STDOUT_FILENO))
        g_string_append_printf(out, "\033[%dm%s\033[0m  ", styles[verdict].colour, label);
    else
        g_string_append_printf(out, "%s  ", label);
    append_printable(out, outcome->name, false);
}

void report_print_outcome(const struct outcome *outcome)
{
    g_autoptr(GString) out = g_string_new(NULL);
    append_heading(out, outcome);
    if (outcome->skipped) {
        g_string_append_printf(out, ": %s\n", outcome->message);
    } else {
        g_string_append_printf(out, " (%s)\n", duration_text(outcome->duration_us).text);
        if (outcome->message) {
            append_indented(out, "  ", outcome->message);
            append_indented(out, "  ", outcome->details ? outcome->details : "");
            g_string_append_c(out, '\n');
        }
    }
    fputs(out->str, stdout);
}

void report_print_summary(const GPtrArray *outcomes)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (guint i = 0; i < outcomes->len && outcomes->len > 1; i++) {
        const struct outcome *outcome = outcomes->pdata[i];
        if (outcome->status == STATUS_PASSED)
            continue;
        append_heading(out, outcome);
        if (outcome->file)
            append_printable(g_string_append(out, ", in "), outcome->file, false);
        g_string_append_printf(out, outcome->line ? ":%u\n" : "\n", outcome->line);
    }
    struct tally tally = tally_outcomes(outcomes, false);
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        if (tally.counts[verdict] || verdict <= VERDICT_FAILED)
            g_string_append_printf(out, "%s%u %s", verdict ? ", " : "", tally.counts[verdict],
                                   verdict_name(verdict));
    }
    puts(out->str);
}

bool report_write(const char *path, const char *text, GError **error)
{
    FILE *file = fopen(path, "we");
    bool written = file && fputs(text, file) >= 0;
    if (file && fclose(file) != 0)
        written = false;
    return written || no_verdict(error, "cannot write %s: %s", path, g_strerror(errno));
}

bool report_check_path(const char *path, GError **error)
{
    return !g_regex_match_simple("(?i)\\.ya?ml$", path, G_REGEX_RAW, 0) ||
           bad_input(error, "the report would overwrite %s; name a file for it first", path);
}
