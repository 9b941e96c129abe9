#include "harness/verify/suite/replay.h"

#include "harness/report/report.h"
#include "harness/verify/model/settings/config.h"

#include <errno.h>

#define INDENT "      "

static void append_trial(GString *out, const struct workload *workload, const struct trial *trial)
{
    /* A user's parts each bring the earlier ones with them. */
    guint first = workload->is_builtin ? 0 : trial->parts->len - 1;
    g_string_append(out, INDENT "parts: [");
    for (guint i = first; i < trial->parts->len; i++)
        g_string_append_printf(out, "%s%s", i > first ? ", " : "", trial_part(trial, i)->name);
    g_string_append(out, trial->is_live ? "]\n" INDENT "live: true\n" : "]\n");
    for (guint i = 0; i < trial->faults->len; i++) {
        g_string_append(out, i ? INDENT "  - " : INDENT "faults:\n" INDENT "  - ");
        fault_append(out, trial_fault(trial, i));
        g_string_append_c(out, '\n');
    }
}

static bool save(const char *stem, const char *ending, const char *text, GError **error)
{
    g_autofree char *path = g_strconcat(stem, ending, NULL);
    return report_write(path, text ? text : "", error);
}

char *replay_save(const struct trial_context *context, const struct trial *trial,
                  const struct result *result, const struct story *story, unsigned number,
                  bool is_sure, GError **error)
{
    const char *folder = context->settings->out;
    const char *kind = problems[story->problem].name;
    if (g_mkdir_with_parents(folder, 0777) != 0) {
        set_error(error, STATUS_NO_VERDICT, "cannot create %s: %s", folder, g_strerror(errno));
        return NULL;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "# Found by `walfault verify` on PostgreSQL %s. %s\nabout: ",
                    context->source->version,
                    is_sure ? "`walfault run` fails on this file\n"
                              "# for as long as the consumer has the bug."
                            : "It happened once, and not when the\n"
                              "# trial was run again, so `walfault run` may pass on this file.");
    g_autofree char *about = g_strdup_printf("%s: %s", kind, story->summary);
    append_scenario_text(text, about);
    g_string_append(text, "\nsteps:\n  - trial:\n");
    settings_append_for_trial(text, context->settings, INDENT, folder);
    if (context->is_batch && !settings_given(context->settings, "batch"))
        g_string_append(text, INDENT "batch: true\n");
    if (is_advice(story->problem))
        g_string_append_printf(text, INDENT "strict: [%s]\n", kind);
    append_trial(text, context->workload, trial);
    g_autofree char *name = g_strdup_printf("%s-%u", kind, number);
    g_autofree char *stem = g_build_filename(folder, name, NULL);
    bool is_saved = save(stem, REPLAY_ENDING, text->str, error) &&
                    save(stem, HISTORY_ENDING, result->history, error) &&
                    save(stem, LOG_ENDING, result->log, error);
    return is_saved ? g_steal_pointer(&stem) : NULL;
}
