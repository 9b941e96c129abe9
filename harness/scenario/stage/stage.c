#include "harness/scenario/stage/stage.h"

#include "harness/system/files.h"

#include <unistd.h>

static void free_entrance(void *data)
{
    proxy_free(((struct entrance *)data)->proxy);
    g_free(data);
}

struct stage *stage_new(struct loop *loop, const struct source *source, const char *directory,
                        GError **error)
{
    if (!make_passable_directory(directory, error))
        return NULL;
    struct stage *stage = g_new0(struct stage, 1);
    stage->loop = loop;
    stage->source = source;
    stage->directory = g_strdup(directory);
    stage->servers = g_ptr_array_new();
    stage->stopped = g_ptr_array_new();
    stage->rule_steps = g_ptr_array_new();
    stage->entrances = g_ptr_array_new_with_free_func(free_entrance);
    stage->consumers = g_ptr_array_new_with_free_func((GDestroyNotify)program_free);
    stage->unwritten_log = g_string_new(NULL);
    stage->sessions =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)sql_free);
    stage->readers = g_ptr_array_new_with_free_func((GDestroyNotify)reader_free);
    stage->saved = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    stage->lines_claimed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return stage;
}

static void log_line(struct stage *stage, const char *line)
{
    g_string_append_c(g_string_append(stage->unwritten_log, line), '\n');
}

static void log_note(void *context, const char *line)
{
    struct stage *stage = context;
    log_line(stage, line);
    timeline_add(stage->timeline, &(struct moment){ MOMENT_NOTE, PARTY_PROXY, .label = line });
}

static void log_record(void *context, const char *line)
{
    struct stage *stage = context;
    log_line(stage, line);
    timeline_add_record(stage->timeline, line);
}

static void log_fault(void *context, const char *line, const char *rule, const char *victim)
{
    struct stage *stage = context;
    log_line(stage, line);
    timeline_add_rule_fault(stage->timeline, rule, victim);
}

static void flush_log(void *context)
{
    struct stage *stage = context;
    GString *text = stage->unwritten_log;
    if (text->len && write(stage->proxy_log->fd, text->str, text->len) != (ssize_t)text->len)
        stage->log_failed = true;
    g_string_truncate(text, 0);
}

const struct entrance *stage_entrance(struct stage *stage, const struct server *server,
                                      GError **error)
{
    for (guint i = 0; i < stage->entrances->len; i++) {
        if (((struct entrance *)stage->entrances->pdata[i])->server == server)
            return stage->entrances->pdata[i];
    }
    const struct journal_sink sink = { log_note, log_record, flush_log, stage, log_fault };
    g_autoptr(Proxy) proxy = server_new_proxy(server, stage->rules, sink, error);
    struct address listen = { stage->source->proxy_host, 0 };
    if (!proxy || !proxy_listen(proxy, &listen, error))
        return NULL;
    struct entrance *entrance = g_new(struct entrance, 1);
    *entrance = (struct entrance){ server, g_steal_pointer(&proxy), listen.port };
    g_ptr_array_add(stage->entrances, entrance);
    return entrance;
}

static bool start_proxy(struct stage *stage, GError **error)
{
    g_autofree char *log_path = g_build_filename(stage->directory, "proxy.log", NULL);
    stage->proxy_log = log_file_new(log_path, error);
    const struct entrance *entrance =
        stage->proxy_log ? stage_entrance(stage, stage->publisher, error) : NULL;
    if (!entrance)
        return false;
    stage->proxy = entrance->proxy;
    stage->proxy_port = entrance->port;

    /* To libpq, a host that starts with @ is the folder of a socket that has no file. */
    g_autofree char *unique = g_uuid_string_random();
    stage->proxy_host_for_readers = g_strconcat("@walfault-", unique, NULL);
    g_autofree char *socket_name =
        g_strdup_printf("%s/.s.PGSQL.%u", stage->proxy_host_for_readers + 1, entrance->port);
    return proxy_listen_locally(stage->proxy, socket_name, error);
}

bool stage_add_server(struct stage *stage, const struct server_plan *plan, GError **error)
{
    struct server *server = server_create(stage->loop, stage->source, plan, error);
    if (server)
        g_ptr_array_add(stage->servers, server);
    return server && server_launch(server, error);
}

