#include "harness/scenario/stage/logs.h"

static void add_log(GArray *logs, const char *name, const struct log_file *file)
{
    const struct named_log log = { name, file };
    if (file)
        g_array_append_val(logs, log);
}

GArray *stage_logs(const struct stage *stage)
{
    GArray *logs = g_array_new(false, false, sizeof(struct named_log));
    for (guint i = 0; i < stage->servers->len; i++) {
        const struct server *server = stage->servers->pdata[i];
        add_log(logs, server->name, server->log);
    }
    for (guint i = 0; i < stage->consumers->len; i++) {
        const struct program *consumer = stage->consumers->pdata[i];
        add_log(logs, consumer->name, consumer->output);
    }
    add_log(logs, "proxy", stage->proxy_log);
    return logs;
}

static char *offset_key(const char *label, const struct log_file *log)
{
    return g_strconcat(label, ":", log->path, NULL);
}

void stage_set_label(struct stage *stage, const char *label)
{
    g_autoptr(GArray) logs = stage_logs(stage);
    for (guint i = 0; i < logs->len; i++) {
        const struct log_file *log = g_array_index(logs, struct named_log, i).file;
        const off_t end = log_file_end(log);
        g_hash_table_replace(stage->label_offsets, offset_key(label, log),
                             g_memdup2(&end, sizeof end));
    }
}

off_t stage_log_offset(const struct stage *stage, const struct log_file *log, const char *label)
{
    g_autofree char *key = label ? offset_key(label, log) : NULL;
    const off_t *offset = key ? g_hash_table_lookup(stage->label_offsets, key) : NULL;
    return offset ? *offset : 0;
}
