#include "harness/verify/system/context.h"

void context_set_source(struct trial_context *context, struct loop *loop,
                        const struct source *source, const char *directory)
{
    context->loop = loop;
    context->source = source;
    context->directory = directory;
}

void context_set_batch(struct trial_context *context, bool is_batch)
{
    g_assert(!context->baseline);
    context->is_batch = is_batch;
}

struct plan_input context_plan_input(const struct trial_context *context)
{
    return (struct plan_input){ context->settings, context->workload, context->baseline,
                                context->source->is_given, context->settings->budget_us };
}

void context_set_baseline(struct trial_context *context, struct baseline *baseline)
{
    g_assert(!context->baseline);
    context->baseline = baseline;
}

void context_free(struct trial_context *context)
{
    if (!context)
        return;
    workload_free(context->workload);
    baseline_free(context->baseline);
    g_free(context->template_text);
    g_free(context->sink_reply);
    g_free(context->sink_refusal);
    g_free(context);
}
