/* Servers that run on this machine, each on a port of 127.0.0.1. */
#include "harness/servers/kind.h"
#include "harness/servers/local/installation.h"
#include "harness/servers/versions.h"
#include "harness/system/ports.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static bool add(const struct source_set *set, GPtrArray *list,
                const struct installation *installation, GError **error)
{
    const struct account *account = &set->workspace->account;
    if (!account_can_enter(account, installation->bin))
        return no_verdict(error,
                          "PostgreSQL cannot run as root, and user %s may not enter %s; install it "
                          "elsewhere, or run walfault as an ordinary user",
                          account->name, installation->bin);
    g_autofree char *postgres = g_build_filename(installation->bin, "postgres", NULL);
    struct stat status = { 0 };
    stat(postgres, &status);
    struct source *source = source_add(set, list, installation->bin);
    source->bin = g_strdup(installation->bin);
    source->identity = g_strdup_printf("%s %lld %lld", postgres, (long long)status.st_size,
                                       (long long)status.st_mtime);
    return source_set_version(source, installation->version, error);
}

static bool open_installations(struct source_set *set, const struct source_request *request,
                               GError **error)
{
    char **wanted = request->installations;
    for (guint i = 0; i < (wanted ? g_strv_length(wanted) : 1); i++) {
        g_autoptr(Installation) installation = installation_find(wanted ? wanted[i] : NULL, error);
        if (!installation || !add(set, set->sources, installation, error))
            return false;
    }
    return true;
}

static void find_spares(const struct source_set *set)
{
    g_autoptr(GPtrArray) found = installation_find_all();
    for (guint i = 0; i < found->len; i++) {
        const struct installation *installation = found->pdata[i];
        if (installation->major >= POSTGRES_MAJOR_MIN)
            add(set, set->spares, installation, NULL);
    }
}

static bool claim_port(struct server *server, const struct server_plan *plan G_GNUC_UNUSED,
                       GError **error)
{
    int fd = reserve_port("127.0.0.1");
    if (fd < 0)
        return no_verdict(error, "cannot get a port for the %s: %s", server->name,
                          g_strerror(errno));
    server->state = g_memdup2(&fd, sizeof fd);
    server->host = g_strdup("127.0.0.1");
    server->port = socket_port(fd);
    return true;
}

static void release_port(struct server *server)
{
    close(*(int *)server->state);
    g_free(server->state);
}

static bool start(const struct server *server, const struct server_program *program,
                  struct process *process, GError **error)
{
    g_auto(GStrv) arguments = g_strdupv((char **)program->arguments);
    g_free(arguments[0]);
    arguments[0] = g_build_filename(server->source->bin, program->arguments[0], NULL);
    g_auto(GStrv) environment = environment_with(program->variables);
    const struct launch launch = {
        .arguments = (const char *const *)arguments,
        .environment = environment,
        .directory = program->directory,
        .account = &server->source->workspace->account,
        .stdout_fd = program->log->fd,
        .stderr_fd = program->log->fd,
        .orphan_signal = program->orphan_signal,
    };
    return process_start(process, &launch, error);
}

const struct source_kind kind_local = {
    .open = open_installations,
    .find_spares = find_spares,
    .claim = claim_port,
    .release = release_port,
    .start = start,
};
