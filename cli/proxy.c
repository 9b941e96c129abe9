#include "base/loop.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/proxy_options.h"
#include "cli/proxy_ready.h"
#include "harness/servers/throwaway.h"
#include "proxy/control/config.h"
#include "proxy/control/server.h"

#include <errno.h>
#include <stdio.h>
#include <sys/resource.h>

/* Notes go to stderr, and records to the log. Both are written out after each batch of work. */
struct output {
    const char *log_name;
    FILE *log;
    bool unflushed;
    bool log_failed;
};

static void on_note(void *context, const char *line)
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

static void announce_member(const struct member *member)
{
    const GPtrArray *rules = member->rules->all;
    g_autofree char *listen = address_format(&member->listen);
    g_autofree char *upstream = address_format(&member->upstream);
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%s %s, relaying to %s, with %u rule%s",
                    member->enabled ? "listening on" : "disabled at", listen, upstream, rules->len,
                    plural(rules->len));
    bool uses_chance = false;
    for (guint i = 0; i < rules->len; i++)
        uses_chance |= rule_uses_chance(rules->pdata[i]);
    if (uses_chance)
        g_string_append_printf(line, " and --seed %" G_GUINT64_FORMAT, member->rules->seed);
    journal_note(&member_pool(member)->journal, 0, "%s", line->str);
}

static void announce_control(struct fleet *fleet, const struct control *control,
                             const struct address *address)
{
    g_autofree char *name = address_format(address);
    if (!control_is_local(control))
        journal_note(
            &fleet->journal, 0,
            "warning: the control API has no authentication, so anyone who can reach %s "
            "can disturb the traffic, and can open proxies to whatever this machine reaches",
            name);
    journal_note(&fleet->journal, 0, "control API at http://%s", name);
}

static void note_counts(const struct member *member)
{
    g_autoptr(GString) counts = g_string_new(NULL);
    for (guint i = 0; i < member->rules->all->len; i++) {
        rule_append_counts(g_string_truncate(counts, 0), member->rules->all->pdata[i]);
        journal_note(&member_pool(member)->journal, 0, "%s", counts->str);
    }
}

static bool start_control(struct fleet *fleet, const char *text, struct address *address,
                          struct control **control, GError **error)
{
    if (!address_parse(address, text, "127.0.0.1", error) ||
        !(*control = control_new(fleet, address, error))) {
        g_prefix_error(error, "--control: ");
        return false;
    }
    /* Whoever reaches the API from elsewhere will want to reach the proxies from there too. */
    if (!control_is_local(*control))
        fleet->listen_host = "0.0.0.0";
    return true;
}

/* What runs beside the proxies. */
struct service {
    struct proxy_options *options;
    struct loop *loop;
    struct fleet *fleet;
    struct throwaway *publisher;
    struct control *control;
    struct address control_address;
    struct client_tls *client_tls;
};

/* Stopping the publisher runs the loop, which must not happen once the control server is gone. */
static void service_clear(struct service *service)
{
    throwaway_free(service->publisher);
    control_free(service->control);
    address_clear(&service->control_address);
    client_tls_free(service->client_tls);
}

typedef struct service Service;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Service, service_clear)

static bool start_publisher(struct service *service, struct member_plan *plan, GError **error)
{
    struct proxy_options *options = service->options;
    service->publisher =
        throwaway_start(service->loop, &options->servers, options->settings, error);
    if (!service->publisher)
        return false;
    struct server *server = service->publisher->server;
    plan->upstream = (struct address){ g_strdup(server->host), server->port };
    if (!options->witness.sender_timeout)
        options->witness.setup.sender_timeout_us = server_sender_timeout(server);
    return true;
}

/* Files are written last, so that a second start by mistake does not wipe the first one's. */
static bool start_service(struct service *service, struct output *output, GError **error)
{
    struct proxy_options *options = service->options;
    struct fleet *fleet = service->fleet;
    g_autoptr(MemberPlan) plan = member_plan_new(fleet);
    if ((options->listen && !proxy_options_plan(options, plan, error)) ||
        (options->publishers && !start_publisher(service, plan, error)) ||
        (options->control && !start_control(fleet, options->control, &service->control_address,
                                            &service->control, error)) ||
        (options->listen && !fleet_add(fleet, plan, error)) ||
        (options->config && !config_load(fleet, options->config, error)) ||
        !proxy_options_client_tls(options, &service->client_tls, error) ||
        !open_log(output, error) || !witness_options_open(&options->witness, error))
        return false;
    fleet_set_client_tls(fleet, service->client_tls);
    return true;
}

