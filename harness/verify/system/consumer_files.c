#include "harness/verify/system/consumer_files.h"

#include "harness/system/files.h"

#include <string.h>
#include <sys/stat.h>

enum { FILE_SIZE_MAX = 256 << 20 };

static bool any_file(const char *path,
                     bool (*fits)(const char *path, off_t size, const void *wanted),
                     const void *wanted)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return false;
    if (S_ISREG(status.st_mode))
        return fits(path, status.st_size, wanted);
    g_autoptr(GPtrArray) entries = S_ISDIR(status.st_mode) ? list_directory(path, NULL) : NULL;
    for (guint i = 0; entries && i < entries->len; i++) {
        if (any_file(entries->pdata[i], fits, wanted))
            return true;
    }
    return false;
}

static bool holds_token(const char *path, off_t size, const void *token)
{
    g_autofree char *text = NULL;
    gsize length = 0;
    return size > FILE_SIZE_MAX || (g_file_get_contents(path, &text, &length, NULL) &&
                                    memmem(text, length, token, strlen(token)));
}

static bool has_size(const char *path G_GNUC_UNUSED, off_t size, const void *wanted)
{
    return size == *(const off_t *)wanted;
}

bool files_hold_token(const char *folder, const char *token)
{
    return any_file(folder, holds_token, token);
}

bool files_include_size(const char *folder, off_t size)
{
    return any_file(folder, has_size, &size);
}
