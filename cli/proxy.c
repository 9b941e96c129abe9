#include "proxy/proxy.h"
#include "base/loop.h"
#include "base/text.h"
#include "cli/command.h"

#include <errno.h>
#include <stdio.h>
#include <sys/resource.h>

struct proxy_options {
    char *listen;
    char *upstream;
    char *log;
    char *seed;
    GPtrArray *rule_sources; /* the name and the value of each --rule and --rules, in order */
};

static void proxy_options_clear(struct proxy_options *options)
{
    g_free(options->listen);
    g_free(options->upstream);
    g_free(options->log);
    g_free(options->seed);
    g_ptr_array_unref(options->rule_sources);
}

typedef struct proxy_options ProxyOptions;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProxyOptions, proxy_options_clear)

static gboolean note_rule_source(const char *name, const char *value, void *context,
                                 GError **error G_GNUC_UNUSED)
{
    struct proxy_options *options = context;
    g_ptr_array_add(options->rule_sources, g_strdup(name));
    g_ptr_array_add(options->rule_sources, g_strdup(value));
    return true;
}

static bool read_options(struct proxy_options *options, char **arguments, GError **error)
{
    const GOptionEntry entries[] = {
        { "listen", 0, 0, G_OPTION_ARG_STRING, &options->listen,
          "Where clients connect; a bare port is on 127.0.0.1", "[HOST:]PORT" },
        { "upstream", 0, 0, G_OPTION_ARG_STRING, &options->upstream, "The PostgreSQL server",
          "HOST:PORT" },
        { "rule", 0, 0, G_OPTION_ARG_CALLBACK, (void *)note_rule_source,
          "Add a rule; may be repeated", "RULE" },
        { "rules", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, (void *)note_rule_source,
          "Add a file's rules, one a line", "FILE" },
        { "log", 0, 0, G_OPTION_ARG_FILENAME, &options->log,
          "Write each event as a line of JSON; - is stdout", "FILE" },
        { "seed", 0, 0, G_OPTION_ARG_STRING, &options->seed,
          "Make chance=, jitter= and corrupt repeatable", "N" },
        { 0 },
    };
    const struct usage usage = {
        .command = "proxy",
        .summary =
            "Relays connections to a PostgreSQL server, and applies rules to their messages.",
        .examples =
            "A rule is ACTION [before|inside|after] TARGET [KEY=VALUE]... "
            "[to FIELD=VALUE...]\n"
            "  actions  drop delay duplicate reorder set corrupt split throttle cut reset\n"
            "           freeze fail ping\n"
            "  targets  an event (begin, insert, commit, keepalive, ack, ...), or row txn\n"
            "           data copy query connect any\n"
            "  filters  table= slot= app= xid= gid= match=, or a field such as new.id=7\n"
            "  counters nth= skip= every= times= chance=\n\n"
            "Examples:\n"
            "  walfault proxy --listen 6432 --upstream localhost:5432 --rule 'drop ack'\n"
            "  walfault proxy --listen 6432 --upstream db:5432 --log - \\\n"
            "      --rule 'delay insert table=orders for=2s' --rule 'cut after commit nth=3'",
        .options = entries,
        .context = options,
    };
    g_auto(GStrv) rest = g_strdupv(arguments);
    if (!parse_options(&usage, &rest, error))
        return false;
    if (rest[1])
        return bad_input(error, "unexpected \"%s\"; quote each rule, as in --rule 'drop ack'",
                         rest[1]);
    if (!options->listen || !options->upstream)
        return bad_input(error, "proxy needs --listen [HOST:]PORT and --upstream HOST:PORT");
    return true;
}

static bool add_rules(struct rule_set *rules, const GPtrArray *sources, GError **error)
{
    for (guint i = 0; i < sources->len; i += 2) {
        const char *value = sources->pdata[i + 1];
        if (strcmp(sources->pdata[i], "--rules") == 0) {
            if (!rule_set_add_file(rules, value, error))
                return false;
        } else if (!rule_set_add(rules, value, error)) {
            g_prefix_error(error, "--rule: ");
            return false;
        }
    }
    return true;
}

static bool parse_addresses(const struct proxy_options *options, struct address *listen,
                            struct address *upstream, GError **error)
{
    if (!address_parse(listen, options->listen, "127.0.0.1", error)) {
        g_prefix_error(error, "--listen: ");
        return false;
    }
    if (!address_parse(upstream, options->upstream, NULL, error)) {
        g_prefix_error(error, "--upstream: ");
        return false;
    }
    if (upstream->port == 0)
        return bad_input(error, "--upstream: a server cannot be on port 0");
    bool is_self =
        strcmp(listen->host, upstream->host) == 0 ||
        (strcmp(listen->host, "127.0.0.1") == 0 && strcmp(upstream->host, "localhost") == 0);
    if (is_self && listen->port == upstream->port)
        return bad_input(error, "--listen and --upstream are the same, so the proxy would "
                                "connect to itself");
    return true;
}

