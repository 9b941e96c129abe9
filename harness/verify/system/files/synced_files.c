#include "harness/verify/system/files/synced_files.h"

#include "base/linux.h"
#include "harness/verify/system/files/consumer_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct file {
    gint64 inode;
    int fd;          /* keeps a later file from getting the same inode */
    GBytes *content; /* as last synced; NULL if it is younger than the last sync of anything */
    bool is_written;
    bool is_always_synced;
};

struct synced_files {
    const char *folder;
    GHashTable *files; /* by inode */
    GPtrArray *names;  /* the paths at the last sync; NULL before the start */
};

static void file_free(void *data)
{
    struct file *file = data;
    close(file->fd);
    g_bytes_unref(file->content);
    g_free(file);
}

struct synced_files *synced_files_new(const char *folder)
{
    const struct synced_files synced = {
        folder, .files = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, file_free)
    };
    return g_memdup2(&synced, sizeof synced);
}

void synced_files_free(struct synced_files *synced)
{
    g_hash_table_unref(synced->files);
    g_clear_pointer(&synced->names, g_ptr_array_unref);
    g_free(synced);
}

/* Returns NULL for anything but a regular file. */
static struct file *file_at(struct synced_files *synced, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    struct file found = { .inode = (gint64)status.st_ino };
    struct file *file = g_hash_table_lookup(synced->files, &found.inode);
    if (!file && (found.fd = open(path, O_RDONLY | O_CLOEXEC)) >= 0) {
        file = g_memdup2(&found, sizeof found);
        g_hash_table_insert(synced->files, &file->inode, file);
    }
    return file;
}

static GBytes *read_file(const struct file *file)
{
    g_autofree char *path = descriptor_path(getpid(), file->fd);
    return file_read_whole(path);
}

/* One that is too large to copy is spared. */
static void keep_content(struct file *file)
{
    g_bytes_unref(file->content);
    file->content = read_file(file);
    file->is_always_synced |= !file->content;
}

static gboolean is_removed(void *inode G_GNUC_UNUSED, void *file, void *data G_GNUC_UNUSED)
{
    struct stat status;
    return fstat(((struct file *)file)->fd, &status) == 0 && status.st_nlink == 0;
}

void synced_files_note_sync(struct synced_files *synced, const char *path)
{
    g_hash_table_foreach_remove(synced->files, is_removed, NULL);
    const struct file *named = path ? file_at(synced, path) : NULL;
    g_autoptr(GPtrArray) paths = files_under(synced->folder);
    for (guint i = 0; i < paths->len; i++) {
        struct file *file = file_at(synced, paths->pdata[i]);
        if (file && (!path || file == named))
            keep_content(file);
        else if (file && !file->content)
            file->content = g_bytes_new(NULL, 0);
    }
    g_clear_pointer(&synced->names, g_ptr_array_unref);
    synced->names = g_steal_pointer(&paths);
}

void synced_files_begin(struct synced_files *synced)
{
    if (!synced->names)
        synced_files_note_sync(synced, NULL);
}

void synced_files_note_write(struct synced_files *synced, const char *path, bool is_synchronous)
{
    if (g_hash_table_size(synced->files) % 64 == 63)
        g_hash_table_foreach_remove(synced->files, is_removed, NULL);
    struct file *file = file_at(synced, path);
    if (!file)
        return;
    file->is_written = true;
    file->is_always_synced |= is_synchronous;
}

bool synced_files_is_emptied(struct synced_files *synced, const char *path)
{
    const struct file *file = file_at(synced, path);
    struct stat status;
    return file && (file->is_written || (file->content && g_bytes_get_size(file->content))) &&
           fstat(file->fd, &status) == 0 && status.st_size == 0;
}

/* In place, so that its other names and its mode stay. Returns whether it changed. */
static bool restore(const struct synced_files *synced, const struct file *file, const char *path)
{
    g_autoptr(GBytes) present = read_file(file);
    if (!file->content)
        return (g_ptr_array_find_with_equal_func(synced->names, path, g_str_equal, NULL)
                    ? truncate(path, 0)
                    : unlink(path)) == 0;
    if (present && g_bytes_equal(present, file->content))
        return false;
    gsize size = 0;
    const char *data = g_bytes_get_data(file->content, &size);
    return truncate(path, 0) == 0 && g_file_set_contents_full(path, size ? data : "", (gssize)size,
                                                              G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}

char *synced_files_lose_power(struct synced_files *synced)
{
    char *name = NULL;
    g_autoptr(GPtrArray) paths = files_under(synced->folder);
    for (guint i = 0; i < paths->len; i++) {
        const struct file *file = file_at(synced, paths->pdata[i]);
        if (file && file->is_written && !file->is_always_synced &&
            restore(synced, file, paths->pdata[i]) && !name)
            name = g_path_get_basename(paths->pdata[i]);
    }
    synced_files_note_sync(synced, NULL);
    return name;
}
