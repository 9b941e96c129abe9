/* context.h: what all trials of one consumer on one source of servers share.
 *
 * read_inputs makes it, and only the functions here change it. A worker has it as it was when the
 * worker was forked. */
#pragma once

#include "harness/servers/source.h"
#include "harness/verify/plan/plan.h"

struct trial_context {
    const struct settings *settings;
    const struct sink_kind *sink;
    struct workload *workload;
    char *template_text; /* each of these is NULL unless it was asked for */
    char *sink_reply;
    char *sink_refusal;
    bool is_batch; /* by --batch, or since it has exited with 0 by itself */
    struct loop *loop;
    const struct source *source;
    const char *directory;     /* in the workspace, for its servers and trials */
    struct baseline *baseline; /* NULL until the fault-free trial has passed */
};

void context_free(struct trial_context *context);

typedef struct trial_context TrialContext;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TrialContext, context_free)

void context_set_source(struct trial_context *context, struct loop *loop,
                        const struct source *source, const char *directory);

void context_set_batch(struct trial_context *context, bool is_batch);

struct plan_input context_plan_input(const struct trial_context *context);

/* Takes it over. */
void context_set_baseline(struct trial_context *context, struct baseline *baseline);
