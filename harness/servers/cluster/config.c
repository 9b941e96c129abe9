#include "harness/servers/cluster/config.h"

#include "decoder/wire/command.h"
#include "harness/system/files.h"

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

static void append_setting(GString *config, const char *name, const char *value)
{
    g_autoptr(GString) escaped = g_string_new(value);
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, "\n", "\\n", 0);
    g_string_append_printf(config, "%s = ", name);
    append_quoted(config, escaped->str, '\'');
    g_string_append_c(config, '\n');
}

static bool write_file(const struct server *server, const char *name, const char *text,
                       GError **error)
{
    g_autofree char *path = g_build_filename(server->data, name, NULL);
    return write_private_file(path, text, &server->source->workspace->account, error);
}

static bool write_settings(const struct server *server, const GPtrArray *settings, GError **error)
{
    g_autoptr(GString) config = g_string_new(default_settings);
    for (guint i = 0; settings && i < settings->len; i += 2)
        append_setting(config, settings->pdata[i], settings->pdata[i + 1]);
    /* These come last, since the harness could not reach a server that changed them. */
    g_string_append_printf(config,
                           "listen_addresses = '%s%s'\nport = %u\n"
                           "unix_socket_directories = ''\nlogging_collector = off\n"
                           "log_destination = stderr\n",
                           server->host, g_str_equal(server->host, "127.0.0.1") ? "" : ",127.0.0.1",
                           server->port);
    return write_file(server, "postgresql.conf", config->str, error);
}

/* Only we and the server itself may connect, so another container has to go through a proxy. */
static bool write_access(const struct server *server, const char *method, GError **error)
{
    const char *const clients[] = { "127.0.0.1", server->source->proxy_host };
    g_autoptr(GString) access = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(clients); i++)
        g_string_append_printf(access, "host all,replication all %s/32 %s\n", clients[i], method);
    return write_file(server, "pg_hba.conf", access->str, error);
}

bool config_write(const struct server *server, const struct server_plan *plan, GError **error)
{
    return write_settings(server, plan->settings, error) &&
           write_access(server, plan->takes_plain_password ? "password" : "scram-sha-256", error);
}
