#include "cli/proxy_options.h"

#include "cli/command.h"
#include "harness/servers/server.h"

static const char examples[] =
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
    "      --rule 'delay insert table=orders for=2s' --rule 'cut after commit nth=3'\n"
    "  walfault proxy --control 8474\n"
    "  walfault proxy --pg --ready - --set wal_sender_timeout=2s";

void proxy_options_clear(struct proxy_options *options)
{
    char *const texts[] = { options->listen,   options->upstream,    options->control,
                            options->config,   options->log,         options->seed,
                            options->tls_cert, options->tls_key,     options->tls_root_out,
                            options->sslmode,  options->sslrootcert, options->sslcert,
                            options->sslkey,   options->ready };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(options->tls_hosts);
    source_request_clear(&options->servers);
    g_clear_pointer(&options->settings, g_ptr_array_unref);
    witness_options_clear(&options->witness);
    g_clear_pointer(&options->rule_sources, g_ptr_array_unref);
}

static gboolean note_rule_source(const char *name, const char *value, void *context,
                                 GError **error G_GNUC_UNUSED)
{
    struct proxy_options *options = context;
    g_ptr_array_add(options->rule_sources, g_strdup(name));
    g_ptr_array_add(options->rule_sources, g_strdup(value));
    return true;
}

/* Alone, --pg is the newest installation, and --docker the default image. */
static gboolean note_publisher(const char *name, const char *value, void *context,
                               GError **error G_GNUC_UNUSED)
{
    struct proxy_options *options = context;
    if (options->publishers++)
        return true;
    char *list[] = { (char *)(value ? value : ""), NULL };
    if (strcmp(name, "--docker") == 0)
        options->servers.images = g_strdupv(list);
    else if (*list[0])
        options->servers.installations = g_strdupv(list);
    return true;
}

static gboolean note_setting(const char *option, const char *text, void *context, GError **error)
{
    struct proxy_options *options = context;
    const char *value = strchr(text, '=');
    g_autofree char *name = g_strndup(text, strcspn(text, "="));
    if (!value || !is_setting_name(name)) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "%s: expected SETTING=VALUE, not \"%s\"", option, text);
        return false;
    }
    g_ptr_array_add(options->settings, g_steal_pointer(&name));
    g_ptr_array_add(options->settings, g_strdup(value + 1));
    return true;
}

static bool check_publisher(const struct proxy_options *options, GError **error)
{
    if (options->publishers + (options->upstream != NULL) > 1)
        return bad_input(error, "--upstream, --pg and --docker each say which server is behind the "
                                "proxy; give only one of them, once");
    if (options->publishers)
        return true;
    if (options->settings->len)
        return bad_input(error, "--set is for the throw-away publisher of --pg or --docker");
    if (!options->listen != !options->upstream ||
        !(options->listen || options->control || options->config))
        return bad_input(
            error, "proxy needs --listen [HOST:]PORT and --upstream HOST:PORT%s",
            options->upstream ? ""
            : options->listen
                ? ", or --pg or --docker for a throw-away server"
                : ", or --control, or --config, or --pg or --docker for a throw-away server");
    return true;
}

/* On stdout, the log can follow the line. */
static bool check_ready(const struct proxy_options *options, GError **error)
{
    const char *ready = options->ready;
    if (ready && g_strcmp0(ready, options->witness.capture) == 0)
        return bad_input(error, "--ready and --capture cannot both write to %s", ready);
    return !ready || strcmp(ready, "-") == 0 || g_strcmp0(ready, options->log) != 0 ||
           bad_input(error, "--ready and --log cannot both write to %s", ready);
}

static void choose_free_ports(struct proxy_options *options)
{
    if (!options->listen)
        options->listen = g_strdup("0");
    if (!options->control)
        options->control = g_strdup("0");
}

