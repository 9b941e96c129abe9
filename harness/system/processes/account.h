/* account.h: the user that servers run as. PostgreSQL refuses to run as root. */
#pragma once

#include "base/status.h"

#include <sys/types.h>

struct account {
    bool is_other; /* we are root, and have to switch to it */
    uid_t uid;
    gid_t gid;
    const char *name; /* static; NULL unless is_other */
};

/* Picks the present user, or for root "postgres" or else "nobody". */
bool account_for_servers(struct account *account, GError **error);

/* Whether the account may enter `directory` and every folder above it. */
bool account_can_enter(const struct account *account, const char *directory);

/* Switches this process to the account for good. Safe between fork and exec. */
bool account_assume(const struct account *account);
