#include "harness/verify/run/replay.h"

#include "harness/report/report.h"
#include "harness/verify/settings/config.h"

#include <errno.h>

#define INDENT "      "

static void append_trial(GString *out, const struct workload *workload, const struct trial *trial)
{
    /* A user's parts each bring the earlier ones with them. */
    guint first = workload->is_builtin ? 0 : trial->parts->len - 1;
    g_string_append(out, INDENT "parts: [");
    for (guint i = first; i < trial->parts->len; i++)
        g_string_append_printf(out, "%s%s", i > first ? ", " : "",
                               ((struct part *)trial->parts->pdata[i])->name);
    g_string_append(out, trial->is_live ? "]\n" INDENT "live: true\n" : "]\n");
    for (guint i = 0; i < trial->faults->len; i++) {
        g_string_append(out, i ? INDENT "  - " : INDENT "faults:\n" INDENT "  - ");
        fault_append(out, trial_fault(trial, i));
        g_string_append_c(out, '\n');
    }
}

char *replay_save(const struct exam *exam, const struct trial *trial, const struct result *result,
                  unsigned number, GError **error)
{
    const char *folder = exam->settings->out;
    const char *kind = finding_names[result->marks.finding];
    if (g_mkdir_with_parents(folder, 0777) != 0) {
        set_error(error, STATUS_NO_VERDICT, "cannot create %s: %s", folder, g_strerror(errno));
        return NULL;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(
        text,
        "# Found by `walfault verify` on PostgreSQL %s. `walfault run` fails on this file\n"
        "# for as long as the consumer has the bug.\nabout: ",
        exam->source->version);
    g_autofree char *about = g_strdup_printf("%s: %s", kind, result->summary);
    append_scenario_text(text, about);
    g_string_append(text, "\nsteps:\n  - trial:\n");
    settings_append_for_trial(text, exam->settings, INDENT, folder);
    append_trial(text, exam->workload, trial);
    g_autofree char *name = g_strdup_printf("%s-%u.yaml", kind, number);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return report_write(path, text->str, error) ? g_steal_pointer(&path) : NULL;
}