static bool check_combination(const struct proxy_options *options, GError **error)
{
    if (options->rule_sources->len && !options->listen)
        return bad_input(error, "--rule and --rules are for the proxy of --listen and --upstream; "
                                "other proxies get theirs from --config or the control API");
    if (options->tls_key && !options->tls_cert)
        return bad_input(error, "--tls-key needs --tls-cert");
    if (options->sslkey && !options->sslcert)
        return bad_input(error, "--upstream-sslkey needs --upstream-sslcert");
    return !options->tls_cert || !(options->tls_hosts || options->tls_root_out) ||
           bad_input(error, "--tls-host and --tls-root-out are for a generated certificate, so "
                            "they do not go with --tls-cert");
}

bool proxy_options_read(struct proxy_options *options, char **arguments, GError **error)
{
    const GOptionEntry entries[] = {
        { "listen", 0, 0, G_OPTION_ARG_STRING, &options->listen,
          "Where clients connect; a bare port is on 127.0.0.1", "[HOST:]PORT" },
        { "upstream", 0, 0, G_OPTION_ARG_STRING, &options->upstream, "The PostgreSQL server",
          "HOST:PORT" },
        { "pg", 0, G_OPTION_FLAG_OPTIONAL_ARG | G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK,
          (void *)note_publisher,
          "Start a throw-away server of this bin folder or major version; alone, the newest",
          "DIR" },
        { "docker", 0, G_OPTION_FLAG_OPTIONAL_ARG, G_OPTION_ARG_CALLBACK, (void *)note_publisher,
          "Start one in a container; alone, --docker takes the image postgres", "IMAGE" },
        { "set", 0, 0, G_OPTION_ARG_CALLBACK, (void *)note_setting,
          "A setting of that server; may be repeated", "SETTING=VALUE" },
        { "ready", 0, 0, G_OPTION_ARG_FILENAME, &options->ready,
          "Write the DSN and the control address as a line of JSON; - is stdout", "FILE" },
        { "rule", 0, 0, G_OPTION_ARG_CALLBACK, (void *)note_rule_source,
          "Add a rule; may be repeated", "RULE" },
        { "rules", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, (void *)note_rule_source,
          "Add a file's rules, one a line", "FILE" },
        { "control", 0, 0, G_OPTION_ARG_STRING, &options->control,
          "Serve Toxiproxy's API, rules and metrics over HTTP", "[HOST:]PORT" },
        { "config", 0, 0, G_OPTION_ARG_FILENAME, &options->config,
          "Start the proxies of a JSON file like Toxiproxy's", "FILE" },
        { "log", 0, 0, G_OPTION_ARG_FILENAME, &options->log,
          "Write each event as a line of JSON; - is stdout", "FILE" },
        WITNESS_OPTION_ENTRIES(&options->witness),
        { "seed", 0, 0, G_OPTION_ARG_STRING, &options->seed,
          "Make chance=, jitter= and corrupt repeatable", "N" },
        { "tls", 0, 0, G_OPTION_ARG_NONE, &options->tls,
          "Offer clients TLS, with a generated certificate", NULL },
        { "tls-host", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options->tls_hosts,
          "Add a name to that certificate; may be repeated", "HOST" },
        { "tls-root-out", 0, 0, G_OPTION_ARG_FILENAME, &options->tls_root_out,
          "Write its root, for a client's sslrootcert", "FILE" },
        { "tls-cert", 0, 0, G_OPTION_ARG_FILENAME, &options->tls_cert,
          "Offer clients TLS, with this certificate", "FILE" },
        { "tls-key", 0, 0, G_OPTION_ARG_FILENAME, &options->tls_key, "Its key", "FILE" },
        { "tls-required", 0, 0, G_OPTION_ARG_NONE, &options->tls_required,
          "Refuse clients that do not use TLS", NULL },
        { "upstream-sslmode", 0, 0, G_OPTION_ARG_STRING, &options->sslmode,
          "As libpq's sslmode; the default is prefer", "MODE" },
        { "upstream-sslrootcert", 0, 0, G_OPTION_ARG_FILENAME, &options->sslrootcert,
          "The roots that vouch for the server, or system", "FILE" },
        { "upstream-sslcert", 0, 0, G_OPTION_ARG_FILENAME, &options->sslcert,
          "A certificate to show the server", "FILE" },
        { "upstream-sslkey", 0, 0, G_OPTION_ARG_FILENAME, &options->sslkey, "Its key", "FILE" },
        { 0 },
    };
    const struct usage usage = {
        .command = "proxy",
        .summary =
            "Relays connections to a PostgreSQL server, and applies rules to their messages.",
        .examples = examples,
        .options = entries,
        .context = options,
    };
    options->rule_sources = g_ptr_array_new_with_free_func(g_free);
    options->settings = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) rest = g_strdupv(arguments);
    if (!parse_options(&usage, &rest, error))
        return false;
    if (rest[1])
        return bad_input(error, "unexpected \"%s\"; quote each rule, as in --rule 'drop ack'",
                         rest[1]);
    if (options->publishers)
        choose_free_ports(options);
    return check_publisher(options, error) && check_combination(options, error) &&
           check_ready(options, error) &&
           witness_options_check(&options->witness, options->log, error);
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

