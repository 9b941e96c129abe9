/* Chooses and lists the key events, and puts the three views together. */
#include "harness/report/html/drawing.h"

/* The first are chosen first. */
enum importance { IS_OUTCOME, IS_FOLLOWED, IS_FAULT, IS_NO_KEY_EVENT };

static enum importance importance_of(const struct timeline *timeline, guint index)
{
    const struct timeline_entry *entry = entry_at(timeline, index);
    if (entry->is_guilty || entry->kind == MOMENT_FAILURE)
        return IS_OUTCOME;
    if (*entry->remark)
        return IS_FOLLOWED;
    /* The messages of a transaction that a rule acts on are one fault. */
    bool goes_on =
        index && *entry->rules && g_str_equal(entry->rules, entry_at(timeline, index - 1)->rules);
    return entry_is_fault(entry) && !goes_on ? IS_FAULT : IS_NO_KEY_EVENT;
}

/* Returns how many key events get no number. */
static unsigned number_key_events(const struct drawing *drawing)
{
    guint count = drawing->timeline->entries->len;
    unsigned found = 0;
    for (enum importance importance = 0; importance < IS_NO_KEY_EVENT; importance++) {
        for (guint i = 0; i < count; i++) {
            if (importance_of(drawing->timeline, i) == importance)
                drawing->numbers[i] = found++ < KEY_EVENTS_MAX;
        }
    }
    unsigned number = 0;
    for (guint i = 0; i < count; i++)
        drawing->numbers[i] = drawing->numbers[i] ? ++number : 0;
    return found - number;
}

static void append_key_event(GString *out, const struct drawing *drawing, guint index)
{
    const struct timeline *timeline = drawing->timeline;
    const struct timeline_entry *entry = entry_at(timeline, index);
    g_string_append_printf(out, "<li class=\"%s\"><a class=\"number\" href=\"#%s-%u\">%u</a><p>",
                           entry_class(entry), drawing->id, index, drawing->numbers[index]);
    append_label(out, entry);
    if (*entry->rules) {
        uint64_t more = 0;
        while (++index < timeline->entries->len &&
               g_str_equal(entry_at(timeline, index)->rules, entry->rules))
            more += entry_at(timeline, index)->count;
        if (more)
            g_string_append_printf(out, " and %" G_GUINT64_FORMAT " more", more);
        append_fate(g_string_append(out, ": "), entry);
    }
    append_remark(out, entry);
    g_string_append(out, "</p></li>\n");
}

static void append_key_events(GString *out, const struct drawing *drawing, unsigned left_out)
{
    g_autoptr(GString) items = g_string_new(NULL);
    for (guint i = 0; i < drawing->timeline->entries->len; i++) {
        if (drawing->numbers[i])
            append_key_event(items, drawing, i);
    }
    if (items->len)
        g_string_append_printf(out, "<h3>Key events</h3><ol class=\"keys\">\n%s</ol>", items->str);
    if (left_out)
        g_string_append_printf(out, "<p class=\"facts\">The diagram has %u more.</p>", left_out);
}

void append_drawing(GString *out, const struct timeline *timeline, const char *id)
{
    g_autofree unsigned *numbers = g_new0(unsigned, timeline->entries->len);
    const struct drawing drawing = { timeline, id, numbers };
    unsigned left_out = number_key_events(&drawing);
    append_key_events(g_string_append(out, "<div class=\"drawing\"><div>"), &drawing, left_out);
    append_plot(out, &drawing);
    append_diagram(g_string_append(out, "</div><div><h3>All events</h3>"), &drawing);
    g_string_append(out, "</div></div>\n");
}
