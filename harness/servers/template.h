/* template.h: a freshly initialised data directory that servers are copied from, since copying
 * takes a fraction of the time of initdb.
 *
 * - It is cached for each user and each build of the server, and made again if it is damaged.
 * - Without a usable cache it lives in the workspace, for this run only.
 * - Its superuser "postgres" has a random password, which only its owner can read. */
#pragma once

#include "base/loop.h"
#include "harness/servers/installation.h"
#include "harness/system/workspace.h"

struct cluster_template {
    const struct installation *installation;
    const struct workspace *workspace;
    char *data;
    char *password;
};

/* Borrows `installation` and `workspace`. */
struct cluster_template *template_prepare(struct loop *loop,
                                          const struct installation *installation,
                                          const struct workspace *workspace, GError **error);
void template_free(struct cluster_template *template);

typedef struct cluster_template ClusterTemplate;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ClusterTemplate, template_free)
