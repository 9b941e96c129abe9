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

/* A program may print its DSN or its environment, and a server may quote a connection string. A
 * password can be a common word, so it is hidden only where it stands as one. */
void hide_passwords(const struct stage *stage, GString *text)
{
    static const char *const settings[][2] = {
        { ":", "@" },         { "PGPASSWORD=", "" }, { "password=", "" },
        { "password='", "" }, { "password=''", "" },
    };
    for (guint i = 0; i < stage->servers->len; i++) {
        const char *password = server_login(stage->servers->pdata[i]).password;
        for (size_t j = 0; password && *password && j < G_N_ELEMENTS(settings); j++) {
            g_autofree char *spelling =
                j ? g_strdup(password) : g_uri_escape_string(password, "!$&'()*+,=:", false);
            g_autofree char *shown = g_strconcat(settings[j][0], spelling, settings[j][1], NULL);
            g_autofree char *hidden = g_strconcat(settings[j][0], "***", settings[j][1], NULL);
            g_string_replace(text, shown, hidden, 0);
        }
    }
}
