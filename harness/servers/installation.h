/* installation.h: finds PostgreSQL's server programs on this machine. */
#pragma once

#include "base/status.h"

enum { POSTGRES_MAJOR_MIN = 14 };

struct installation {
    char *bin;
    char *version; /* such as "15.4" */
    int major;
};

/* `wanted` is a bin folder, the folder above one, a major version, or NULL for the newest. */
struct installation *installation_find(const char *wanted, GError **error);
void installation_free(struct installation *installation);

typedef struct installation Installation;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Installation, installation_free)

char *installation_program(const struct installation *installation, const char *name);

/* Removes libpq's and the server's PG* variables from this process. They describe the user's own
 * servers, and must not steer throw-away ones. */
void forget_postgres_environment(void);
