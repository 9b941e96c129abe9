#include "harness/verbs/verb.h"

#include "base/text.h"

const struct verb *const verbs[] = {
    &verb_sql,   &verb_until,     &verb_slot, &verb_read, &verb_expect,  &verb_ack,   &verb_rule,
    &verb_clear, &verb_subscribe, &verb_same, &verb_log,  &verb_restart, &verb_crash, NULL,
};

bool check_server_name(const char *text, GError **error)
{
    return check_choice("server", text, (const char *[]){ "publisher", "subscriber", NULL }, error);
}

struct reader *step_reader(const struct stage *stage, const struct step *step, GError **error)
{
    const char *slot = node_get_text(step->map, "reader");
    struct reader *reader = stage_reader(stage, slot);
    if (!reader && slot)
        set_error(error, STATUS_BAD_INPUT, "no earlier step has read the slot \"%s\"", slot);
    else if (!reader)
        set_error(error, STATUS_BAD_INPUT, "no earlier \"read:\" step has connected");
    return reader;
}

bool mismatch(GError **error, const char *expected, const char *got)
{
    enum { SHOWN_SIZE_MAX = 2000 };
    g_autoptr(GString) message = g_string_new("the step did not hold\nexpected: ");
    append_shortened(message, expected, SHOWN_SIZE_MAX);
    g_string_append(message, "\ngot:      ");
    g_autoptr(GString) shown = g_string_new(NULL);
    append_shortened(shown, got, SHOWN_SIZE_MAX);
    g_string_replace(shown, "\n", "\n          ", 0);
    return fail(error, "%s%s", message->str, shown->str);
}