/* The password is shown only if there is no other way to learn it. */
static void announce_publisher(const struct service *service, const struct readiness *readiness)
{
    struct journal *journal = &service->fleet->journal;
    journal_note(journal, 0, "started a throw-away PostgreSQL %s, whose log is %s",
                 readiness->publisher->source->version, readiness->publisher->log->path);
    g_autofree char *dsn = ready_dsn(readiness);
    if (!service->options->ready)
        journal_note(journal, 0, "connect to %s", dsn);
}

static bool announce(const struct service *service, GError **error)
{
    struct fleet *fleet = service->fleet;
    const struct member *own = fleet_find(fleet, DEFAULT_PROXY_NAME);
    const struct readiness readiness = {
        .listen = own ? &own->listen : NULL,
        .control = service->control ? &service->control_address : NULL,
        .publisher = service->publisher ? service->publisher->server : NULL,
    };
    for (guint i = 0; i < fleet->members->len; i++)
        announce_member(fleet->members->pdata[i]);
    if (service->control)
        announce_control(fleet, service->control, &service->control_address);
    if (service->publisher)
        announce_publisher(service, &readiness);
    journal_flush(&fleet->journal);
    return !service->options->ready ||
           ready_write(service->options->ready, &readiness, service->loop, error);
}

static bool run_service(const struct service *service, GError **error)
{
    if (service->publisher)
        loop_wait(service->loop, server_has_stopped, service->publisher->server, NEVER);
    else
        loop_run_until_interrupted(service->loop);
    if (service->options->ready)
        ready_remove(service->options->ready);

    struct fleet *fleet = service->fleet;
    for (guint i = 0; i < fleet->members->len; i++)
        member_enable(fleet, fleet->members->pdata[i], false, NULL);
    for (guint i = 0; i < fleet->members->len; i++)
        note_counts(fleet->members->pdata[i]);
    return !service->publisher ||
           ((service->loop->interrupted_by || throwaway_check(service->publisher, error)) &&
            throwaway_close(service->publisher, error));
}

static bool serve(struct proxy_options *options, struct loop *loop, struct fleet *fleet,
                  struct output *output, GError **error)
{
    g_auto(Service) service = { .options = options, .loop = loop, .fleet = fleet };
    bool has_started = start_service(&service, output, error);
    /* A signal during the publisher's start is as good an end as a later one. */
    if (loop->interrupted_by) {
        g_clear_error(error);
        return true;
    }
    return has_started && announce(&service, error) && run_service(&service, error);
}

static bool run_proxies(struct proxy_options *options, struct output *output, GError **error)
{
    guint64 seed = g_random_int();
    if (!parse_number_option("--seed", options->seed, 0, G_MAXUINT64, &seed, error))
        return false;
    g_autoptr(UpstreamTls) upstream_tls = proxy_options_upstream_tls(options, error);
    if (!upstream_tls)
        return false;
    raise_descriptor_limit();
    g_autoptr(Loop) loop = loop_new();
    g_autoptr(Fleet) fleet = fleet_new(&(struct fleet_setup){
        .base = loop->base,
        .sink = { .note = on_note,
                  .record = options->log ? write_record : NULL,
                  .flush = flush_output,
                  .context = output },
        .seed = seed,
        .witness = &options->witness.setup,
        .upstream_tls = upstream_tls,
    });
    return serve(options, loop, fleet, output, error);
}

int command_proxy(char **arguments)
{
    setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
    g_autoptr(GError) error = NULL;
    g_auto(ProxyOptions) options = { 0 };
    if (!proxy_options_read(&options, arguments, &error))
        return report_error(error);
    struct output output = { .log_name = options.log };
    if (!run_proxies(&options, &output, &error))
        return report_error(error);
    if (output.log && output.log != stdout)
        fclose(output.log);
    return output.log_failed || witness_options_failed(&options.witness) ? STATUS_NO_VERDICT
                                                                         : STATUS_PASSED;
}
