/* exam.h: what all trials of one consumer on one source of servers share.
 *
 * It is complete before any worker is forked, and never changes afterwards. */
#pragma once

#include "harness/servers/source.h"
#include "harness/verify/record/baseline.h"

struct exam {
    struct loop *loop;
    const struct settings *settings;
    const struct source *source;
    const char *directory; /* in the workspace, for its servers and trials */
    struct workload *workload;
    struct baseline *baseline; /* NULL until the fault-free trial has passed */
    char *template_text;       /* each of these is NULL unless it was asked for */
    char *sink_reply;
    bool draws;                /* results get a timeline */
    struct timeline *timeline; /* or else all trials are drawn into this one; may be NULL */
};

/* Reads and checks the user's files. It needs no server, so the rest is left to be filled in. */
struct exam *exam_new(const struct settings *settings, bool is_given_server, GError **error);
void exam_free(struct exam *exam);

typedef struct exam Exam;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Exam, exam_free)
