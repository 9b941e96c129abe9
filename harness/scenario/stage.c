#include "harness/scenario/stage.h"

#include "harness/system/files.h"

#include <unistd.h>

struct stage *stage_new(struct loop *loop, const struct source *source)
{
    struct stage *stage = g_new0(struct stage, 1);
    stage->loop = loop;
    stage->source = source;
    stage->rule_steps = g_ptr_array_new();
    stage->unwritten_log = g_string_new(NULL);
    stage->sessions =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)sql_free);
    stage->readers = g_ptr_array_new_with_free_func((GDestroyNotify)reader_free);
    stage->saved = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    stage->lines_claimed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return stage;
}

static void log_line(void *context, const char *line)
{
    struct stage *stage = context;
    g_string_append_c(g_string_append(stage->unwritten_log, line), '\n');
}

static void flush_log(void *context)
{
    struct stage *stage = context;
    GString *text = stage->unwritten_log;
    if (text->len && write(stage->proxy_log->fd, text->str, text->len) != (ssize_t)text->len)
        stage->log_failed = true;
    g_string_truncate(text, 0);
}

static bool start_proxy(struct stage *stage, uint64_t seed, GError **error)
{
    g_autofree char *log_path = g_build_filename(stage->directory, "proxy.log", NULL);
    if (!(stage->proxy_log = log_file_new(log_path, error)))
        return false;
    const struct login publisher = server_login(stage->publisher);
    stage->rules = rule_set_new(seed);
    stage->proxy =
        proxy_new(stage->loop->base, &(struct address){ (char *)publisher.host, publisher.port },
                  stage->rules, (struct journal_sink){ log_line, log_line, flush_log, stage });
    struct address listen = { "127.0.0.1", 0 };
    if (!proxy_listen(stage->proxy, &listen, error))
        return false;
    stage->proxy_port = listen.port;

    /* To libpq, a host that starts with @ is the folder of a socket that has no file. */
    g_autofree char *unique = g_uuid_string_random();
    stage->proxy_host_for_readers = g_strconcat("@walfault-", unique, NULL);
    g_autofree char *socket_name =
        g_strdup_printf("%s/.s.PGSQL.%u", stage->proxy_host_for_readers + 1, listen.port);
    return proxy_listen_locally(stage->proxy, socket_name, error);
}

/* What a server logs while it starts is no answer to a `log` step. */
static bool await_server(struct server *server, GError **error)
{
    if (server && !server_wait_until_ready(server, deadline_in(SECONDS(60)), error))
        return false;
    if (server)
        log_file_mark(server->log);
    return true;
}

static struct server *launch(const struct stage *stage, const char *name, const GPtrArray *settings,
                             GError **error)
{
    const struct server_plan plan = { name, stage->directory, .settings = settings };
    g_autoptr(Server) server = server_create(stage->loop, stage->source, &plan, error);
    return server && server_launch(server, error) ? g_steal_pointer(&server) : NULL;
}

bool stage_open(struct stage *stage, const struct stage_plan *plan, GError **error)
{
    if (!make_passable_directory(plan->directory, error))
        return false;
    stage->directory = g_strdup(plan->directory);
    stage->publisher = launch(stage, "publisher", plan->publisher_settings, error);
    if (!stage->publisher ||
        (plan->subscriber_settings &&
         !(stage->subscriber = launch(stage, "subscriber", plan->subscriber_settings, error))))
        return false;
    return await_server(stage->publisher, error) && await_server(stage->subscriber, error) &&
           start_proxy(stage, plan->seed, error);
}

void stage_free(struct stage *stage)
{
    if (!stage)
        return;
    proxy_free(stage->proxy);
    g_ptr_array_unref(stage->readers);
    g_hash_table_unref(stage->sessions);
    server_free(stage->subscriber);
    server_free(stage->publisher);
    rule_set_free(stage->rules);
    log_file_free(stage->proxy_log);
    if (stage->directory && !stage->source->workspace->keep)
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
    return name && g_ascii_strcasecmp(name, "subscriber") == 0 ? stage->subscriber
                                                               : stage->publisher;
}

struct sql *stage_session(struct stage *stage, struct server *server, const char *name,
                          int64_t deadline_us, GError **error)
{
    g_autofree char *key = g_strconcat(server->name, "/", name, NULL);
    struct sql *sql = g_hash_table_lookup(stage->sessions, key);
    if (sql && (sql->busy || PQstatus(sql->pg) == CONNECTION_OK))
        return sql;
    struct login login = server_login(server);
    login.application = name;
    if ((sql = sql_connect(stage->loop, &login, deadline_us, error)))
        g_hash_table_replace(stage->sessions, g_steal_pointer(&key), sql);
    return sql;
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

struct link *stage_link_of(const struct stage *stage, const struct reader *reader)
{
    return proxy_find_link(stage->proxy, reader->backend_pid);
}

void stage_append_evidence(const struct stage *stage, GString *out)
{
    for (guint i = 0; stage->rules && i < stage->rules->all->len; i++) {
        const struct rule *rule = stage->rules->all->pdata[i];
        g_string_append(out, i ? "  " : "rules:\n  ");
        rule_append_counts(out, rule);
        g_string_append(out, rule->removed ? " (cleared)\n" : "\n");
    }
    if (stage->proxy_log)
        log_file_append_section(stage->proxy_log, "proxy log", out);
    if (stage->publisher)
        log_file_append_section(stage->publisher->log, "publisher log", out);
    if (stage->subscriber)
        log_file_append_section(stage->subscriber->log, "subscriber log", out);
}
