#include "harness/verify/suite/verify.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "harness/report/report.h"
#include "harness/system/shortage.h"
#include "harness/verify/model/settings/config.h"
#include "harness/verify/report/page.h"
#include "harness/verify/report/summary.h"
#include "harness/verify/suite/pool.h"

#include <stdio.h>
#include <unistd.h>

/* The value of one of verify_options on the command line. */
struct flag {
    char **texts;
    gboolean is_set;
};

struct command_line {
    char **arguments; /* the command's name, then the consumer */
    GArray *flags;
    char *config;
    char *recheck;
    gboolean init;
    struct source_request servers;
};

static void command_line_clear(struct command_line *line)
{
    for (guint i = 0; i < line->flags->len; i++)
        g_strfreev(g_array_index(line->flags, struct flag, i).texts);
    g_array_unref(line->flags);
    g_strfreev(line->arguments);
    g_free(line->config);
    g_free(line->recheck);
    source_request_clear(&line->servers);
}

typedef struct command_line CommandLine;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CommandLine, command_line_clear)

static GArray *new_entries(struct command_line *line)
{
    const GOptionEntry own[] = {
        { "config", 0, 0, G_OPTION_ARG_FILENAME, &line->config,
          "Read options from this file (default " CONFIG_NAME ", if it is there)", "FILE" },
        { "init", 0, 0, G_OPTION_ARG_NONE, &line->init,
          "Write a commented " CONFIG_NAME ", and run nothing", NULL },
        { "recheck", 0, 0, G_OPTION_ARG_FILENAME, &line->recheck,
          "Judge a saved history, with no server and no consumer", "FILE" },
    };
    GArray *entries = g_array_new(true, true, sizeof(GOptionEntry));
    while (verify_options[line->flags->len].name)
        g_array_set_size(line->flags, line->flags->len + 1);
    for (guint i = 0; i < line->flags->len; i++) {
        const struct verify_option *option = &verify_options[i];
        struct flag *flag = &g_array_index(line->flags, struct flag, i);
        bool is_switch = option->type == OPTION_FLAG;
        const GOptionEntry entry = {
            option->name,
            g_str_equal(option->name, "jobs") ? 'j' : 0,
            0,
            is_switch ? G_OPTION_ARG_NONE : G_OPTION_ARG_FILENAME_ARRAY,
            is_switch ? (void *)&flag->is_set : (void *)&flag->texts,
            option->help,
            option->operand,
        };
        if (!(option->traits & OPTION_NO_FLAG))
            g_array_append_val(entries, entry);
    }
    return g_array_append_vals(entries, own, G_N_ELEMENTS(own));
}

/* Alone, --strict must not take the next argument for its value. */
static void respell_strict(char **arguments)
{
    for (; *arguments && !g_str_equal(*arguments, "--"); arguments++) {
        if (g_str_equal(*arguments, "--strict")) {
            g_free(*arguments);
            *arguments = g_strdup("--strict=true");
        }
    }
}

static bool parse(struct command_line *line, GError **error)
{
    g_autoptr(GArray) entries = new_entries(line);
    const struct usage usage = {
        .command = "verify",
        .operands = "-- COMMAND...",
        .summary =
            "Crashes a consumer and its connections at every point that matters, and checks\n"
            "that nothing is lost or repeated. The consumer finds WALFAULT_DSN, WALFAULT_SLOT,\n"
            "WALFAULT_PUBLICATION and WALFAULT_SINK in its environment, or takes them as {dsn},\n"
            "{slot}, {publication} and {sink} in its arguments.",
        .examples = "Examples:\n"
                    "  walfault verify -- ./my-consumer\n"
                    "  walfault verify --sink http --expect exactly-once -- node notifier.js\n"
                    "  walfault verify --plugin test_decoding -- pg_recvlogical -d {dsn} -S {slot} "
                    "--start -f -\n"
                    "  walfault verify --init",
        .options = (const GOptionEntry *)entries->data,
        .servers = &line->servers,
    };
    respell_strict(line->arguments);
    return parse_options(&usage, &line->arguments, error);
}

static void give_flags(struct settings *settings, const struct command_line *line)
{
    if (line->arguments[1]) {
        settings_give(settings, option_find("consumer"), (const char *const *)line->arguments + 1,
                      "the consumer");
        settings_forget(settings, "directory");
    }
    for (guint i = 0; i < line->flags->len; i++) {
        const struct verify_option *option = &verify_options[i];
        const struct flag *flag = &g_array_index(line->flags, struct flag, i);
        g_autofree char *origin = g_strconcat("--", option->name, NULL);
        /* Of an option that takes one value, the last counts. */
        guint first =
            flag->texts && option->type < OPTION_WORDS ? g_strv_length(flag->texts) - 1 : 0;
        if (flag->is_set)
            settings_give(settings, option, (const char *[]){ "true", NULL }, origin);
        else if (flag->texts)
            settings_give(settings, option, (const char *const *)flag->texts + first, origin);
    }
}

