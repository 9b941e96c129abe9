#include "base/shard.h"
#include "base/text.h"
#include "cli/command.h"
#include "harness/report/report.h"
#include "harness/scenario/json_schema.h"
#include "harness/suite.h"
#include "harness/system/shortage.h"

#include <stdio.h>
#include <string.h>

enum { WORKERS_MAX = 256, REPEATS_MAX = 10000, RUNS_MAX = 1000000 };

enum format { FORMAT_JSON, FORMAT_JUNIT, FORMAT_HTML, FORMAT_COUNT };

struct run_options {
    char **arguments; /* the command's name, then the paths */
    char **filters;
    struct source_request servers;
    char *workers_text;
    char *repeats_text;
    char *shard_text;
    char *reports[FORMAT_COUNT];
    gboolean tap;
    gboolean list;
    gboolean check;
    gboolean schema;
    gboolean keep;
    gboolean strict;
    guint64 workers;
    guint64 repeats;
    struct shard shard;
};

static void run_options_clear(struct run_options *options)
{
    g_strfreev(options->arguments);
    g_strfreev(options->filters);
    source_request_clear(&options->servers);
    g_free(options->workers_text);
    g_free(options->repeats_text);
    g_free(options->shard_text);
    for (enum format format = 0; format < FORMAT_COUNT; format++)
        g_free(options->reports[format]);
}

typedef struct run_options RunOptions;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunOptions, run_options_clear)

static bool read_shard(struct run_options *options, GError **error)
{
    if (shard_parse(options->shard_text ? options->shard_text : "1/1", &options->shard, error))
        return true;
    g_prefix_error(error, "--shard: ");
    return false;
}

static bool check_report_paths(const struct run_options *options, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(options->reports); i++) {
        if (options->reports[i] && !report_check_path(options->reports[i], error))
            return false;
    }
    return true;
}

static bool read_options(struct run_options *options, GError **error)
{
    const GOptionEntry entries[] = {
        { "jobs", 'j', 0, G_OPTION_ARG_STRING, &options->workers_text,
          "Run N scenarios at once (default: two for each core)", "N" },
        { "filter", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options->filters,
          "Only scenarios whose name or path matches; may be repeated", "GLOB" },
        { "shard", 0, 0, G_OPTION_ARG_STRING, &options->shard_text,
          "Only the Kth of N shares of the scenarios", "K/N" },
        { "repeat", 0, 0, G_OPTION_ARG_STRING, &options->repeats_text, "Run each N times", "N" },
        { "list", 0, 0, G_OPTION_ARG_NONE, &options->list, "Name the scenarios, and run none",
          NULL },
        { "check", 0, 0, G_OPTION_ARG_NONE, &options->check, "Check the files, and run none",
          NULL },
        { "schema", 0, 0, G_OPTION_ARG_NONE, &options->schema,
          "Print the JSON Schema of scenario files, for editors", NULL },
        { "junit", 0, 0, G_OPTION_ARG_FILENAME, &options->reports[FORMAT_JUNIT],
          "Write the outcomes as JUnit XML", "FILE" },
        { "html", 0, 0, G_OPTION_ARG_FILENAME, &options->reports[FORMAT_HTML],
          "Write a page with a diagram of each scenario", "FILE" },
        { "json", 0, 0, G_OPTION_ARG_FILENAME, &options->reports[FORMAT_JSON],
          "Write the outcomes as JSON", "FILE" },
        { "tap", 0, 0, G_OPTION_ARG_NONE, &options->tap, "Print the outcomes as TAP", NULL },
        { "keep", 0, 0, G_OPTION_ARG_NONE, &options->keep, "Keep the servers' files and logs",
          NULL },
        { "strict", 0, 0, G_OPTION_ARG_NONE, &options->strict, "Exit with 3 if any is skipped",
          NULL },
        { 0 },
    };
    const struct usage usage = {
        .command = "run",
        .operands = "[PATH]...",
        .summary = "Runs scenario files, and those under folders. Without a path, it runs the "
                   "bundled scenarios.",
        .examples = "Examples:\n"
                    "  walfault run --list\n"
                    "  walfault run --filter 'ack-*' --pg 15 --pg /opt/postgres/18/bin\n"
                    "  walfault run --docker=postgres:17 --shard 1/3 --junit report.xml\n"
                    "  walfault run mine.yaml --repeat 20 --keep",
        .options = entries,
        .servers = &options->servers,
    };
    /* Scenarios spend much of their time waiting for servers. */
    options->workers = MIN(2 * g_get_num_processors(), WORKERS_MAX);
    options->repeats = 1;
    return parse_options(&usage, &options->arguments, error) &&
           parse_number_option("-j", options->workers_text, 1, WORKERS_MAX, &options->workers,
                               error) &&
           parse_number_option("--repeat", options->repeats_text, 1, REPEATS_MAX, &options->repeats,
                               error) &&
           read_shard(options, error) && check_report_paths(options, error);
}

