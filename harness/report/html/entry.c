/* The words for one entry, which the list of key events and the diagram share. */
#include "harness/report/html/drawing.h"

#include "harness/report/markup.h"

const char *entry_class(const struct timeline_entry *entry)
{
    if (entry->is_guilty)
        return "guilty";
    if (entry->kind == MOMENT_FAILURE)
        return "failure";
    if (entry_is_fault(entry))
        return "fault";
    return entry->kind == MOMENT_STEP ? "step" : *entry->remark ? "followed" : "plain";
}

void append_label(GString *out, const struct timeline_entry *entry)
{
    if (entry->count > 1)
        g_string_append_printf(out, "<b>%" G_GUINT64_FORMAT " ×</b> ", entry->count);
    append_escaped(out, entry->label);
    if (entry->count > 1 && !g_str_equal(entry->label, entry->last_label))
        append_between(out, " … ", entry->last_label, "");
}

void append_remark(GString *out, const struct timeline_entry *entry)
{
    if (*entry->remark)
        append_between(out, entry->is_guilty ? " <em><b>This did the damage.</b> " : " <em>",
                       entry->remark, "</em>");
}

void append_fate(GString *out, const struct timeline_entry *entry)
{
    static const char *const words[] = {
        [FATE_FORWARDED] = "hit",
        [FATE_HELD] = "held",
        [FATE_DROPPED] = "dropped",
    };
    if (entry->fate == FATE_FORWARDED && !*entry->rules)
        return;
    g_string_append_printf(out, "<b>%s</b>", words[entry->fate]);
    if (*entry->rules)
        append_between(out, " by <code>", entry->rules, "</code>");
}
