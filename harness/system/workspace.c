#include "harness/system/workspace.h"

#include "harness/system/files.h"
#include "harness/system/processes/strays.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { EMPTY_SECONDS_MAX = 60, WORKERS_SECONDS_MAX = 30 };

/* Written once the lock is held, and never for a folder that is to be kept. */
static const char marker_name[] = "remove-when-unlocked";

/* Everything that a run starts has the workspace's path in it. */
static const char variable_name[] = "WALFAULT_WORKSPACE";

static int open_directory(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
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

/* Unlike the folder's lock, the marker's is not inherited: only the main process holds it. */
static bool lock_marker(int fd, int command)
{
    struct flock lock = { .l_type = F_WRLCK };
    return fcntl(fd, command, &lock) == 0 && (command != F_GETLK || lock.l_type == F_UNLCK);
}

static bool is_locked_by_us(void *fd)
{
    return flock(*(int *)fd, LOCK_EX | LOCK_NB) == 0;
}

static void sweep_if_abandoned(struct loop *loop, const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0 || status.st_uid != geteuid())
        return;
    g_autofree char *marker = g_build_filename(path, marker_name, NULL);
    int fd = open(marker, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        /* One that has long been empty was left just before its marker came, or just after. */
        if (status.st_mtime + EMPTY_SECONDS_MAX < time(NULL))
            rmdir(path);
        return;
    }
    bool has_no_main = lock_marker(fd, F_GETLK);
    close(fd);
    if (!has_no_main || (fd = open_directory(path)) < 0)
        return;
    /* Its workers may still be stopping their servers. */
    if (loop_poll(loop, is_locked_by_us, &fd, deadline_in(SECONDS(WORKERS_SECONDS_MAX)))) {
        kill_marked_processes(variable_name, path);
        remove_workspace(path);
    }
    close(fd);
}

static void sweep(struct loop *loop, const char *parent)
{
    g_autoptr(GDir) directory = g_dir_open(parent, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        if (g_pattern_match_simple("walfault-??????", name)) {
            g_autofree char *path = g_build_filename(parent, name, NULL);
            sweep_if_abandoned(loop, path);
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

static bool place_marker(struct workspace *workspace, GError **error)
{
    workspace->marker_fd =
        openat(workspace->lock_fd, marker_name, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    return (workspace->marker_fd >= 0 && lock_marker(workspace->marker_fd, F_SETLK)) ||
           no_verdict(error, "cannot set up %s: %s", workspace->path, g_strerror(errno));
}

static bool create(struct workspace *workspace, struct loop *loop, GError **error)
{
    g_autofree char *parent = choose_parent(&workspace->account);
    sweep(loop, parent);
    g_autofree char *path = g_build_filename(parent, "walfault-XXXXXX", NULL);
    if (!g_mkdtemp(path))
        return no_verdict(error, "cannot create a folder in %s: %s; set TMPDIR to another place",
                          parent, g_strerror(errno));
    workspace->path = g_steal_pointer(&path);
    mark_descendants(variable_name, workspace->path);
    workspace->lock_fd = open_directory(workspace->path);
    if (!is_locked_by_us(&workspace->lock_fd) ||
        (workspace->account.is_other && chmod(workspace->path, S_IRWXU | S_IXGRP | S_IXOTH) != 0))
        return no_verdict(error, "cannot set up %s: %s", workspace->path, g_strerror(errno));
    return workspace->keep || place_marker(workspace, error);
}

struct workspace *workspace_new(struct loop *loop, bool keep, GError **error)
{
    g_autoptr(Workspace) workspace = g_new(struct workspace, 1);
    *workspace = (struct workspace){ .lock_fd = -1, .marker_fd = -1, .keep = keep };
    bool created =
        account_for_servers(&workspace->account, error) && create(workspace, loop, error);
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
    }
    if (workspace->lock_fd >= 0)
        close(workspace->lock_fd);
    if (workspace->marker_fd >= 0)
        close(workspace->marker_fd);
    g_free(workspace->path);
    g_free(workspace);
}
