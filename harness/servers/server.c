#include "harness/servers/server.h"

#include "decoder/wire/command.h"
#include "harness/system/files.h"
#include "proxy/net/address.h"

#include <errno.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* Fast and quiet, with everything that logical replication can use turned on. */
static const char default_settings[] = "wal_level = logical\n"
                                       "max_prepared_transactions = 10\n"
                                       "max_worker_processes = 16\n"
                                       "max_logical_replication_workers = 8\n"
                                       "max_connections = 40\n"
                                       "shared_buffers = 16MB\n"
                                       "dynamic_shared_memory_type = mmap\n"
                                       "fsync = off\n"
                                       "autovacuum = off\n"
                                       "jit = off\n"
                                       "wal_writer_delay = 10ms\n"
                                       "wal_retrieve_retry_interval = 50ms\n"
                                       "timezone = UTC\n"
                                       "log_timezone = UTC\n"
                                       "log_line_prefix = '%m [%p] %e '\n"
                                       "log_checkpoints = off\n"
                                       "log_replication_commands = on\n";

bool is_setting_name(const char *name)
{
    return g_regex_match_simple("^[A-Za-z_]\\w*(\\.[A-Za-z_]\\w*)?\\z", name, G_REGEX_RAW, 0);
}

static void append_setting(GString *config, const char *name, const char *value)
{
    g_autoptr(GString) escaped = g_string_new(value);
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, "\n", "\\n", 0);
    g_string_append_printf(config, "%s = ", name);
    append_quoted(config, escaped->str, '\'');
    g_string_append_c(config, '\n');
}

static bool write_config(const struct server *server, const GPtrArray *settings, GError **error)
{
    g_autoptr(GString) config = g_string_new(default_settings);
    for (guint i = 0; settings && i < settings->len; i += 2)
        append_setting(config, settings->pdata[i], settings->pdata[i + 1]);
    /* These come last, since the harness could not reach a server that changed them. */
    g_string_append_printf(config,
                           "listen_addresses = '127.0.0.1'\nport = %u\n"
                           "unix_socket_directories = ''\nlogging_collector = off\n"
                           "log_destination = stderr\n",
                           server->port);
    g_autofree char *path = g_build_filename(server->data, "postgresql.conf", NULL);
    return write_private_file(path, config->str, &server->template->workspace->account, error);
}

/* A socket that is bound but does not listen keeps the port from being given to anyone else, and
 * with SO_REUSEADDR it does not stand in the server's way. */
static bool reserve_port(struct server *server, GError **error)
{
    const struct sockaddr_in any_port = { .sin_family = AF_INET,
                                          .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    server->port_fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (server->port_fd < 0 || evutil_make_listen_socket_reuseable(server->port_fd) != 0 ||
        bind(server->port_fd, (const struct sockaddr *)&any_port, sizeof any_port) != 0)
        return no_verdict(error, "cannot get a port for the %s: %s", server->name,
                          g_strerror(errno));
    server->port = socket_port(server->port_fd);
    return true;
}

static bool launch(struct server *server, GError **error)
{
    const struct cluster_template *template = server->template;
    g_autofree char *postgres = installation_program(template->installation, "postgres");
    g_auto(GStrv) environment =
        g_environ_setenv(g_get_environ(), "PGPASSWORD", template->password, true);
    environment = g_environ_setenv(environment, "LC_ALL", "C", true);
    const struct launch launch = {
        .arguments = (const char *[]){ postgres, "-D", server->data, NULL },
        .environment = environment,
        .directory = server->data,
        .account = &template->workspace->account,
        .stdout_fd = server->log->fd,
        .stderr_fd = server->log->fd,
        .orphan_signal = SIGQUIT,
    };
    return process_start(&server->process, &launch, error);
}

struct server *server_new(struct loop *loop, const struct cluster_template *template,
                          const char *directory, const char *name, const GPtrArray *settings,
                          GError **error)
{
    struct server *server = g_new(struct server, 1);
    *server = (struct server){
        .loop = loop,
        .template = template,
        .name = g_strdup(name),
        .data = g_build_filename(directory, name, NULL),
        .port_fd = -1,
    };
    g_autofree char *log_path = g_strconcat(server->data, ".log", NULL);
    if ((server->log = log_file_new(log_path, error)) && reserve_port(server, error) &&
        copy_tree(template->data, server->data, &template->workspace->account, error) &&
        write_config(server, settings, error) && launch(server, error))
        return server;
    server_free(server);
    return NULL;
}

void server_free(struct server *server)
{
    if (!server)
        return;
    sql_free(server->monitor);
    process_stop(&server->process, server->loop, SIGQUIT);
    if (server->port_fd >= 0)
        close(server->port_fd);
    log_file_free(server->log);
    g_free(server->name);
    g_free(server->data);
    g_free(server);
}

/* The lock file says when connections are taken. Asking by connecting would litter the log. */
static bool is_ready_or_gone(void *context)
{
    struct server *server = context;
    g_autofree char *path = g_build_filename(server->data, "postmaster.pid", NULL);
    g_autofree char *text = NULL;
    return process_has_exited(&server->process) ||
           (g_file_get_contents(path, &text, NULL, NULL) &&
            strtol(text, NULL, 10) == server->process.pid && strstr(text, "\nready"));
}

bool server_wait_until_ready(struct server *server, int64_t deadline_us, GError **error)
{
    if (!loop_poll(server->loop, is_ready_or_gone, server, deadline_us))
        return no_verdict(error, "the %s did not start in time", server->name);
    if (server->process.pid)
        return true;
    g_autofree char *how = describe_wait_status(server->process.wait_status);
    return no_verdict(error, "the %s did not start: it %s", server->name, how);
}

bool server_restart(struct server *server, enum shutdown_mode mode, int64_t deadline_us,
                    GError **error)
{
    g_clear_pointer(&server->monitor, sql_free);
    process_signal(&server->process, mode == SHUTDOWN_FAST ? SIGINT : SIGQUIT);
    if (!loop_wait(server->loop, process_has_exited, &server->process, deadline_us))
        return fail(error,
                    "the %s did not shut down in time; a fast shutdown waits until every consumer "
                    "has acknowledged all that it was sent",
                    server->name);
    return launch(server, error) && server_wait_until_ready(server, deadline_us, error);
}

struct login server_login(const struct server *server)
{
    return (struct login){
        .host = "127.0.0.1",
        .port = server->port,
        .user = "postgres",
        .password = server->template->password,
        .database = "postgres",
        .application = "walfault",
    };
}

PGresult *server_query(struct server *server, const char *text, const char *const *parameters,
                       GError **error)
{
    int64_t deadline_us = deadline_in(SECONDS(30));
    /* A scenario may have ended the connection, as when it terminates every backend. */
    if (server->monitor && !sql_is_usable(server->monitor))
        g_clear_pointer(&server->monitor, sql_free);
    const struct login login = server_login(server);
    if (!server->monitor)
        server->monitor = sql_connect(server->loop, &login, deadline_us, error);
    return server->monitor ? sql_query(server->monitor, text, parameters, deadline_us, error)
                           : NULL;
}

bool server_affirms(struct server *server, const char *text, const char *const *parameters,
                    GError **error)
{
    g_autoptr(PGresult) result =
        server_query(server, text, parameters, error && *error ? NULL : error);
    return result && PQntuples(result) == 1 && strcmp(PQgetvalue(result, 0, 0), "t") == 0;
}