/* "docker: true" is the default image, and "docker: false" none. */
static char **images_of(const struct settings *settings)
{
    bool wants_default = false;
    if (settings->images[0] && !parse_boolean(settings->images[0], &wants_default))
        return g_strdupv((char **)settings->images);
    return wants_default ? g_strdupv((char *[]){ "", NULL }) : NULL;
}

static bool choose_servers(struct source_request *servers, const struct settings *settings,
                           GError **error)
{
    if (servers->installations || servers->images || servers->publisher)
        return true;
    *servers = (struct source_request){
        .installations =
            settings->installations[0] ? g_strdupv((char **)settings->installations) : NULL,
        .images = images_of(settings),
        .publisher = g_strdup(settings->publisher),
        .subscriber = g_strdup(settings->subscriber),
    };
    return source_request_check(servers, error);
}

static char *as_junit(const struct verification *verification)
{
    return report_as_junit(verification->outcomes, "verify");
}

/* Without a verification it empties them, so that an earlier run's cannot pass for this one's. */
static enum status write_reports(const struct settings *settings,
                                 const struct verification *verification)
{
    const struct {
        const char *path;
        char *(*format)(const struct verification *verification);
    } reports[] = {
        { settings->json, summary_as_json },
        { settings->junit, as_junit },
        { settings->html, page_as_html },
    };
    enum status status = STATUS_PASSED;
    for (size_t i = 0; i < G_N_ELEMENTS(reports); i++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *text =
            verification && reports[i].path ? reports[i].format(verification) : NULL;
        if (reports[i].path && !report_write(reports[i].path, text ? text : "", &error))
            status = report_error(error);
    }
    return status;
}

static int report(const struct verification *verification)
{
    g_autofree char *text = summary_as_text(verification, terminal_wants_colour(STDOUT_FILENO));
    fputs(text, stdout);
    /* The verdict comes first, also where both streams go to one file. */
    fflush(stdout);
    if (verification->error)
        report_error(verification->error);
    enum status status = verification_status(verification);
    return finish_output(status_worse(status, write_reports(verification->settings, verification)));
}

static int verify(const struct settings *settings, const struct source_request *servers)
{
    g_autoptr(GError) error = NULL;
    if (write_reports(settings, NULL) != STATUS_PASSED)
        return STATUS_NO_VERDICT;
    if (!check_descriptors(pool_size_max(settings), &error))
        return report_error(error);
    g_autoptr(Loop) loop = loop_new();
    g_autoptr(Verification) verification = verify_consumer(loop, settings, servers);
    if (loop->interrupted_by) {
        write_reports(settings, verification);
        fputs("walfault: interrupted; the consumers and servers have been stopped\n", stderr);
        die_by_signal(loop->interrupted_by);
    }
    return report(verification);
}

static int recheck(struct settings *settings, const struct command_line *line)
{
    g_autoptr(GError) error = NULL;
    for (const struct verify_option *option = verify_options; option->name && !error; option++) {
        const struct flag *flag = &g_array_index(line->flags, struct flag, option - verify_options);
        bool is_given =
            flag->is_set || flag->texts || (option->type == OPTION_COMMAND && line->arguments[1]);
        if (is_given && (option->traits & OPTION_IN_TRIAL) && !g_str_equal(option->name, "strict"))
            settings_set_error(
                settings, option->name, &error,
                "--recheck runs nothing, and judges a history on the terms that are saved in it");
    }
    if (error || !settings_finish(settings, &error))
        return report_error(error);
    g_autoptr(Verification) verification = verify_history(settings, line->recheck);
    return report(verification);
}

static int write_example(const struct settings *settings, const char *path)
{
    g_autoptr(GError) error = NULL;
    if (!settings_write_example(settings, path, &error))
        return report_error(error);
    printf("Wrote %s. Edit it, then run: walfault verify\n", path);
    return finish_output(STATUS_PASSED);
}

int command_verify(char **arguments)
{
    g_autoptr(GError) error = NULL;
    g_auto(CommandLine) line = { g_strdupv(arguments),
                                 .flags = g_array_new(false, true, sizeof(struct flag)) };
    if (!parse(&line, &error))
        return report_error(error);
    g_autoptr(Settings) settings = settings_new();
    const char *config = line.config ? line.config : CONFIG_NAME;
    if (!line.init && (line.config || access(config, F_OK) == 0) &&
        !settings_load(settings, config, &error))
        return report_error(error);
    give_flags(settings, &line);
    if (line.init)
        return write_example(settings, config);
    if (line.recheck)
        return recheck(settings, &line);
    if (!settings_finish(settings, &error) || !choose_servers(&line.servers, settings, &error))
        return report_error(error);
    return verify(settings, &line.servers);
}
