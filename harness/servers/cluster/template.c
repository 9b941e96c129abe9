#include "harness/servers/cluster/template.h"

#include "base/strv.h"
#include "harness/servers/cluster/cluster.h"
#include "harness/system/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A template is a folder with these two. The second holds the size of the first. */
static const char data_name[] = "data";
static const char size_name[] = "size";

/* Part of the cache's key: change it when templates have to be made differently. */
static const char recipe[] = "2";

/* Returns NULL unless the cache is a folder of our own. */
static char *find_cache(void)
{
    g_autofree char *cache = g_build_filename(g_get_user_cache_dir(), "walfault", NULL);
    g_mkdir_with_parents(cache, S_IRWXU);
    struct stat status;
    return stat(cache, &status) == 0 && status.st_uid == geteuid() ? g_steal_pointer(&cache) : NULL;
}

static char *read_text(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

static bool write_text(const char *folder, const char *name, const char *text,
                       const struct account *owner, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return write_private_file(path, text, owner, error);
}

/* Returns a descriptor to close, or -1. It is held only for as long as a copy takes. */
static int lock_cache(const char *cache)
{
    int lock = cache ? open(cache, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (lock >= 0 && flock(lock, LOCK_EX) != 0) {
        close(lock);
        return -1;
    }
    return lock;
}

char *template_password(void)
{
    g_autofree char *cache = find_cache();
    int lock = lock_cache(cache);
    if (lock < 0)
        return g_uuid_string_random();
    char *password = read_text(cache, "password");
    if (!password || !g_uuid_string_is_valid(password)) {
        g_free(password);
        password = g_uuid_string_random();
        write_text(cache, "password", password, NULL, NULL);
    }
    close(lock);
    return password;
}

static char *template_name(const struct source *source, const char *const *options)
{
    g_autofree char *joined = options ? g_strjoinv("\n", (char **)options) : g_strdup("");
    g_autofree char *key =
        g_strjoin("\n", recipe, source->identity, source->set->password, joined, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    return g_strdup_printf("postgres-%d-%.16s", source->major, digest);
}

static char *measure(const char *folder)
{
    g_autofree char *data = g_build_filename(folder, data_name, NULL);
    const struct tree_size size = measure_tree(data);
    return g_strdup_printf("%zu entries, %" G_GUINT64_FORMAT " bytes\n", size.entries, size.bytes);
}

static bool is_whole(const char *folder)
{
    g_autofree char *recorded = folder ? read_text(folder, size_name) : NULL;
    g_autofree char *measured = recorded ? measure(folder) : NULL;
    return recorded && g_str_equal(recorded, measured);
}

static bool build(const struct server *server, const char *const *options, const char *folder,
                  GError **error)
{
    const struct account *account = &server->source->workspace->account;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    STRV_ADD(builder, "initdb", "--encoding=UTF8", "--no-locale");
    if (options)
        strv_add_all(builder, (const char *const *)options);
    STRV_ADD(builder, "--pgdata", data_name, "--pwfile=password", "--no-sync",
             "--username=postgres", "--auth=scram-sha-256");
    g_auto(GStrv) arguments = g_strv_builder_end(builder);

    remove_tree(folder);
    if (!make_private_directory(folder, account, error) ||
        !write_text(folder, "password", server->login.password, account, error))
        return false;
    g_autofree char *output =
        cluster_run(server, (const char **)arguments, folder, deadline_in(SECONDS(120)), error);
    g_autofree char *size = measure(folder);
    return output && write_text(folder, size_name, size, NULL, error);
}

/* Other runs may be copying from a cached template, so one that is whole is never replaced. */
static void store(const char *built, const char *cache, const char *cached)
{
    int lock = lock_cache(cache);
    if (lock < 0)
        return;
    g_autofree char *staged = g_build_filename(cache, "new", NULL);
    remove_tree(staged);
    if (!is_whole(cached)) {
        remove_tree(cached);
        if (!copy_tree(built, staged, NULL, NULL) || rename(staged, cached) != 0)
            remove_tree(staged);
    }
    close(lock);
}

static bool try_to_lock(void *fd)
{
    return flock(*(int *)fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

char *template_obtain(const struct server *server, const char *const *options, GError **error)
{
    g_autofree char *name = template_name(server->source, options);
    g_autofree char *cache = find_cache();
    g_autofree char *cached = cache ? g_build_filename(cache, name, NULL) : NULL;
    if (is_whole(cached))
        return g_build_filename(cached, data_name, NULL);

    /* Of the workers that want the same template, one makes it and the others wait. */
    g_autofree char *built = g_build_filename(server->source->workspace->path, name, NULL);
    g_autofree char *lock_path = g_strconcat(built, ".lock", NULL);
    g_autoptr(LogFile) lock = log_file_new(lock_path, error);
    if (!lock)
        return NULL;
    if (!loop_poll(server->loop, try_to_lock, &lock->fd, NEVER)) {
        set_error(error, STATUS_NO_VERDICT, "interrupted");
        return NULL;
    }
    if (!is_whole(cached) && !is_whole(built)) {
        if (!build(server, options, built, error))
            return NULL;
        store(built, cache, cached);
    }
    return g_build_filename(is_whole(cached) ? cached : built, data_name, NULL);
}
