#include "harness/system/workspace.h"

#include "harness/system/files.h"
#include "harness/system/strays.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { EMPTY_SECONDS_MAX = 60 };

/* Written once the lock is held, and never for a folder that is to be kept. */
static const char marker_name[] = "remove-when-unlocked";

/* Everything that a run starts has the workspace's path in it. */
static const char variable_name[] = "WALFAULT_WORKSPACE";

static int lock_directory(const char *path)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) != 0) {
        close(fd);
        return -1;
    }
    return fd;
}

/* The marker goes last, so that a removal which is cut short is finished by the next run. */
static void remove_workspace(const char *path)
{
    g_autoptr(GPtrArray) entries = list_directory(path, NULL);
    for (guint i = 0; entries && i < entries->len; i++) {
        if (!g_str_has_suffix(entries->pdata[i], marker_name))
            remove_tree(entries->pdata[i]);
    }
    remove_tree(path);
}

static void sweep_if_abandoned(const char *path)
{
    g_autofree char *marker = g_build_filename(path, marker_name, NULL);
    struct stat status;
    if (lstat(path, &status) != 0 || status.st_uid != geteuid())
        return;
    if (access(marker, F_OK) != 0) {
        /* One that has long been empty was left just before its marker came, or just after. */
        if (status.st_mtime + EMPTY_SECONDS_MAX < time(NULL))
            rmdir(path);
        return;
    }
    int fd = lock_directory(path);
    if (fd >= 0) {
        kill_marked_processes(variable_name, path);
        remove_workspace(path);
        close(fd);
    }
}

static void sweep(const char *parent)
{
    g_autoptr(GDir) directory = g_dir_open(parent, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        if (g_pattern_match_simple("walfault-??????", name)) {
            g_autofree char *path = g_build_filename(parent, name, NULL);
            sweep_if_abandoned(path);
        }
    }
}

/* Root's TMPDIR is often closed to the user that the servers run as. */
static char *choose_parent(const struct account *account)
{
    const char *preferred = g_get_tmp_dir();
    bool closed = account->is_other && g_file_test(preferred, G_FILE_TEST_IS_DIR) &&
                  !account_can_enter(account, preferred);
    return g_canonicalize_filename(closed ? "/tmp" : preferred, NULL);
}

static bool create(struct workspace *workspace, GError **error)
{
    g_autofree char *parent = choose_parent(&workspace->account);
    sweep(parent);
    g_autofree char *path = g_build_filename(parent, "walfault-XXXXXX", NULL);
    if (!g_mkdtemp(path))
        return no_verdict(error, "cannot create a folder in %s: %s; set TMPDIR to another place",
                          parent, g_strerror(errno));
    workspace->path = g_steal_pointer(&path);
    g_setenv(variable_name, workspace->path, true);
    workspace->lock_fd = lock_directory(workspace->path);
    if (workspace->lock_fd < 0 ||
        (workspace->account.is_other && chmod(workspace->path, S_IRWXU | S_IXGRP | S_IXOTH) != 0))
        return no_verdict(error, "cannot set up %s: %s", workspace->path, g_strerror(errno));
    g_autofree char *marker = g_build_filename(workspace->path, marker_name, NULL);
    return workspace->keep || write_private_file(marker, "", NULL, error);
}

struct workspace *workspace_new(bool keep, GError **error)
{
    g_autoptr(Workspace) workspace = g_new(struct workspace, 1);
    *workspace = (struct workspace){ .lock_fd = -1, .keep = keep };
    bool created = account_for_servers(&workspace->account, error) && create(workspace, error);
    return created ? g_steal_pointer(&workspace) : NULL;
}

void workspace_free(struct workspace *workspace)
{
    if (!workspace)
        return;
    if (workspace->path) {
        kill_marked_processes(variable_name, workspace->path);
        if (!workspace->keep)
            remove_workspace(workspace->path);
        /* The workers of a killed run may still have been ending when this one began. */
        g_autofree char *parent = g_path_get_dirname(workspace->path);
        sweep(parent);
    }
    if (workspace->lock_fd >= 0)
        close(workspace->lock_fd);
    g_free(workspace->path);
    g_free(workspace);
}
