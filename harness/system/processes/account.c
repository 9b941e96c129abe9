#include "harness/system/processes/account.h"

#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool account_for_servers(struct account *account, GError **error)
{
    static const char *const candidates[] = { "postgres", "nobody" };
    *account = (struct account){ .uid = geteuid(), .gid = getegid() };
    if (account->uid != 0)
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        const struct passwd *user = getpwnam(candidates[i]);
        if (user && user->pw_uid != 0) {
            *account = (struct account){ true, user->pw_uid, user->pw_gid, candidates[i] };
            return true;
        }
    }
    return no_verdict(error, "PostgreSQL cannot run as root, and there is no user \"postgres\" or "
                             "\"nobody\" to run it as; add one, or run walfault as another user");
}

static bool may_search(const struct account *account, const char *directory)
{
    struct stat status;
    if (stat(directory, &status) != 0)
        return false;
    if (status.st_uid == account->uid)
        return status.st_mode & S_IXUSR;
    return status.st_mode & (status.st_gid == account->gid ? S_IXGRP : S_IXOTH);
}

bool account_can_enter(const struct account *account, const char *directory)
{
    if (!account->is_other)
        return access(directory, X_OK) == 0;
    g_autofree char *path = realpath(directory, NULL);
    while (path && path[0] && may_search(account, path))
        *strrchr(path, '/') = '\0';
    return path && !path[0];
}

bool account_assume(const struct account *account)
{
    return !account->is_other ||
           (setgroups(0, NULL) == 0 && setgid(account->gid) == 0 && setuid(account->uid) == 0);
}
