/* The options of `verify`. A new one is a row here and a member of struct settings. */
#include "harness/verify/model/settings/settings.h"

#include "base/suggest.h"
#include "base/units.h"
#include "harness/report/report.h"
#include "harness/servers/server.h"

enum { LARGE_ROWS_MAX = 1000000, JOBS_MAX = 256 };

const char *const promise_names[] = { "at-least-once", "exactly-once", "at-most-once", NULL };

static bool check_promise(const char *text, GError **error)
{
    return check_choice("promise", text, promise_names, error);
}

static bool check_strict(const char *text, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (enum problem advice = ADVICE_HALF_OPEN; advice < PROBLEM_COUNT; advice++) {
        if (words_include((const char *[]){ text, NULL }, problems[advice].name))
            return true;
        g_ptr_array_add(names, (char *)problems[advice].name);
    }
    g_autofree char *message = unknown_word_message("advice", text, names);
    return parse_boolean(text, &(bool){ false }) || bad_input(error, "%s", message);
}

static bool check_pattern(const char *pattern, const char *expected, const char *text,
                          GError **error)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0) ||
           bad_input(error, "expected %s, not \"%s\"", expected, text);
}

static bool check_slot_name(const char *text, GError **error)
{
    return check_pattern("^([a-z0-9_]|{(trial|database|user)}){1,63}\\z",
                         "up to 63 lower-case letters, digits and underscores, or {trial}, "
                         "{database} or {user}",
                         text, error);
}

static bool check_holds(const char *text, GError **error)
{
    return check_choice("kind of contents", text, (const char *[]){ "log", "rows", NULL }, error);
}

static bool check_name(const char *text, GError **error)
{
    return check_pattern("^.{1,63}\\z", "a name of up to 63 bytes", text, error);
}

static bool check_dedupe(const char *text, GError **error)
{
    return check_pattern("(?i)^(none|header:[\\w-]+|json:.+)\\z", "header:NAME, json:FIELD or none",
                         text, error);
}

static bool check_setting(const char *text, GError **error)
{
    g_autofree char *name = g_strndup(text, strcspn(text, "="));
    return (strchr(text, '=') && is_setting_name(name)) ||
           bad_input(error, "expected SETTING=VALUE, not \"%s\"", text);
}

static bool check_address(const char *text, GError **error)
{
    g_auto(Address) address = { 0 };
    return address_parse(&address, text, "127.0.0.1", error);
}

static bool check_large_rows(const char *text, GError **error)
{
    return parse_count_within(text, 1, LARGE_ROWS_MAX, NULL, error);
}

static bool check_jobs(const char *text, GError **error)
{
    return parse_count_within(text, 1, JOBS_MAX, NULL, error);
}

static bool check_patience(const char *text, GError **error)
{
    int64_t duration_us = 0;
    return (parse_duration(text, &duration_us) && duration_us >= SECONDS(1) &&
            duration_us <= SECONDS(86400)) ||
           bad_input(error, "expected a duration from 1s to 24h, not \"%s\"", text);
}

#define AT(member) offsetof(struct settings, member)
#define TRIAL OPTION_IN_TRIAL

