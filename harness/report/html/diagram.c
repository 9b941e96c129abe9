/* The sequence diagram. Each row is a grid: a column for the time, then two for each party, whose
 * lifeline runs between them. So the browser wraps and cuts text, which SVG would not. */
#include "harness/report/html/drawing.h"

#include "harness/report/markup.h"

enum { FAULTS_LISTED = 8 };

static const char *const party_names[PARTY_COUNT] = { "publisher", "proxy", "consumer", "sink" };

static unsigned lifeline(enum party party)
{
    return 2 * party + 3;
}

static unsigned count_parties(const struct timeline *timeline)
{
    for (guint i = 0; i < timeline->entries->len; i++) {
        if (entry_at(timeline, i)->from == PARTY_SINK || entry_at(timeline, i)->to == PARTY_SINK)
            return PARTY_COUNT;
    }
    return PARTY_SINK;
}

static void append_label(GString *out, const struct timeline_entry *entry)
{
    if (entry->count > 1)
        g_string_append_printf(out, "<b>%" G_GUINT64_FORMAT " ×</b> ", entry->count);
    append_escaped(out, entry->label);
    if (entry->count > 1 && !g_str_equal(entry->label, entry->last_label))
        append_between(out, " … ", entry->last_label, "");
}

static void open_cell(GString *out, const char *class, unsigned from, unsigned to)
{
    g_string_append_printf(out, "<div class=\"%s\" style=\"grid-column:%u/%u\">", class,
                           MIN(from, to), MAX(from, to));
}

/* What became of a message that a fault hit depends on the fault, so its arrow ends there. */
static void append_message(GString *out, const struct timeline_entry *entry)
{
    bool goes_right = entry->from < entry->to;
    open_cell(out, goes_right ? "arrow right" : "arrow left", lifeline(entry->from),
              lifeline(*entry->fault ? PARTY_PROXY : entry->to));
    append_label(out, entry);
    g_string_append(out, "</div>");
    if (*entry->fault) {
        open_cell(out, goes_right ? "hit right" : "hit left", lifeline(PARTY_PROXY),
                  goes_right ? lifeline(entry->to) + 1 : lifeline(entry->to) - 1);
        append_between(out, "<span>", entry->fault, "</span></div>");
    }
}

static void append_note(GString *out, const struct timeline_entry *entry, unsigned parties)
{
    bool is_first = entry->from == PARTY_PUBLISHER;
    bool is_last = entry->from + 1 == parties;
    open_cell(out,
              is_first  ? "note first"
              : is_last ? "note last"
                        : "note",
              lifeline(entry->from) - (is_first ? 1 : 3),
              lifeline(entry->from) + (is_last ? 1 : 3));
    append_label(g_string_append(out, "<span>"), entry);
    g_string_append(out, "</span></div>");
}

static void append_row(GString *out, const struct timeline_entry *entry, unsigned parties)
{
    if (entry->kind == MOMENT_MESSAGE && entry->from != entry->to) {
        append_message(out, entry);
    } else if (entry->kind == MOMENT_STEP || entry->kind == MOMENT_FAILURE) {
        append_label(g_string_append(out, "<div class=\"across\">"), entry);
        g_string_append(out, "</div>");
    } else {
        append_note(out, entry, parties);
    }
}

/* Returns the index of the step in which the story failed, or the count if there is none. */
static guint find_failing_step(const struct timeline *timeline)
{
    guint step = timeline->entries->len;
    for (guint i = 0; i < timeline->entries->len; i++) {
        if (entry_at(timeline, i)->kind == MOMENT_FAILURE)
            return step;
        step = entry_at(timeline, i)->kind == MOMENT_STEP ? i : step;
    }
    return timeline->entries->len;
}

static const char *row_class(const struct timeline_entry *entry)
{
    if (entry_is_fault(entry))
        return " fault";
    return entry->kind == MOMENT_STEP ? " step" : entry->kind == MOMENT_FAILURE ? " failure" : "";
}

void append_diagram(GString *out, const struct timeline *timeline, const char *id_prefix)
{
    unsigned parties = count_parties(timeline);
    guint failing_step = find_failing_step(timeline);
    g_string_append_printf(out, "<figure class=\"diagram\" style=\"--parties:%u\">", parties);
    g_string_append(out, "<div class=\"row parties\"><time>seconds</time>");
    for (enum party party = 0; party < parties; party++)
        g_string_append_printf(out, "<div>%s</div>", party_names[party]);
    g_string_append(out, "</div><div class=\"scroll\" tabindex=\"0\"><div class=\"rows\">\n");
    for (guint i = 0; i < timeline->entries->len; i++) {
        const struct timeline_entry *entry = entry_at(timeline, i);
        if (entry->omitted)
            g_string_append_printf(out,
                                   "<div class=\"row gap\"><div class=\"across\">%" G_GUINT64_FORMAT
                                   " more, not shown</div></div>\n",
                                   entry->omitted);
        g_string_append_printf(out, "<div class=\"row%s%s\" id=\"%s-%u\"><time>%.3f</time>",
                               row_class(entry), i == failing_step ? " failing" : "", id_prefix, i,
                               seconds_into(timeline, entry->at_us));
        append_row(out, entry, parties);
        g_string_append(out, "</div>\n");
    }
    g_string_append(out, "</div></div></figure>\n");
}

void append_fault_list(GString *out, const struct timeline *timeline, const char *id_prefix)
{
    unsigned count = 0;
    for (guint i = 0; i < timeline->entries->len; i++) {
        const struct timeline_entry *entry = entry_at(timeline, i);
        if (!entry_is_fault(entry) || ++count > FAULTS_LISTED)
            continue;
        g_string_append(out, count == 1 ? "<h3>Faults</h3><ul class=\"faults\">" : "");
        g_string_append_printf(out, "<li><a href=\"#%s-%u\">%.3f s</a> ", id_prefix, i,
                               seconds_into(timeline, entry->at_us));
        if (*entry->fault)
            append_between(out, "<b>", entry->fault, "</b> hit ");
        else
            g_string_append_printf(out, "<b>%s:</b> ", party_names[entry->from]);
        append_label(out, entry);
        g_string_append(out, "</li>");
    }
    if (count > FAULTS_LISTED)
        g_string_append_printf(out, "<li>and %u more</li>", count - FAULTS_LISTED);
    g_string_append(out, count ? "</ul>\n" : "");
}