static GPtrArray *load_scenarios(const struct run_options *options, GError **error)
{
    char **paths = options->arguments + 1;
    g_autofree char *bundled = *paths ? NULL : suite_find_bundled(error);
    if (!*paths && !bundled)
        return NULL;
    g_autoptr(GPtrArray) scenarios =
        suite_load(bundled ? (char *[]){ bundled, NULL } : paths, options->filters, error);
    char **images = options->servers.images;
    if (!scenarios && *paths && images && !**images && !g_file_test(*paths, G_FILE_TEST_EXISTS))
        error_append(error, "\nIf that is an image, write --docker=%s.", *paths);
    return scenarios && suite_keep_shard(scenarios, (unsigned)options->shard.number,
                                         (unsigned)options->shard.count, error)
               ? g_steal_pointer(&scenarios)
               : NULL;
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

static bool print_plainly(const struct outcome *outcome, unsigned number G_GNUC_UNUSED)
{
    report_print_outcome(outcome);
    return fflush(stdout) == 0;
}

static bool print_as_tap(const struct outcome *outcome, unsigned number)
{
    report_print_tap_outcome(outcome, number);
    return fflush(stdout) == 0;
}

static void announce(const struct source_set *set, unsigned count)
{
    if (set->workspace->keep)
        fprintf(stderr, "Keeping the servers' files and logs in %s\n", set->workspace->path);
    for (guint i = 0; i < set->sources->len; i++) {
        const struct source *source = set->sources->pdata[i];
        fprintf(stderr, "Running %u scenario%s on PostgreSQL %s (%s)\n", count, plural(count),
                source->version, source->origin);
    }
}

/* There can be outcomes and an error too, when something could not be cleaned up. */
static GPtrArray *run_on_servers(struct loop *loop, const struct run_options *options,
                                 const GPtrArray *scenarios, GError **error)
{
    g_autoptr(SourceSet) set = source_set_open(loop, &options->servers, options->keep, error);
    if (!set)
        return NULL;
    const struct suite_run run = {
        .scenarios = scenarios,
        .sources = set->sources,
        .repeats = (unsigned)options->repeats,
        /* A server's slots share one set of names. */
        .workers = options->servers.publisher ? 1 : (unsigned)options->workers,
        .keeps_timelines = options->reports[FORMAT_HTML] != NULL,
        .on_outcome = options->tap ? print_as_tap : print_plainly,
    };
    if ((guint64)scenarios->len * set->sources->len * run.repeats > RUNS_MAX) {
        set_error(error, STATUS_BAD_INPUT, "--repeat: over the limit of %d runs in all", RUNS_MAX);
        return NULL;
    }
    announce(set, scenarios->len);
    if (options->tap)
        report_print_tap_plan(suite_run_size(&run));
    GPtrArray *outcomes = suite_run(loop, &run);
    source_set_close(set, error);
    return outcomes;
}

static char *render(enum format format, const GPtrArray *outcomes)
{
    if (!outcomes)
        return g_strdup("");
    if (format == FORMAT_JSON)
        return report_as_json(outcomes);
    return format == FORMAT_JUNIT ? report_as_junit(outcomes, "run") : report_as_html(outcomes);
}

/* Without outcomes, it empties the files. One that fails does not keep the others back. */
static enum status write_reports(const struct run_options *options, const GPtrArray *outcomes)
{
    enum status status = STATUS_PASSED;
    for (enum format format = 0; format < FORMAT_COUNT; format++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *text = options->reports[format] ? render(format, outcomes) : NULL;
        if (text && !report_write(options->reports[format], text, &error))
            status = report_error(error);
    }
    return status;
}

/* A report of 0 bytes would only make its reader fail, and not say why. */
static enum status report_early_end(const struct run_options *options, const GError *error)
{
    enum status status = report_error(error);
    if (options->list || options->check)
        return status;
    g_autoptr(GPtrArray) outcomes = outcomes_of_early_end("run", error);
    return status_worse(status, write_reports(options, outcomes));
}

static enum status run_scenarios(const struct run_options *options, const GPtrArray *scenarios)
{
    g_autoptr(GError) error = NULL;
    guint64 runs = scenarios->len * options->repeats;
    if (!check_descriptors((unsigned)MIN(options->workers, runs), &error))
        return report_early_end(options, error);
    g_autoptr(Loop) loop = loop_new();
    g_autoptr(GPtrArray) outcomes = run_on_servers(loop, options, scenarios, &error);
    enum status status = error && outcomes ? report_error(error) : STATUS_PASSED;
    if (loop->interrupted_by) {
        g_clear_error(&error);
        set_error(&error, STATUS_NO_VERDICT, "interrupted");
        report_early_end(options, error);
        die_by_signal(loop->interrupted_by);
    }
    if (!outcomes)
        return report_early_end(options, error);
    status = status_worse(status, tally_outcomes(outcomes, options->strict).status);
    /* The run was stopped, and a report of a part of it could look like a pass. */
    if (ferror(stdout))
        return status;
    if (!options->tap)
        report_print_summary(outcomes);
    return status_worse(status, write_reports(options, outcomes));
}

int command_run(char **arguments)
{
    g_autoptr(GError) error = NULL;
    g_auto(RunOptions) options = { .arguments = g_strdupv(arguments) };
    if (!read_options(&options, &error))
        return report_error(error);
    if (options.schema) {
        g_autofree char *schema = scenario_json_schema();
        fputs(schema, stdout);
        return finish_output(STATUS_PASSED);
    }
    if (!options.list && !options.check && write_reports(&options, NULL) != STATUS_PASSED)
        return STATUS_NO_VERDICT;
    g_autoptr(GPtrArray) scenarios = load_scenarios(&options, &error);
    if (!scenarios)
        return report_early_end(&options, error);

    enum status status = STATUS_PASSED;
    if (options.list)
        list_scenarios(scenarios);
    else if (options.check)
        printf("%u scenario%s checked, and no mistake found\n", scenarios->len,
               plural(scenarios->len));
    else
        status = run_scenarios(&options, scenarios);
    return finish_output(status);
}
