#include "harness/scenario/stage/evidence.h"

#include "harness/scenario/stage/history.h"

void append_evidence(const struct stage *stage, GString *out)
{
    for (guint i = 0; stage->rules && i < stage->rules->all->len; i++) {
        const struct rule *rule = stage->rules->all->pdata[i];
        g_string_append(out, i ? "  " : "rules:\n  ");
        rule_append_counts(out, rule);
        g_string_append(out, rule->removed ? " (cleared)\n" : "\n");
    }
    if (stage_reader(stage, NULL))
        history_append_recent(stage_reader(stage, NULL), out);
    for (guint i = 0; i < stage->consumers->len; i++)
        program_append_output(stage->consumers->pdata[i], out);
    if (stage->proxy_log)
        log_file_append_section(stage->proxy_log, "proxy log", out);
    for (guint i = 0; i < stage->servers->len; i++) {
        const struct server *server = stage->servers->pdata[i];
        g_autofree char *title = g_strconcat(server->name, " log", NULL);
        log_file_append_section(server->log, title, out);
    }
}
