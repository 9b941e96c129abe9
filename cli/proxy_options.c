#include "cli/proxy_options.h"

#include "cli/command.h"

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
    "  walfault proxy --control 8474";

void proxy_options_clear(struct proxy_options *options)
{
    char *const texts[] = { options->listen,   options->upstream,    options->control,
                            options->config,   options->log,         options->seed,
                            options->tls_cert, options->tls_key,     options->tls_root_out,
                            options->sslmode,  options->sslrootcert, options->sslcert,
                            options->sslkey };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(options->tls_hosts);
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

static bool check_combination(const struct proxy_options *options, GError **error)
{
    if (!options->listen != !options->upstream ||
        !(options->listen || options->control || options->config))
        return bad_input(error, "proxy needs --listen [HOST:]PORT and --upstream HOST:PORT%s",
                         options->listen || options->upstream ? "" : ", or --control, or --config");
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
    g_auto(GStrv) rest = g_strdupv(arguments);
    if (!parse_options(&usage, &rest, error))
        return false;
    if (rest[1])
        return bad_input(error, "unexpected \"%s\"; quote each rule, as in --rule 'drop ack'",
                         rest[1]);
    return check_combination(options, error) &&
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

bool proxy_options_plan(const struct proxy_options *options, struct member_plan *plan,
                        GError **error)
{
    plan->name = g_strdup(DEFAULT_PROXY_NAME);
    plan->is_postgres = true;
    if (!address_parse(&plan->listen, options->listen, "127.0.0.1", error)) {
        g_prefix_error(error, "--listen: ");
        return false;
    }
    if (!address_parse(&plan->upstream, options->upstream, NULL, error)) {
        g_prefix_error(error, "--upstream: ");
        return false;
    }
    if (plan->upstream.port == 0)
        return bad_input(error, "--upstream: a server cannot be on port 0");
    if (address_leads_to(&plan->upstream, &plan->listen))
        return bad_input(error, "--listen and --upstream are the same, so the proxy would "
                                "connect to itself");
    return add_rules(plan->rules, options->rule_sources, error);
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
    const struct upstream_tls_options given = { options->sslmode, options->sslrootcert,
                                                options->sslcert, options->sslkey };
    struct upstream_tls *tls = upstream_tls_new(&given, error);
    if (!tls)
        g_prefix_error(error, "TLS to the upstream: ");
    return tls;
}