/* Notes go to stderr, and records to the log. Both are written out after each batch of work. */
struct output {
    const char *log_name;
    FILE *log;
    bool unflushed;
    bool log_failed;
};

static void print_note(void *context, const char *line)
{
    ((struct output *)context)->unflushed = true;
    fprintf(stderr, "%s\n", line);
}

static void write_record(void *context, const char *line)
{
    struct output *output = context;
    output->unflushed = true;
    if (!output->log_failed) {
        fputs(line, output->log);
        fputc('\n', output->log);
    }
}

static void flush_output(void *context)
{
    struct output *output = context;
    if (!output->unflushed)
        return;
    output->unflushed = false;
    if (output->log && !output->log_failed && (fflush(output->log) != 0 || ferror(output->log))) {
        fprintf(stderr, "walfault: cannot write %s: %s; the log ends here, but relaying goes on\n",
                output->log_name, g_strerror(errno));
        output->log_failed = true;
    }
    fflush(stderr);
}

static bool open_log(struct output *output, GError **error)
{
    if (!output->log_name)
        return true;
    output->log = strcmp(output->log_name, "-") == 0 ? stdout : fopen(output->log_name, "we");
    return output->log ||
           bad_input(error, "--log: cannot open %s: %s", output->log_name, g_strerror(errno));
}

/* Each connection takes two descriptors, and the usual soft limit is 1024. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static void print_banner(const struct address *listen, const struct address *upstream,
                         const struct rule_set *rules)
{
    g_autofree char *listen_name = address_format(listen);
    g_autofree char *upstream_name = address_format(upstream);
    fprintf(stderr, "listening on %s, relaying to %s, with %u rule%s", listen_name, upstream_name,
            rules->all->len, plural(rules->all->len));
    bool uses_chance = false;
    for (guint i = 0; i < rules->all->len; i++)
        uses_chance |= rule_uses_chance(rules->all->pdata[i]);
    if (uses_chance)
        fprintf(stderr, " and --seed %" G_GUINT64_FORMAT, rules->seed);
    fputc('\n', stderr);
    fflush(stderr);
}

static void print_counts(const struct rule_set *rules)
{
    g_autoptr(GString) counts = g_string_new(NULL);
    for (guint i = 0; i < rules->all->len; i++) {
        rule_append_counts(counts, rules->all->pdata[i]);
        g_string_append_c(counts, '\n');
    }
    g_autoptr(GString) printable = g_string_new(NULL);
    append_printable(printable, counts->str, true);
    fputs(printable->str, stderr);
}

static bool serve(struct address *listen, const struct address *upstream, struct rule_set *rules,
                  struct output *output, GError **error)
{
    g_autoptr(Loop) loop = loop_new();
    const struct journal_sink sink = { print_note, output->log_name ? write_record : NULL,
                                       flush_output, output };
    g_autoptr(Proxy) proxy = proxy_new(loop->base, upstream, rules, sink);
    /* The log is opened last, so that a second start by mistake does not wipe the first one's. */
    if (!proxy_listen(proxy, listen, error) || !open_log(output, error))
        return false;
    print_banner(listen, upstream, rules);
    loop_run_until_interrupted(loop);
    return true;
}

int command_proxy(char **arguments)
{
    setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
    g_autoptr(GError) error = NULL;
    g_auto(ProxyOptions) options = { .rule_sources = g_ptr_array_new_with_free_func(g_free) };
    g_auto(Address) listen = { 0 };
    g_auto(Address) upstream = { 0 };
    guint64 seed = g_random_int();
    if (!read_options(&options, arguments, &error) ||
        !parse_addresses(&options, &listen, &upstream, &error) ||
        !parse_number_option("--seed", options.seed, 0, G_MAXUINT64, &seed, &error))
        return report_error(error);

    g_autoptr(RuleSet) rules = rule_set_new(seed);
    struct output output = { .log_name = options.log };
    raise_descriptor_limit();
    if (!add_rules(rules, options.rule_sources, &error) ||
        !serve(&listen, &upstream, rules, &output, &error))
        return report_error(error);
    print_counts(rules);
    if (output.log && output.log != stdout)
        fclose(output.log);
    return output.log_failed ? STATUS_NO_VERDICT : STATUS_PASSED;
}
