#include "harness/scenario/stage/stage.h"

#include "harness/system/files.h"
#include "proxy/control/findings.h"

#include <unistd.h>

struct reader_place {
    const struct entrance *entrance;
    struct server *server;
};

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
    stage->reader_places = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    stage->saved = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    stage->lines_claimed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    stage->label_offsets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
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
    /* What the witness reports is no message, and is drawn from its note. */
    if (!g_str_has_prefix(line, FINDING_RECORD_START) &&
        !g_str_has_prefix(line, "{\"type\":\"diagnosis\""))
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

static bool listen_at(const struct stage *stage, struct entrance *entrance, GError **error)
{
    struct address listen = { stage->source->proxy_host, entrance->port };
    if (!proxy_listen(entrance->proxy, &listen, error))
        return false;
    entrance->port = listen.port;
    g_autofree char *socket_name =
        g_strdup_printf("%s/.s.PGSQL.%u", stage->proxy_host_for_readers + 1, entrance->port);
    return proxy_listen_locally(entrance->proxy, socket_name, error);
}

const struct entrance *stage_entrance(struct stage *stage, struct server *server, GError **error)
{
    for (guint i = 0; i < stage->entrances->len; i++) {
        if (((struct entrance *)stage->entrances->pdata[i])->server == server)
            return stage->entrances->pdata[i];
    }
    const struct journal_sink sink = { .note = log_note,
                                       .record = log_record,
                                       .flush = flush_log,
                                       .context = stage,
                                       .fault = log_fault };
    struct entrance *entrance = g_new(struct entrance, 1);
    *entrance =
        (struct entrance){ server, .proxy = server_new_proxy(server, stage->rules, sink, error) };
    if (!entrance->proxy || !listen_at(stage, entrance, error)) {
        free_entrance(entrance);
        return NULL;
    }
    if (stage->is_witnessed) {
        entrance->witness = (struct witness_setup){
            .audits = true, .diagnoses = true, .sender_timeout_us = server_sender_timeout(server)
        };
        proxy_set_witness(entrance->proxy, &entrance->witness);
    }
    g_ptr_array_add(stage->entrances, entrance);
    return entrance;
}

bool stage_take_over(struct stage *stage, struct server *standby, GError **error)
{
    if (stage->publisher == standby->primary)
        stage->publisher = standby;
    for (guint i = 0; i < stage->entrances->len; i++) {
        struct entrance *entrance = stage->entrances->pdata[i];
        if (entrance->server != standby->primary)
            continue;
        entrance->server = standby;
        proxy_set_upstream(entrance->proxy, &(struct address){ standby->host, standby->port });
        if (!listen_at(stage, entrance, error))
            return false;
    }
    return true;
}

static bool start_proxy(struct stage *stage, GError **error)
{
    /* To libpq, a host that starts with @ is the folder of a socket that has no file. */
    g_autofree char *unique = g_uuid_string_random();
    stage->proxy_host_for_readers = g_strconcat("@walfault-", unique, NULL);
    g_autofree char *log_path = g_build_filename(stage->directory, "proxy.log", NULL);
    stage->proxy_log = log_file_new(log_path, error);
    return stage->proxy_log && stage_entrance(stage, stage->publisher, error);
}

bool stage_add_server(struct stage *stage, const struct server_plan *plan, GError **error)
{
    const struct source *source = plan->standby_of ? plan->standby_of->source : stage->source;
    struct server *server = server_create(stage->loop, source, plan, error);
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
    g_hash_table_unref(stage->reader_places);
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
    g_hash_table_unref(stage->label_offsets);
    g_free(stage);
}

struct server *stage_server(const struct stage *stage, const char *name)
{
    if (!name)
        return stage->publisher;
    for (guint i = 0; i < stage->servers->len; i++) {
        struct server *server = stage->servers->pdata[i];
        if (g_ascii_strcasecmp(server->name, name) == 0)
            return server;
    }
    return NULL;
}

bool stage_has_stopped(const struct stage *stage, const struct server *server)
{
    return g_ptr_array_find(stage->stopped, server, NULL);
}

static char *session_key(const struct server *server, const char *name)
{
    return g_strconcat(server->name, "/", name, NULL);
}

struct sql *stage_session_in(struct stage *stage, struct server *server, const char *database,
                             const char *name, int64_t deadline_us, GError **error)
{
    g_autofree char *key = session_key(server, name);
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
    g_autofree char *prefix = session_key(server, "");
    g_hash_table_foreach_remove(stage->sessions, has_prefix, prefix);
}

struct sql *stage_take_session(struct stage *stage, const struct server *server, const char *name)
{
    g_autofree char *key = session_key(server, name);
    g_autofree void *stored_key = NULL;
    void *sql = NULL;
    g_hash_table_steal_extended(stage->sessions, key, &stored_key, &sql);
    return sql;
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

void stage_add_reader(struct stage *stage, struct reader *reader, const struct entrance *entrance)
{
    const struct reader_place place = { entrance, entrance->server };
    g_ptr_array_add(stage->readers, reader);
    g_hash_table_insert(stage->reader_places, reader, g_memdup2(&place, sizeof place));
}

struct server *stage_server_of(const struct stage *stage, const struct reader *reader)
{
    const struct reader_place *place = g_hash_table_lookup(stage->reader_places, reader);
    return place->server;
}

struct login stage_reader_login(const struct stage *stage, const struct entrance *entrance,
                                struct login login)
{
    login.host = stage->proxy_host_for_readers;
    login.port = entrance->port;
    login.application = READER_APPLICATION;
    login.replication = true;
    return login;
}

static void close_reader(struct link *link, struct reader *reader)
{
    if (link)
        link_close(link);
    reader_disconnect(reader);
}

void stage_close_reader(const struct stage *stage, struct reader *reader)
{
    close_reader(stage_link_of(stage, reader), reader);
}

void entrance_close_reader(const struct entrance *entrance, struct reader *reader)
{
    close_reader(proxy_find_link(entrance->proxy, reader->backend_pid), reader);
}

struct link *stage_link_of(const struct stage *stage, const struct reader *reader)
{
    /* After a take-over, another server's process may have the same number. */
    const struct reader_place *place = g_hash_table_lookup(stage->reader_places, reader);
    return place->entrance->server == place->server
               ? proxy_find_link(place->entrance->proxy, reader->backend_pid)
               : NULL;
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
