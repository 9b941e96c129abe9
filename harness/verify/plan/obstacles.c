#include "harness/verify/plan/obstacles.h"

enum { MEMORY_ROWS = 10000 };

static bool is_too_slow_for(const struct plan_input *input, int64_t rows)
{
    int64_t row_us = input->baseline->measures.workload_us / (int64_t)input->settings->large_rows;
    return row_us * rows > input->budget_us || input->settings->sink_delay_us;
}

static const char *memory_obstacle(const struct plan_input *input)
{
    const struct part *large = workload_find(input->workload, "large-at-once", NULL);
    if (!large || large->left_out || input->settings->kill)
        return input->settings->kill ? "not our child" : "no large part";
    return is_too_slow_for(input, MEMORY_ROWS) ? "too slow" : NULL;
}

const char *plan_part_obstacle(const struct plan_input *input, const struct part *part)
{
    const char *const *only = input->settings->only;
    if (part->left_out || words_include(only, part->name))
        return part->left_out;
    if (only[0])
        return "--only";
    return (part->traits & PART_PAST_BATCH) && is_too_slow_for(input, 2 * PAST_BATCH_ROWS)
               ? "too slow for this --budget"
               : NULL;
}

/* A survey is wanted if a fault that it leads to is. */
bool plan_is_asked_for(const char *const *only, const struct fault_kind *kind)
{
    static const char *const after_file_survey[] = { "file-kill", "file-full", "file-sync-error",
                                                     "power-loss" };
    bool is_asked = words_include(only, kind->name);
    for (size_t i = 0;
         g_str_equal(kind->name, "file-survey") && i < G_N_ELEMENTS(after_file_survey); i++)
        is_asked |= words_include(only, after_file_survey[i]);
    return is_asked;
}

/* To aim at a recovery takes kills. */
static bool is_implied(const char *const *only, const struct fault_kind *kind)
{
    return (g_str_equal(kind->name, "kill") || g_str_equal(kind->name, "file-kill")) &&
           words_include(only, "recovery-survey");
}

const char *plan_obstacle(const struct plan_input *input, const struct fault_kind *kind)
{
    const struct settings *settings = input->settings;
    bool is_named = plan_is_asked_for(settings->only, kind);
    if (settings->only[0] && !is_named && !is_implied(settings->only, kind))
        return "--only";
    if (words_include(settings->without, kind->name))
        return "--without";
    if ((kind->traits & FAULT_NEEDS_OWN_SERVER) && input->is_given_server)
        return "not on a given server";
    if ((kind->traits & (FAULT_NEEDS_STREAM | FAULT_NEEDS_DAEMON)) && input->baseline->is_batch)
        return "not for a batch job";
    if ((kind->traits & FAULT_NEEDS_STREAM) && input->baseline->only_polls)
        return "not for a poller";
    if ((kind->traits & FAULT_NEEDS_BATCH) && !input->baseline->is_batch)
        return "only for a batch job";
    if ((kind->traits & FAULT_WATCHES_FILES) && input->baseline->measures.file_obstacle)
        return input->baseline->measures.file_obstacle;
    if ((kind->traits & FAULT_NEEDS_INSERT) && !input->workload->sentinel_lasts)
        return "no insert in the workload can be repeated";
    if (!baseline_sink_can(input->baseline, kind->sink_needs))
        return "not with this sink";
    if ((kind->traits & FAULT_LEAVES_GAP) && !settings->failover && !is_named)
        return "needs --failover";
    if (is_optional_probe(kind) && plan_is_hurried(input) && !is_named)
        return "too slow for this --budget";
    return g_str_equal(kind->name, "memory") && !is_named ? memory_obstacle(input) : NULL;
}
