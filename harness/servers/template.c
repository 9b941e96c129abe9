#include "harness/servers/template.h"

#include "harness/system/files.h"
#include "harness/system/log_file.h"
#include "harness/system/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A template is a folder with these three. The last is the number of entries in the first. */
static const char data_name[] = "data";
static const char password_name[] = "password";
static const char count_name[] = "entries";

/* Part of the cache's key: change it when templates have to be made differently. */
static const char recipe[] = "1";

static char *cache_path(const struct installation *installation)
{
    g_autofree char *postgres = installation_program(installation, "postgres");
    struct stat status = { 0 };
    stat(postgres, &status);
    g_autofree char *identity =
        g_strdup_printf("%s %s %lld %lld %u", recipe, postgres, (long long)status.st_size,
                        (long long)status.st_mtime, geteuid());
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
    g_autofree char *name = g_strdup_printf("postgres-%d-%.16s", installation->major, digest);
    return g_build_filename(g_get_user_cache_dir(), "walfault", name, NULL);
}

static char *count_entries(const char *folder)
{
    g_autofree char *data = g_build_filename(folder, data_name, NULL);
    return g_strdup_printf("%zu", count_tree(data));
}

static char *read_part(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

/* Takes the template in `folder`, if it is whole. */
static bool adopt(struct cluster_template *template, const char *folder)
{
    g_autofree char *recorded = read_part(folder, count_name);
    g_autofree char *counted = count_entries(folder);
    g_autofree char *password = read_part(folder, password_name);
    if (!password || g_strcmp0(recorded, counted) != 0)
        return false;
    template->data = g_build_filename(folder, data_name, NULL);
    template->password = g_steal_pointer(&password);
    return true;
}

static bool adopt_cached(struct cluster_template *template, const char *cached)
{
    struct stat status;
    return lstat(cached, &status) == 0 && status.st_uid == geteuid() && adopt(template, cached);
}

static bool run_initdb(struct loop *loop, const struct cluster_template *template,
                       const char *folder, const struct log_file *log, GError **error)
{
    g_autofree char *initdb = installation_program(template->installation, "initdb");
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "TZ", "UTC", true);
    const struct launch launch = {
        .arguments = (const char *[]){ initdb, "--pgdata", data_name, "--pwfile", password_name,
                                       "--username=postgres", "--auth=scram-sha-256",
                                       "--encoding=UTF8", "--no-locale", "--no-sync", NULL },
        .environment = environment,
        .directory = folder,
        .account = &template->workspace->account,
        .stdout_fd = log->fd,
        .stderr_fd = log->fd,
        .orphan_signal = SIGTERM,
    };
    struct process process;
    if (!process_start(&process, &launch, error))
        return false;
    bool ended = loop_wait(loop, process_has_exited, &process, deadline_in(SECONDS(120)));
    process_stop(&process, loop, SIGTERM);
    if (ended && process.wait_status == 0)
        return true;
    g_autofree char *how = describe_wait_status(process.wait_status);
    g_autoptr(GString) output = g_string_new(NULL);
    log_file_append_section(log, "Its output", output);
    return no_verdict(error, "%s %s\n%s", initdb, ended ? how : "did not finish", output->str);
}

static bool build(struct loop *loop, const struct cluster_template *template, const char *folder,
                  GError **error)
{
    const struct account *account = &template->workspace->account;
    g_autofree char *log_path = g_strconcat(folder, ".log", NULL);
    g_autofree char *password_path = g_build_filename(folder, password_name, NULL);
    g_autofree char *count_path = g_build_filename(folder, count_name, NULL);
    g_autofree char *password = g_uuid_string_random();
    g_autoptr(LogFile) log = log_file_new(log_path, error);
    if (!log || !make_private_directory(folder, account, error) ||
        !write_private_file(password_path, password, account, error) ||
        !run_initdb(loop, template, folder, log, error))
        return false;
    g_autofree char *count = count_entries(folder);
    return write_private_file(count_path, count, NULL, error);
}

/* Other runs may be copying from a cached template, so one that is whole is never replaced. */
static bool store(struct cluster_template *template, const char *built, const char *cached)
{
    g_autofree char *cache = g_path_get_dirname(cached);
    g_autofree char *staged = g_strconcat(cached, ".new", NULL);
    g_mkdir_with_parents(cache, S_IRWXU);
    int lock = open(cache, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0)
        return false;
    bool stored = false;
    if (flock(lock, LOCK_EX) == 0 && !(stored = adopt_cached(template, cached))) {
        remove_tree(staged);
        remove_tree(cached);
        stored = copy_tree(built, staged, NULL, NULL) && rename(staged, cached) == 0 &&
                 adopt_cached(template, cached);
        remove_tree(staged);
    }
    close(lock);
    return stored;
}

static bool obtain(struct loop *loop, struct cluster_template *template, GError **error)
{
    const struct account *account = &template->workspace->account;
    if (!account_can_enter(account, template->installation->bin))
        return no_verdict(error,
                          "PostgreSQL cannot run as root, and user %s may not enter %s; install it "
                          "elsewhere, or run walfault as an ordinary user",
                          account->name, template->installation->bin);
    g_autofree char *cached = cache_path(template->installation);
    g_autofree char *name = g_path_get_basename(cached);
    g_autofree char *built = g_build_filename(template->workspace->path, name, NULL);
    if (adopt_cached(template, cached) || adopt(template, built))
        return true;
    if (!build(loop, template, built, error))
        return false;
    if (store(template, built, cached)) {
        remove_tree(built);
        return true;
    }
    return adopt(template, built) || no_verdict(error, "cannot read the template in %s", built);
}

struct cluster_template *template_prepare(struct loop *loop,
                                          const struct installation *installation,
                                          const struct workspace *workspace, GError **error)
{
    g_autoptr(ClusterTemplate) template = g_new0(struct cluster_template, 1);
    template->installation = installation;
    template->workspace = workspace;
    return obtain(loop, template, error) ? g_steal_pointer(&template) : NULL;
}

void template_free(struct cluster_template *template)
{
    if (!template)
        return;
    g_free(template->data);
    g_free(template->password);
    g_free(template);
}
