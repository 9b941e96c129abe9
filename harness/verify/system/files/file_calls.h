/* file_calls.h: sees each call by which the consumer changes or syncs a file, and can hold it or
 * make it fail.
 *
 * - A seccomp filter reports the calls, so it works for any language and needs no privileges. Only
 *   trials with a fault in the consumer's files have one.
 * - Of writes and syncs, only those on files in the trial's folder count. A call that names
 *   its file by a path counts wherever that is, since the path cannot always be read. */
#pragma once

#include "harness/system/processes/process.h"
#include "harness/verify/system/files/synced_files.h"
#include "harness/verify/system/recorder.h"

struct file_calls {
    struct loop *loop;
    struct recorder *recorder;
    char *folder;
    GBytes *filter;
    int sockets[2];         /* over which a starting consumer hands us the filter's descriptor */
    struct event *readable; /* NULL while no process has the filter */
    struct synced_files *synced;

    /* The breakpoint. While it is set, each call is recorded as a step. */
    bool is_set;
    enum place place;
    unsigned countdown; /* the calls of that place until it is hit, that one included; 0 never is */
    int failure;        /* the errno of that call and all like it from then on, or 0 to hold it */
    bool is_hit;
};

/* Returns why this machine cannot do it, or NULL. */
const char *file_calls_obstacle(void);

struct file_calls *file_calls_new(struct loop *loop, struct recorder *recorder, const char *folder,
                                  GError **error);
void file_calls_free(struct file_calls *calls);

/* As process_start, but with the filter on the process and all that it starts. */
bool file_calls_start(struct file_calls *calls, struct process *process, struct launch launch,
                      GError **error);

void file_calls_set_breakpoint(struct file_calls *calls, enum place place, unsigned nth,
                               int failure);

/* A call that is held stays so, until its process is killed. It does nothing for NULL. */
void file_calls_release(struct file_calls *calls);
