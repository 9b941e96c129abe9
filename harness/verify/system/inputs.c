#include "harness/verify/system/inputs.h"

#include "base/text.h"
#include "harness/verify/system/sinks/sink.h"

static bool read_file(const struct settings *settings, const char *option, const char *path,
                      char **text, GError **error)
{
    return !path || (*text = text_file_read(path, error)) ||
           settings_locate(settings, option, error);
}

static bool check_names(const struct settings *settings, GError **error)
{
    g_autoptr(GPtrArray) names = fault_kind_names();
    g_ptr_array_add(names, BACKLOG_TRIAL);
    for (const struct part_source *part = builtin_parts; !settings->workload && part->name;
         part++) {
        if (part->advice || (part->traits & PART_PAST_BATCH))
            g_ptr_array_add(names, (char *)part->name);
    }
    if (!settings_check_words(settings, "only", "fault", names, error))
        return false;
    for (size_t i = 0; !settings->workload && builtin_parts[i].name; i++)
        g_ptr_array_add(names, (char *)builtin_parts[i].name);
    return settings_check_words(settings, "without", settings->workload ? "fault" : "part or fault",
                                names, error);
}

struct trial_context *read_inputs(const struct settings *settings, bool is_given_server,
                                  GError **error)
{
    g_autoptr(TrialContext) context = g_new0(struct trial_context, 1);
    context->settings = settings;
    context->is_batch = settings->batch;
    bool is_sound =
        (settings->consumer[0] ||
         bad_input(error, "verify needs a consumer, as in: walfault verify -- ./my-consumer\n"
                          "Or name it in a walfault.yaml, which walfault verify --init writes.")) &&
        (context->sink = sink_kind_for(settings, error)) && check_names(settings, error) &&
        read_file(settings, "template", settings->template, &context->template_text, error) &&
        read_file(settings, "sink-reply", settings->sink_reply, &context->sink_reply, error) &&
        read_file(settings, "sink-refusal", settings->sink_refusal, &context->sink_refusal,
                  error) &&
        consumer_env_check(settings, context->template_text, error) &&
        (context->workload = workload_new(settings, is_given_server, error));
    return is_sound ? g_steal_pointer(&context) : NULL;
}
