#include "harness/verify/system/files/consumer_files.h"

#include "harness/system/files.h"

#include <string.h>
#include <sys/stat.h>

enum { FILE_SIZE_MAX = 256 << 20 };

GPtrArray *files_under(const char *folder)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) entries = list_directory(folder, NULL);
    for (guint i = 0; entries && i < entries->len; i++) {
        struct stat status = { 0 };
        lstat(entries->pdata[i], &status);
        if (S_ISREG(status.st_mode))
            g_ptr_array_add(files, g_strdup(entries->pdata[i]));
        else if (S_ISDIR(status.st_mode))
            g_ptr_array_extend_and_steal(files, files_under(entries->pdata[i]));
    }
    return files;
}

static off_t size_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : -1;
}

GBytes *file_read_whole(const char *path)
{
    char *text = NULL;
    gsize size = 0;
    return size_of(path) <= FILE_SIZE_MAX && g_file_get_contents(path, &text, &size, NULL)
               ? g_bytes_new_take(text, size)
               : NULL;
}

bool files_hold_token(const char *folder, const char *token)
{
    g_autoptr(GPtrArray) paths = files_under(folder);
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(GBytes) text = file_read_whole(paths->pdata[i]);
        if (text ? memmem(g_bytes_get_data(text, NULL), g_bytes_get_size(text), token,
                          strlen(token)) != NULL
                 : size_of(paths->pdata[i]) > FILE_SIZE_MAX)
            return true;
    }
    return false;
}

bool files_include_size(const char *folder, off_t size)
{
    g_autoptr(GPtrArray) paths = files_under(folder);
    for (guint i = 0; i < paths->len; i++) {
        if (size_of(paths->pdata[i]) == size)
            return true;
    }
    return false;
}
