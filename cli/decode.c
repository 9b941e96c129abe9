#include "base/suggest.h"
#include "base/units.h"
#include "cli/command.h"
#include "decoder/events/scalars.h"
#include "harness/decode/capture/judge_file.h"
#include "harness/decode/capture/print_file.h"
#include "harness/decode/live/live.h"
#include "proxy/audit/audit.h"

#include <sys/stat.h>
#include <unistd.h>

struct decode_options {
    char **operands; /* after the command's name */
    char *format;
    gboolean keepalives;
    char *plugin;
    gboolean times;
    gboolean audit;
    gboolean diagnose;
    char *html;
    char *sender_timeout;

    char *slot;
    char **publications;
    gboolean create;
    char **plugin_options;
    char *ack;
    char *until;
    char *timeout;
};

static void decode_options_clear(struct decode_options *options)
{
    g_strfreev(options->operands);
    g_free(options->format);
    g_free(options->plugin);
    g_free(options->html);
    g_free(options->sender_timeout);
    g_free(options->slot);
    g_strfreev(options->publications);
    g_strfreev(options->plugin_options);
    g_free(options->ack);
    g_free(options->until);
    g_free(options->timeout);
}

typedef struct decode_options DecodeOptions;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DecodeOptions, decode_options_clear)

static bool read_options(struct decode_options *options, char **arguments, GError **error)
{
    const GOptionEntry entries[] = {
        { "slot", 0, 0, G_OPTION_ARG_STRING, &options->slot, "The slot to read", "NAME" },
        { "publication", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options->publications,
          "What pgoutput should send; may be repeated", "NAME" },
        { "create", 0, 0, G_OPTION_ARG_NONE, &options->create, "Create the slot if it is missing",
          NULL },
        { "plugin", 0, 0, G_OPTION_ARG_STRING, &options->plugin,
          "The plugin of a new slot (default pgoutput), or of a capture", "NAME" },
        { "option", 'o', 0, G_OPTION_ARG_STRING_ARRAY, &options->plugin_options,
          "Pass an option to the plugin; may be repeated", "KEY=VALUE" },
        { "ack", 0, 0, G_OPTION_ARG_STRING, &options->ack,
          "Move the slot: never (default), auto, or manual with Enter", "MODE" },
        { "until", 0, 0, G_OPTION_ARG_STRING, &options->until,
          "Stop after what was committed before this position", "LSN|now" },
        { "timeout", 0, 0, G_OPTION_ARG_STRING, &options->timeout,
          "Give up on a silent server (default 60s; 0 is never)", "DURATION" },
        { "format", 0, 0, G_OPTION_ARG_STRING, &options->format,
          "The default is text on a terminal, and else JSON lines", "json|text" },
        { "keepalives", 0, 0, G_OPTION_ARG_NONE, &options->keepalives,
          "Print keepalives and ACKs too", NULL },
        { "times", 0, 0, G_OPTION_ARG_NONE, &options->times,
          "Give each event of a capture its packet's time", NULL },
        { "diagnose", 0, 0, G_OPTION_ARG_NONE, &options->diagnose,
          "Name the cause for each slot of a capture that times out or is stuck", NULL },
        { "html", 0, 0, G_OPTION_ARG_FILENAME, &options->html,
          "Diagnose a capture, and draw it in this file", "FILE" },
        { "audit", 0, 0, G_OPTION_ARG_NONE, &options->audit,
          "Report a capture's skipped commits, repeats, timeouts and stuck slots", NULL },
        { "sender-timeout", 0, 0, G_OPTION_ARG_STRING, &options->sender_timeout,
          "The server's wal_sender_timeout, for --audit and --diagnose", "DURATION" },
        { 0 },
    };
    const struct usage usage = {
        .command = "decode",
        .operands = "DSN --slot NAME | FILE.pcap | -",
        .summary = "Prints the events in a replication slot, or in a packet capture.",
        .examples =
            "Examples:\n"
            "  walfault decode dbname=shop --slot orders --publication pub --until now\n"
            "  walfault decode dbname=shop --slot try --create --plugin wal2json --ack manual\n"
            "  walfault decode incident.pcap --diagnose --sender-timeout 60s\n"
            "  tcpdump -i lo -U -w - port 5432 | walfault decode - --keepalives",
        .options = entries,
    };
    g_auto(GStrv) rest = g_strdupv(arguments);
    if (!parse_options(&usage, &rest, error))
        return false;
    options->operands = g_strdupv(rest + 1);
    return !rest[1] || !rest[2] ||
           bad_input(error, "decode takes one DSN or one file; quote a DSN that holds spaces");
}

/* Leaves `*chosen` alone if the option was not given. */
static bool choose(const char *name, const char *text, const char *const *choices, unsigned *chosen,
                   GError **error)
{
    g_autoptr(GPtrArray) valid = g_ptr_array_new();
    for (unsigned i = 0; text && choices[i]; i++) {
        g_ptr_array_add(valid, (char *)choices[i]);
        if (g_ascii_strcasecmp(text, choices[i]) == 0) {
            *chosen = i;
            return true;
        }
    }
    g_autofree char *message = text ? unknown_word_message("value", text, valid) : NULL;
    return !text || bad_input(error, "%s: %s", name, message);
}