const struct verify_option verify_options[] = {
    { "consumer", OPTION_COMMAND, TRIAL | OPTION_NO_FLAG, AT(consumer), "COMMAND",
      "The program and its arguments, or one line for the shell",
      .example = "[./my-consumer, --source, \"{dsn}\", --slot, \"{slot}\"]" },
    { "directory", OPTION_PATH, TRIAL, AT(directory), "DIR", "Run the consumer and the hooks here",
      "app", .fallback = "." },
    { "sink", OPTION_TEXT, TRIAL, AT(sink), "KIND",
      "Where it delivers: stdout (default), file, http, postgres or command", "http",
      .fallback = "stdout" },
    { "expect", OPTION_TEXT, TRIAL, AT(promise_name), "PROMISE",
      "at-least-once (default), exactly-once or at-most-once", "exactly-once", "at-least-once",
      .check = check_promise },
    { "plugin", OPTION_TEXT, TRIAL, AT(plugin), "NAME", "The slot's plugin (default pgoutput)",
      "wal2json", "pgoutput", .check = check_name },
    { "slot", OPTION_TEXT, TRIAL, AT(slot), "NAME",
      "The slot's name; may hold {trial} or {database}", "my_slot", .check = check_slot_name },
    { "publication", OPTION_TEXT, TRIAL, AT(publication), "NAME",
      "The publication's name (default walfault); may hold them too", "my_publication", "walfault",
      .check = check_name },
    { "batch", OPTION_FLAG, TRIAL, AT(batch), NULL, "It is a job that exits when it has caught up",
      .example = "true" },
    { "own-slot", OPTION_FLAG, TRIAL, AT(own_slot), NULL,
      "It creates its slot, and copies existing rows first", .example = "true" },
    { "no-copy", OPTION_FLAG, TRIAL, AT(no_copy), NULL,
      "It creates its slot, and wants only the changes from then on", .example = "true" },
    { "template", OPTION_PATH, TRIAL, AT(template), "FILE",
      "Fill in this file's placeholders for each trial; the copy is {config}",
      .example = "consumer.conf" },
    { "setup", OPTION_TEXT, TRIAL, AT(setup), "COMMAND", "Run this before each trial",
      .example = "./create-topic {trial}" },
    { "teardown", OPTION_TEXT, TRIAL, AT(teardown), "COMMAND", "Run this after each trial",
      .example = "./delete-topic {trial}" },
    { "kill", OPTION_TEXT, TRIAL, AT(kill), "COMMAND",
      "Send {signal} to a consumer that is not our child",
      .example = "docker kill --signal {signal} {trial}" },
    { "listen", OPTION_TEXT, TRIAL, AT(listen), "HOST",
      "Where the proxy and the sink listen (default 127.0.0.1)", "172.17.0.1",
      .fallback = "127.0.0.1" },
    { "advertise", OPTION_TEXT, TRIAL, AT(advertise), "HOST",
      "The name by which the consumer reaches them", .example = "host.docker.internal" },
    { "require-scram", OPTION_FLAG, TRIAL, AT(require_scram), NULL,
      "Accept only SCRAM-SHA-256 from the consumer", .example = "true" },
    { "require-tls", OPTION_FLAG, TRIAL, AT(require_tls), NULL,
      "Accept only TLS from the consumer; the certificate is {root_cert}", .example = "true" },
    { "schema", OPTION_PATH, TRIAL, AT(schema), "FILE",
      "SQL that creates the consumer's own tables", .example = "schema.sql" },
    { "workload", OPTION_PATH, TRIAL, AT(workload), "FILE",
      "SQL to run instead of the built-in workload, with a {token} in each change",
      .example = "workload.sql" },
    { "without", OPTION_WORDS, TRIAL, AT(without), "PART,...",
      "Leave out these parts of the workload, or kinds of fault",
      .example = "[truncate, keyless]" },
    { "large-rows", OPTION_COUNT, TRIAL, AT(large_rows), "N",
      "The rows of the large transaction (default 1000)", "10000", "1000",
      .check = check_large_rows },
    { "set", OPTION_PAIRS, TRIAL, AT(server_settings), "SETTING=VALUE",
      "A setting of the publisher; may be repeated", "{wal_sender_timeout: 2s}",
      .check = check_setting },
    { "sink-delay", OPTION_DURATION, TRIAL, AT(sink_delay_us), "DURATION",
      "Make each delivery take this long", .example = "1ms" },
    { "dedupe", OPTION_TEXT, TRIAL, AT(dedupe), "KEY",
      "The http sink's key: header:NAME (default header:Idempotency-Key), json:FIELD or none",
      "json:id", "header:Idempotency-Key", check_dedupe, "http" },
    { "sink-reply", OPTION_PATH, TRIAL, AT(sink_reply), "FILE", "What the http sink answers",
      "reply.json", .sink = "http" },
    { "sink-refusal", OPTION_PATH, TRIAL, AT(sink_refusal), "FILE",
      "What the http sink answers, with status 200, when it has not stored a delivery",
      "refusal.json", .sink = "http" },
    { "compare", OPTION_TEXT, TRIAL, AT(compare), "QUERY",
      "Compare this query's rows on the postgres sink, instead of all tables",
      "select id, status from orders", .sink = "postgres" },
    { "sink-set", OPTION_PAIRS, TRIAL, AT(sink_settings), "SETTING=VALUE",
      "A setting of the postgres sink's server; may be repeated",
      "{shared_preload_libraries: pglogical}", .check = check_setting, .sink = "postgres" },
    { "sink-holds", OPTION_TEXT, TRIAL, AT(sink_holds), "log|rows",
      "What --sink-read prints: all that was delivered (default), or the present rows", "rows",
      "log", check_holds, "command" },
    { "sink-read", OPTION_TEXT, TRIAL, AT(sink_read), "COMMAND",
      "Prints all that the command sink holds", "redis-cli --raw xrange {sink} - +",
      .sink = "command" },
    { "sink-upstream", OPTION_TEXT, TRIAL, AT(sink_upstream), "HOST:PORT",
      "The command sink's service, to be reached through {sink_address}", "127.0.0.1:6379",
      .check = check_address, .sink = "command" },
    { "patience", OPTION_DURATION, TRIAL, AT(patience_us), "DURATION",
      "How long it may make no progress (default 25s)", "90s", "25s", .check = check_patience },
    { "grace", OPTION_DURATION, TRIAL, AT(grace_us), "DURATION",
      "How long after later changes an acknowledged one may still arrive", .example = "30s" },
    { "budget", OPTION_LIMIT, 0, AT(budget_us), "DURATION",
      "Start no trial after this long (default 60s); none runs the whole plan", "5min",
      .fallback = "60s" },
    { "explore", OPTION_DURATION, 0, AT(explore_us), "DURATION",
      "After the plan, try random trials of several faults for this long", .example = "10min" },
    { "jobs", OPTION_COUNT, 0, AT(jobs), "N",
      "Run at most N consumers at once (default: by the number of cores)", "1",
      .check = check_jobs },
    { "seed", OPTION_COUNT, 0, AT(seed), "N",
      "Shuffle trials of equal priority (default 0: do not), and seed --explore", .example = "7" },
    { "shard", OPTION_TEXT, 0, AT(shard_text), "K/N", "Run only the Kth of N shares of the plan",
      "2/4", .fallback = "1/1" },
    { "only", OPTION_WORDS, 0, AT(only), "FAULT,...", "Try only these kinds of fault",
      .example = "[kill, cut]" },
    { "failover", OPTION_FLAG, 0, AT(failover), NULL,
      "Also promote a standby, and drop and recreate the slot", .example = "true" },
    { "fail-fast", OPTION_FLAG, 0, AT(fail_fast), NULL, "Stop at the first finding",
      .example = "true" },
    { "strict", OPTION_WORDS, TRIAL, AT(strict), "KIND,...",
      "Fail on these kinds of advice too; alone, or true, on all", "[out-of-order]",
      .check = check_strict },
    { "verbose", OPTION_FLAG, 0, AT(verbose), NULL,
      "Print longer stories, and list all that was and was not tried", .example = "true" },
    { "out", OPTION_PATH, 0, AT(out), "DIR",
      "Save replays, histories and logs here (default walfault-out)", "build/replays",
      .fallback = "walfault-out" },
    { "json", OPTION_PATH, 0, AT(json), "FILE", "Write the verdict as JSON",
      .check = report_check_path, .example = "verify.json" },
    { "junit", OPTION_PATH, 0, AT(junit), "FILE", "Write the trials as JUnit XML",
      .check = report_check_path, .example = "verify.xml" },
    { "html", OPTION_PATH, 0, AT(html), "FILE", "Write a page that draws each finding",
      .check = report_check_path, .example = "verify.html" },
    { "pg", OPTION_TEXTS, OPTION_NO_FLAG, AT(installations), "DIR",
      "Use these bin folders or major versions", .example = "[15, 18]" },
    { "docker", OPTION_TEXTS, OPTION_NO_FLAG, AT(images), "IMAGE",
      "Use containers of these images; true is the default image", .example = "postgres:18" },
    { "publisher", OPTION_TEXT, OPTION_NO_FLAG, AT(publisher), "DSN",
      "Use a scratch database on this server", .example = "postgresql://postgres@localhost" },
    { "subscriber", OPTION_TEXT, OPTION_NO_FLAG, AT(subscriber), "DSN",
      "And one on this server as the postgres sink",
      .example = "postgresql://postgres@localhost:5433" },
    { 0 },
};
