#include "harness/verify/trial/exam.h"

#include "base/text.h"
#include "harness/verify/faults/kinds.h"
#include "harness/verify/stage/handout.h"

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
    if (!settings_check_words(settings, "only", "fault", names, error))
        return false;
    for (size_t i = 0; !settings->workload && builtin_parts[i].name; i++)
        g_ptr_array_add(names, (char *)builtin_parts[i].name);
    return settings_check_words(settings, "without", settings->workload ? "fault" : "part or fault",
                                names, error);
}

struct exam *exam_new(const struct settings *settings, bool is_given_server, GError **error)
{
    g_autoptr(Exam) exam = g_new0(struct exam, 1);
    exam->settings = settings;
    bool is_sound =
        check_names(settings, error) &&
        read_file(settings, "template", settings->template, &exam->template_text, error) &&
        read_file(settings, "sink-reply", settings->sink_reply, &exam->sink_reply, error) &&
        handout_check(settings, exam->template_text, error) &&
        (exam->workload = workload_new(settings, is_given_server, error));
    return is_sound ? g_steal_pointer(&exam) : NULL;
}

void exam_free(struct exam *exam)
{
    if (!exam)
        return;
    workload_free(exam->workload);
    baseline_free(exam->baseline);
    g_free(exam->template_text);
    g_free(exam->sink_reply);
    g_free(exam);
}
