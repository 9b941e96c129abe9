#include "harness/verify/verdict/spool.h"

#include "harness/system/files.h"

#include <string.h>
#include <sys/stat.h>

enum { FILE_SIZE_MAX = 256 << 20 };

bool spool_in_folder(const char *path, const char *token)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return false;
    g_autofree char *text = NULL;
    gsize size = 0;
    if (S_ISREG(status.st_mode))
        return status.st_size > FILE_SIZE_MAX || (g_file_get_contents(path, &text, &size, NULL) &&
                                                  memmem(text, size, token, strlen(token)));
    g_autoptr(GPtrArray) entries = S_ISDIR(status.st_mode) ? list_directory(path, NULL) : NULL;
    for (guint i = 0; entries && i < entries->len; i++) {
        if (spool_in_folder(entries->pdata[i], token))
            return true;
    }
    return false;
}
