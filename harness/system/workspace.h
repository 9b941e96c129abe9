/* workspace.h: the temporary folder of one run.
 *
 * A run and its workers hold a lock on it for as long as any of them lives. One whose lock is free
 * was left by a run that was killed, and the next run removes it and the processes left with it. */
#pragma once

#include "base/loop.h"
#include "harness/system/processes/account.h"

struct workspace {
    char *path;
    struct account account; /* that servers run as; it can pass through `path` */
    int lock_fd;
    int marker_fd;
    bool keep;
};

struct workspace *workspace_new(struct loop *loop, bool keep, GError **error);

/* Removes the folder, unless it is to be kept. */
void workspace_free(struct workspace *workspace);

typedef struct workspace Workspace;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workspace, workspace_free)
