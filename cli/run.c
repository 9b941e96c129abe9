#include "base/text.h"
#include "cli/command.h"
#include "harness/report/report.h"
#include "harness/suite.h"

#include <errno.h>
#include <stdio.h>

enum { WORKERS_MAX = 256, REPEATS_MAX = 10000 };

struct run_options {
    char **arguments; /* the command's name, then the paths */
    char **filters;
    char **installations;
    char *workers_text;
    char *repeats_text;
    char *json;
    gboolean list;
    gboolean check;
    gboolean keep;
    gboolean strict;
    guint64 workers;
    guint64 repeats;
};

static void run_options_clear(struct run_options *options)
{
    g_strfreev(options->arguments);
    g_strfreev(options->filters);
    g_strfreev(options->installations);
    g_free(options->workers_text);
    g_free(options->repeats_text);
    g_free(options->json);
}

typedef struct run_options RunOptions;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunOptions, run_options_clear)

static bool read_options(struct run_options *options, GError **error)
{
    const GOptionEntry entries[] = {
        { "jobs", 'j', 0, G_OPTION_ARG_STRING, &options->workers_text,
          "Run N scenarios at once (default: the number of cores)", "N" },
        { "filter", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options->filters,
          "Only scenarios whose name or path matches; may be repeated", "GLOB" },
        { "pg", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->installations,
          "Use this bin folder or major version; may be repeated", "DIR" },
        { "repeat", 0, 0, G_OPTION_ARG_STRING, &options->repeats_text, "Run each N times", "N" },
        { "list", 0, 0, G_OPTION_ARG_NONE, &options->list, "Name the scenarios, and run none",
          NULL },
        { "check", 0, 0, G_OPTION_ARG_NONE, &options->check, "Check the files, and run none",
          NULL },
        { "json", 0, 0, G_OPTION_ARG_FILENAME, &options->json, "Write the outcomes as JSON",
          "FILE" },
        { "keep", 0, 0, G_OPTION_ARG_NONE, &options->keep, "Keep the servers' files and logs",
          NULL },
        { "strict", 0, 0, G_OPTION_ARG_NONE, &options->strict, "Exit with 3 if any is skipped",
          NULL },
        { 0 },
    };
    const struct usage usage = {
        .command = "run",
        .operands = "PATH...",
        .summary = "Runs scenario files, and those under folders, each on throw-away servers.",
        .examples = "Examples:\n"
                    "  walfault run scenarios/\n"
                    "  walfault run scenarios/ --filter 'ack-*' --pg 15 --pg /opt/postgres/18/bin\n"
                    "  walfault run mine.yaml --repeat 20 --keep",
        .options = entries,
    };
    options->workers = MIN(g_get_num_processors(), WORKERS_MAX);
    options->repeats = 1;
    if (!parse_options(&usage, &options->arguments, error) ||
        !parse_number_option("-j", options->workers_text, 1, WORKERS_MAX, &options->workers,
                             error) ||
        !parse_number_option("--repeat", options->repeats_text, 1, REPEATS_MAX, &options->repeats,
                             error))
        return false;
    return options->arguments[1] ||
           bad_input(error,
                     "run needs a scenario file or a folder, as in: walfault run scenarios/");
}

static void list_scenarios(const GPtrArray *scenarios)
{
    for (guint i = 0; i < scenarios->len; i++) {
        const struct scenario *scenario = scenarios->pdata[i];
        const char *about = node_get_text(scenario->root, "about");
        g_autofree char *line = g_strdup_printf("%-32s %s", scenario->name, about ? about : "");
        g_autoptr(GString) printable = g_string_new(NULL);
        append_printable(printable, g_strchomp(g_strdelimit(line, "\n", ' ')), false);
        puts(printable->str);
    }
}

static GPtrArray *find_installations(char **wanted, GError **error)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func((GDestroyNotify)installation_free);
    for (guint i = 0; i < (wanted ? g_strv_length(wanted) : 1); i++) {
        struct installation *installation = installation_find(wanted ? wanted[i] : NULL, error);
        if (!installation)
            return NULL;
        g_ptr_array_add(found, installation);
    }
    return g_steal_pointer(&found);
}

static GPtrArray *run_on_local_clusters(struct loop *loop, const struct run_options *options,
                                        const GPtrArray *scenarios, GError **error)
{
    forget_postgres_environment();
    g_autoptr(GPtrArray) installations = find_installations(options->installations, error);
    g_autoptr(Workspace) workspace = installations ? workspace_new(options->keep, error) : NULL;
    if (!workspace)
        return NULL;
    if (options->keep)
        fprintf(stderr, "Keeping the servers' files and logs in %s\n", workspace->path);
    g_autoptr(GPtrArray) templates = g_ptr_array_new_with_free_func((GDestroyNotify)template_free);
    for (guint i = 0; i < installations->len; i++) {
        const struct installation *installation = installations->pdata[i];
        fprintf(stderr, "Running %u scenario%s on PostgreSQL %s\n", scenarios->len,
                plural(scenarios->len), installation->version);
        struct cluster_template *template = template_prepare(loop, installation, workspace, error);
        if (!template)
            return NULL;
        g_ptr_array_add(templates, template);
    }
    return suite_run(loop, &(struct suite_run){ scenarios, templates, (unsigned)options->repeats,
                                                (unsigned)options->workers, report_print_outcome });
}

static int run_scenarios(const struct run_options *options, const GPtrArray *scenarios)
{
    g_autoptr(GError) error = NULL;
    /* An earlier report must not pass for this run's, and a bad path is better known now. */
    if (options->json && !report_write(options->json, "", &error))
        return report_error(error);

    g_autoptr(Loop) loop = loop_new();
    g_autoptr(GPtrArray) outcomes = run_on_local_clusters(loop, options, scenarios, &error);
    if (loop->interrupted_by) {
        fputs("walfault: interrupted; the servers have been stopped\n", stderr);
        die_by_signal(loop->interrupted_by);
    }
    if (!outcomes)
        return report_error(error);

    report_print_summary(outcomes);
    enum status status = tally_outcomes(outcomes, options->strict).status;
    g_autofree char *json = report_as_json(outcomes);
    if (options->json && !report_write(options->json, json, &error))
        return status_worse(status, report_error(error));
    return status;
}

int command_run(char **arguments)
{
    g_autoptr(GError) error = NULL;
    g_auto(RunOptions) options = { .arguments = g_strdupv(arguments) };
    if (!read_options(&options, &error))
        return report_error(error);
    g_autoptr(GPtrArray) scenarios = suite_load(options.arguments + 1, options.filters, &error);
    if (!scenarios)
        return report_error(error);

    enum status status = STATUS_PASSED;
    if (options.list)
        list_scenarios(scenarios);
    else if (options.check)
        printf("%u scenario%s checked, and no mistake found\n", scenarios->len,
               plural(scenarios->len));
    else
        status = run_scenarios(&options, scenarios);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    set_error(&error, STATUS_NO_VERDICT, "cannot write to stdout: %s", g_strerror(errno));
    return status_worse(status, report_error(error));
}
