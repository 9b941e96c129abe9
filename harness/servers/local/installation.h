/* installation.h: finds PostgreSQL's server programs on this machine. */
#pragma once

#include "base/status.h"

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

/* Returns the one on the PATH, and those in the places that distributions use. */
GPtrArray *installation_find_all(void);
