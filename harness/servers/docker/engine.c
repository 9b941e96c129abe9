#include "harness/servers/docker/engine.h"

#include "base/linux.h"
#include "base/strv.h"
#include "base/units.h"
#include "harness/system/processes/process.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define OWNER_LABEL "walfault.owner"

char *engine_ask(const struct loop *loop, const char *const *arguments, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "docker");
    strv_add_all(builder, arguments);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    struct loop calm = uninterrupted(loop);
    return process_output(&calm, (const char *const *)command, deadline_in(SECONDS(90)), error);
}

/* Runs in other containers may share the daemon, and their process numbers mean nothing here. */
static char *owner_prefix(void)
{
    g_autofree char *namespace = process_namespace();
    char *prefix = g_strconcat(namespace, "-", NULL);
    return g_strcanon(prefix, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-", '_');
}

char *engine_label_option(void)
{
    g_autofree char *prefix = owner_prefix();
    return g_strdup_printf("--label=" OWNER_LABEL "=%s%d", prefix, getpid());
}

static bool is_ours_or_abandoned(const char *owner)
{
    g_autofree char *prefix = owner_prefix();
    uint64_t pid = 0;
    return g_str_has_prefix(owner, prefix) && parse_count(owner + strlen(prefix), &pid) &&
           pid > 0 && pid <= INT32_MAX &&
           ((pid_t)pid == getpid() || (kill((pid_t)pid, 0) != 0 && errno == ESRCH));
}

/* Docker lists labels as "a=1,b=2", and Podman a container's as "map[a:1 b:2]". */
static char *owner_in(const char *row)
{
    g_autoptr(GRegex) regex =
        g_regex_new("[ ,[]" OWNER_LABEL "[=:]([\\w.-]+)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, row, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* `list` and `remove` are commands. What another run removes meanwhile is no error. */
static bool sweep(const struct loop *loop, const char *const list[2], const char *const *remove,
                  GError **error)
{
    enum { ATTEMPTS = 3 };
    static const char filter[] = "--filter=label=" OWNER_LABEL;
    for (int attempt = 1;; attempt++) {
        g_autofree char *table =
            ENGINE_ASK(loop, error, list[0], list[1], filter, "--format={{.ID}} {{.Labels}}");
        if (!table)
            return false;
        g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
        strv_add_all(builder, remove);
        g_auto(GStrv) rows = g_strsplit(table, "\n", 0);
        bool found = false;
        for (char **row = rows; *row; row++) {
            g_autofree char *owner = owner_in(*row);
            if (owner && is_ours_or_abandoned(owner)) {
                (*row)[strcspn(*row, " ")] = '\0';
                g_strv_builder_add(builder, *row);
                found = true;
            }
        }
        g_auto(GStrv) command = g_strv_builder_end(builder);
        g_autofree char *removed =
            found ? engine_ask(loop, (const char **)command, attempt == ATTEMPTS ? error : NULL)
                  : g_strdup("");
        if (removed || attempt == ATTEMPTS)
            return removed != NULL;
    }
}

bool engine_sweep(const struct loop *loop, GError **error)
{
    return sweep(loop, (const char *[]){ "ps", "--all" },
                 (const char *[]){ "rm", "--force", "--volumes", NULL }, error) &&
           sweep(loop, (const char *[]){ "network", "ls" },
                 (const char *[]){ "network", "rm", NULL }, error);
}