bool stage_open(struct stage *stage, uint64_t seed, GError **error)
{
    stage->publisher = stage_server(stage, "publisher");
    stage->subscriber = stage_server(stage, "subscriber");
    for (guint i = 0; i < stage->servers->len; i++) {
        if (!server_wait_until_ready(stage->servers->pdata[i], deadline_in(SECONDS(60)), error))
            return false;
    }
    stage->rules = rule_set_new(seed);
    return !stage->publisher || start_proxy(stage, error);
}

void stage_free(struct stage *stage)
{
    if (!stage)
        return;
    g_ptr_array_unref(stage->consumers);
    g_ptr_array_unref(stage->entrances);
    g_ptr_array_unref(stage->readers);
    g_hash_table_unref(stage->sessions);
    /* Subscribers go before their publishers. */
    for (guint i = stage->servers->len; i-- > 0;)
        server_free(stage->servers->pdata[i]);
    g_ptr_array_unref(stage->servers);
    g_ptr_array_unref(stage->stopped);
    rule_set_free(stage->rules);
    log_file_free(stage->proxy_log);
    if (!stage->source->workspace->keep)
        remove_tree(stage->directory);
    g_free(stage->directory);
    g_free(stage->proxy_host_for_readers);
    g_ptr_array_unref(stage->rule_steps);
    g_string_free(stage->unwritten_log, true);
    g_hash_table_unref(stage->saved);
    g_hash_table_unref(stage->lines_claimed);
    g_free(stage);
}

struct server *stage_server(const struct stage *stage, const char *name)
{
    for (guint i = 0; i < stage->servers->len; i++) {
        struct server *server = stage->servers->pdata[i];
        if (g_ascii_strcasecmp(server->name, name ? name : "publisher") == 0)
            return server;
    }
    return NULL;
}

struct sql *stage_session_in(struct stage *stage, struct server *server, const char *database,
                             const char *name, int64_t deadline_us, GError **error)
{
    g_autofree char *key = g_strconcat(server->name, "/", name, NULL);
    struct sql *sql = g_hash_table_lookup(stage->sessions, key);
    if (sql && database && strcmp(PQdb(sql->pg), database) != 0) {
        set_error(error, STATUS_BAD_INPUT, "the session \"%s\" is already in the database \"%s\"",
                  name, PQdb(sql->pg));
        return NULL;
    }
    if (sql && (sql->busy || PQstatus(sql->pg) == CONNECTION_OK))
        return sql;
    struct login login = server_login(server);
    login.application = name;
    login.database = sql ? PQdb(sql->pg) : database ? database : login.database;
    if ((sql = sql_connect(stage->loop, &login, deadline_us, error)))
        g_hash_table_replace(stage->sessions, g_steal_pointer(&key), sql);
    return sql;
}

struct sql *stage_session(struct stage *stage, struct server *server, const char *name,
                          int64_t deadline_us, GError **error)
{
    return stage_session_in(stage, server, NULL, name, deadline_us, error);
}

static gboolean has_prefix(void *key, void *sql G_GNUC_UNUSED, void *prefix)
{
    return g_str_has_prefix(key, prefix);
}

void stage_close_sessions(struct stage *stage, const struct server *server)
{
    g_autofree char *prefix = g_strconcat(server->name, "/", NULL);
    g_hash_table_foreach_remove(stage->sessions, has_prefix, prefix);
}

struct reader *stage_reader(const struct stage *stage, const char *slot)
{
    for (guint i = stage->readers->len; i-- > 0;) {
        struct reader *reader = stage->readers->pdata[i];
        if (!slot || strcmp(reader->slot, slot) == 0)
            return reader;
    }
    return NULL;
}

struct login stage_reader_login(const struct stage *stage, struct login login)
{
    login.host = stage->proxy_host_for_readers;
    login.port = stage->proxy_port;
    login.application = READER_APPLICATION;
    login.replication = true;
    return login;
}

void stage_close_reader(const struct stage *stage, struct reader *reader)
{
    struct link *link = stage_link_of(stage, reader);
    if (link)
        link_close(link);
    reader_disconnect(reader);
}

struct link *stage_link_of(const struct stage *stage, const struct reader *reader)
{
    return proxy_find_link(stage->proxy, reader->backend_pid);
}

struct program *stage_consumer(const struct stage *stage, const char *name)
{
    for (guint i = stage->consumers->len; i-- > 0;) {
        struct program *consumer = stage->consumers->pdata[i];
        if (g_ascii_strcasecmp(consumer->name, name) == 0)
            return consumer;
    }
    return NULL;
}