static bool plan_upstream(const char *text, struct member_plan *plan, GError **error)
{
    if (!address_parse(&plan->upstream, text, NULL, error)) {
        g_prefix_error(error, "--upstream: ");
        return false;
    }
    if (plan->upstream.port == 0)
        return bad_input(error, "--upstream: a server cannot be on port 0");
    return !address_leads_to(&plan->upstream, &plan->listen) ||
           bad_input(error, "--listen and --upstream are the same, so the proxy would "
                            "connect to itself");
}

bool proxy_options_plan(const struct proxy_options *options, struct member_plan *plan,
                        GError **error)
{
    plan->name = g_strdup(DEFAULT_PROXY_NAME);
    plan->is_postgres = true;
    if (!address_parse(&plan->listen, options->listen, "127.0.0.1", error)) {
        g_prefix_error(error, "--listen: ");
        return false;
    }
    return (!options->upstream || plan_upstream(options->upstream, plan, error)) &&
           add_rules(plan->rules, options->rule_sources, error);
}

static struct client_tls *generate_client_tls(const struct proxy_options *options, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "localhost");
    g_strv_builder_add(builder, "127.0.0.1");
    g_strv_builder_add(builder, "::1");
    g_auto(Address) listen = { 0 };
    if (options->listen && address_parse(&listen, options->listen, NULL, NULL))
        g_strv_builder_add(builder, listen.host);
    for (char **host = options->tls_hosts; host && *host; host++)
        g_strv_builder_add(builder, *host);
    g_auto(GStrv) hosts = g_strv_builder_end(builder);
    return client_tls_generate((const char *const *)hosts, options->tls_root_out, error);
}

bool proxy_options_client_tls(const struct proxy_options *options, struct client_tls **tls,
                              GError **error)
{
    if (options->tls_cert)
        *tls = client_tls_load(options->tls_cert, options->tls_key, error);
    else if (options->tls || options->tls_required || options->tls_hosts || options->tls_root_out)
        *tls = generate_client_tls(options, error);
    else
        return true;
    if (*tls)
        (*tls)->required = options->tls_required;
    return *tls != NULL;
}

struct upstream_tls *proxy_options_upstream_tls(const struct proxy_options *options, GError **error)
{
    const struct upstream_tls_options given = {
        .sslmode = options->sslmode,
        .sslrootcert = options->sslrootcert,
        .sslcert = options->sslcert,
        .sslkey = options->sslkey,
    };
    struct upstream_tls *tls = upstream_tls_new(&given, error);
    if (!tls)
        g_prefix_error(error, "TLS to the upstream: ");
    return tls;
}