static bool decode_slot(const struct decode_options *options, struct printer *printer,
                        GError **error)
{
    static const char *const modes[] = {
        [ACK_NEVER] = "never", [ACK_AUTO] = "auto", [ACK_MANUAL] = "manual", NULL
    };
    if (options->times)
        return bad_input(error, "--times gives the times of a capture's packets; a slot has none");
    unsigned mode = ACK_NEVER;
    if (!choose("--ack", options->ack, modes, &mode, error))
        return false;
    struct slot_request request = {
        .dsn = options->operands[0] ? options->operands[0] : "",
        .slot = options->slot,
        .plugin = options->plugin,
        .publications = options->publications,
        .options = options->plugin_options,
        .create = options->create,
        .ack = mode,
        .until_now = options->until && g_ascii_strcasecmp(options->until, "now") == 0,
        .until = UINT64_MAX,
        .timeout_us = SECONDS(60),
    };
    if (options->until && !request.until_now && !lsn_parse(options->until, &request.until))
        return bad_input(error,
                         "--until: expected now, or a position such as 0/16B3748, not \"%s\"",
                         options->until);
    if (options->timeout && !parse_duration(options->timeout, &request.timeout_us))
        return bad_input(error, "--timeout: expected " DURATION_EXPECTED ", not \"%s\"",
                         options->timeout);
    for (char **option = request.options; option && *option; option++) {
        if (strcspn(*option, "=") == 0)
            return bad_input(error, "-o: expected KEY=VALUE, not \"%s\"", *option);
    }
    return live_decode(&request, printer, error);
}

static bool check_capture_options(const struct decode_options *options, GError **error)
{
    const char *path = options->operands[0];
    if (!path)
        return bad_input(error, "decode needs a DSN with --slot NAME, or a capture file\n"
                                "See walfault decode --help.");
    bool is_dsn = (strchr(path, '=') || strstr(path, "://")) && access(path, F_OK) != 0;
    if (is_dsn || options->publications || options->create || options->plugin_options ||
        options->ack || options->until || options->timeout)
        return bad_input(
            error,
            "to read from a server, decode needs --slot NAME; with a capture "
            "file it takes only --plugin, --format, --keepalives, --times, --audit, --diagnose, "
            "--html and --sender-timeout");
    return strcmp(path, "-") != 0 || !isatty(STDIN_FILENO) ||
           bad_input(error, "stdin is a terminal; pipe a capture in, as from tcpdump -U -w -");
}

static int decode_capture(const struct decode_options *options, struct printer *printer)
{
    g_autoptr(GError) error = NULL;
    if (!check_capture_options(options, &error))
        return report_error(error);
    enum status status = print_file(options->operands[0], options->plugin, printer, &error);
    return error ? report_error(error) : (int)status;
}

/* A capture of an incident cannot be made again. */
static bool check_page_path(const char *page, const char *capture, GError **error)
{
    struct stat files[2];
    bool is_same = page && stat(page, &files[0]) == 0 && stat(capture, &files[1]) == 0 &&
                   files[0].st_dev == files[1].st_dev && files[0].st_ino == files[1].st_ino;
    return !page || !(is_same || g_regex_match_simple("(?i)\\.pcap(ng)?$", page, G_REGEX_RAW, 0)) ||
           bad_input(error, "--html: the page would overwrite %s; name a file for it", page);
}

static int judge_capture(const struct decode_options *options, struct printer *printer)
{
    g_autoptr(GError) error = NULL;
    struct judge_request request = {
        .path = options->operands[0],
        .plugin = options->plugin,
        .audits = options->audit,
        .diagnoses = options->diagnose || options->html,
        .html = options->html,
    };
    if (options->slot)
        set_error(&error, STATUS_BAD_INPUT,
                  "%s reads a capture; for a live client, use walfault proxy %s",
                  options->html       ? "--html"
                  : options->diagnose ? "--diagnose"
                                      : "--audit",
                  request.diagnoses ? "--diagnose" : "--audit");
    if (error ||
        !audit_parse_options(request.audits || request.diagnoses, options->sender_timeout,
                             &request.sender_timeout_us, &error) ||
        !check_page_path(request.html, request.path ? request.path : "", &error) ||
        !check_capture_options(options, &error))
        return report_error(error);
    enum status status = judge_file(&request, printer, &error);
    return error ? report_error(error) : (int)status;
}

int command_decode(char **arguments)
{
    g_autoptr(GError) error = NULL;
    g_auto(DecodeOptions) options = { 0 };
    unsigned as_text = isatty(STDOUT_FILENO) == 1;
    if (!read_options(&options, arguments, &error) ||
        !choose("--format", options.format, (const char *[]){ "json", "text", NULL }, &as_text,
                &error))
        return report_error(error);

    g_auto(Printer) printer;
    printer_init(&printer, as_text, options.keepalives ? EVENTS_STREAM : EVENTS_DATA);
    printer.with_times = options.times;
    if (options.audit || options.diagnose || options.html || options.sender_timeout)
        return judge_capture(&options, &printer);
    if (!options.slot)
        return decode_capture(&options, &printer);
    return decode_slot(&options, &printer, &error) ? STATUS_PASSED : report_error(error);
}
