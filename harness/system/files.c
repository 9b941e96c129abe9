#include "harness/system/files.h"

#include "base/linux.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FTS, fts_close)

static bool cannot(const char *action, const char *path, GError **error)
{
    return no_verdict(error, "cannot %s %s: %s", action, path, g_strerror(errno));
}

static bool hand_over(const char *path, const struct account *owner)
{
    return !owner || !owner->is_other || lchown(path, owner->uid, owner->gid) == 0;
}

bool make_private_directory(const char *path, const struct account *owner, GError **error)
{
    return (mkdir(path, S_IRWXU) == 0 && hand_over(path, owner)) || cannot("create", path, error);
}

bool make_passable_directory(const char *path, GError **error)
{
    return (mkdir(path, S_IRWXU) == 0 && chmod(path, S_IRWXU | S_IXGRP | S_IXOTH) == 0) ||
           cannot("create", path, error);
}

bool write_private_file(const char *path, const char *text, const struct account *owner,
                        GError **error)
{
    unlink(path); /* GLib would write over the old text without truncating it */
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, S_IRUSR | S_IWUSR,
                                    error) &&
           (hand_over(path, owner) || cannot("hand over", path, error));
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *list_directory(const char *path, GError **error)
{
    g_autoptr(GDir) directory = g_dir_open(path, 0, error);
    if (!directory)
        return NULL;
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(directory));)
        g_ptr_array_add(paths, g_build_filename(path, name, NULL));
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}

static FTS *open_tree(const char *path)
{
    return fts_open((char *[]){ (char *)path, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
}

static bool copy_file(const char *from, const char *to)
{
    int source = open(from, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (source < 0)
        return false;
    int target = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    bool copied = target >= 0 && copy_file_contents(source, target);
    int failure = errno;
    close(source);
    if (target >= 0)
        close(target);
    errno = failure;
    return copied;
}

/* A folder is handed over last, so that its new owner cannot change it while we still write. */
static bool copy_entry(const FTSENT *entry, const char *to, const struct account *owner)
{
    switch (entry->fts_info) {
    case FTS_D:
        return mkdir(to, S_IRWXU) == 0;
    case FTS_DP:
        return hand_over(to, owner);
    case FTS_F:
        return copy_file(entry->fts_path, to) && hand_over(to, owner);
    default:
        errno = entry->fts_errno ? entry->fts_errno : EINVAL;
        return false;
    }
}

bool copy_tree(const char *from, const char *to, const struct account *owner, GError **error)
{
    g_autoptr(FTS) tree = open_tree(from);
    if (!tree)
        return cannot("read", from, error);
    for (const FTSENT *entry; (entry = fts_read(tree));) {
        g_autofree char *target = g_strconcat(to, entry->fts_path + strlen(from), NULL);
        if (!copy_entry(entry, target, owner))
            return no_verdict(error, "cannot copy %s to %s: %s", entry->fts_path, target,
                              g_strerror(errno));
    }
    return true;
}

struct tree_size measure_tree(const char *path)
{
    g_autoptr(FTS) tree = open_tree(path);
    struct tree_size size = { 0 };
    for (const FTSENT *entry; tree && (entry = fts_read(tree));) {
        size.entries += entry->fts_info == FTS_D || entry->fts_info == FTS_F;
        size.bytes += entry->fts_info == FTS_F ? (uint64_t)entry->fts_statp->st_size : 0;
    }
    return size;
}

/* Works through open folders, so that a link swapped in by another user cannot lead it astray. */
static void remove_at(int parent, const char *name, unsigned depth_left)
{
    if (unlinkat(parent, name, 0) == 0 || depth_left == 0)
        return;
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *directory = fd >= 0 ? fdopendir(fd) : NULL;
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            remove_at(fd, entry->d_name, depth_left - 1);
    }
    closedir(directory);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void remove_tree(const char *path)
{
    enum { DEPTH_MAX = 100 };
    remove_at(AT_FDCWD, path, DEPTH_MAX);
}
