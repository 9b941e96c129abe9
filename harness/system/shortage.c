#include "harness/system/shortage.h"

#include "harness/clients/sql.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

/* PostgreSQL wants about 64 descriptors, and a worker fewer. */
enum { DESCRIPTORS_MIN = 80, FREE_BYTES_MIN = 1 << 20 };

/* Servers run in the C locale, and we never set one for messages. */
#define SYMPTOMS                                                                                   \
    "No space left on device|Disk quota exceeded|Too many open files|Cannot allocate memory|"      \
    "cannot allocate memory for input buffer|out of memory for query result|" OUT_OF_MEMORY_TEXT   \
    "|"                                                                                            \
    "could not bind .* Address already in use"

char *shortage_in_text(const char *text)
{
    g_autoptr(GRegex) symptoms = g_regex_new(SYMPTOMS, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!text || !g_regex_match(symptoms, text, 0, &match))
        return NULL;
    g_autofree char *symptom = g_match_info_fetch(match, 0);
    return g_strdup_printf("this machine got in the way, so there is no verdict: %s", symptom);
}

char *shortage_under_log(const struct log_file *log)
{
    if (log->overflowed)
        return g_strdup(LOG_OVERFLOW_MESSAGE);
    struct statvfs disk;
    if (fstatvfs(log->fd, &disk) == 0 && disk.f_blocks &&
        (uint64_t)disk.f_bavail * disk.f_frsize < FREE_BYTES_MIN)
        return g_strdup_printf("the disk under %s is full; set TMPDIR to another place", log->path);
    return NULL;
}

char *shortage_in_log(const struct log_file *log)
{
    char *shortage = shortage_under_log(log);
    if (shortage)
        return shortage;
    g_autoptr(GRegex) symptoms = g_regex_new(SYMPTOMS, 0, 0, NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    log_file_count(log, &(struct log_search){ .regex = symptoms, .last_match = line });
    return shortage_in_text(line->str);
}

bool check_descriptors(unsigned workers, GError **error)
{
    struct rlimit limit;
    rlim_t needed = DESCRIPTORS_MIN + workers;
    rlim_t spare = 0;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return true;
    for (rlim_t fd = 0; fd < limit.rlim_cur && spare < needed; fd++)
        spare += fcntl((int)fd, F_GETFD) < 0;
    return spare >= needed ||
           no_verdict(error,
                      "only %ju more files can be opened, and %ju are needed; raise `ulimit -n`%s",
                      (uintmax_t)spare, (uintmax_t)needed, workers > 1 ? " or lower -j" : "");
}
