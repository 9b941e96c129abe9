/* The sequence diagram. Each row is a grid: a column for the time, a margin, a column between each
 * two parties, and a margin. So the browser wraps the text, which SVG would not. */
#include "harness/report/html/drawing.h"

/* A run of quiet rows is folded, but for its ends. */
enum { QUIET_END_ROWS = 3, FOLDED_ROWS_MIN = 4 };

enum { FIRST_LIFELINE = 3 };

static const char *const party_names[PARTY_COUNT] = { "publisher", "proxy", "consumer", "sink" };

struct diagram {
    const struct drawing *drawing;
    const struct timeline *timeline;
    unsigned lifelines[PARTY_COUNT]; /* the line of the grid, or 0 for a party that has no part */
    unsigned last_lifeline;
    guint failing_step; /* the count of entries if there is none */
};

static void place_parties(struct diagram *diagram)
{
    const struct timeline *timeline = diagram->timeline;
    bool has_part[PARTY_COUNT] = { [PARTY_PUBLISHER] = true, [PARTY_CONSUMER] = true };
    for (guint i = 0; i < timeline->entries->len; i++) {
        const struct timeline_entry *entry = entry_at(timeline, i);
        has_part[entry->from] = has_part[entry->to] = true;
        has_part[PARTY_PROXY] |= *entry->rules || entry->fate != FATE_FORWARDED;
    }
    diagram->last_lifeline = FIRST_LIFELINE - 1;
    for (enum party party = 0; party < PARTY_COUNT; party++)
        diagram->lifelines[party] = has_part[party] ? ++diagram->last_lifeline : 0;
}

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

static void open_cell(GString *out, const char *class, const char *side, unsigned from, unsigned to)
{
    g_string_append_printf(out, "<div class=\"%s %s\" style=\"--at:%u/%u\">", class, side,
                           MIN(from, to), MAX(from, to));
}

static void append_words(GString *out, const struct diagram *diagram, guint index)
{
    const struct timeline_entry *entry = entry_at(diagram->timeline, index);
    g_string_append(out, "<span>");
    if (diagram->drawing->numbers[index])
        g_string_append_printf(out, "<i class=\"number\">%u</i> ",
                               diagram->drawing->numbers[index]);
    append_label(out, entry);
    append_remark(out, entry);
    g_string_append(out, "</span></div>");
}

/* The arrow of a message that was not forwarded ends at the proxy. */
static void append_message(GString *out, const struct diagram *diagram, guint index)
{
    const struct timeline_entry *entry = entry_at(diagram->timeline, index);
    const char *side = entry->from < entry->to ? "right" : "left";
    unsigned from = diagram->lifelines[entry->from];
    unsigned to = diagram->lifelines[entry->to];
    unsigned proxy = diagram->lifelines[PARTY_PROXY];
    bool is_stopped = entry->fate != FATE_FORWARDED;
    bool has_fate = is_stopped || *entry->rules;
    if (has_fate)
        open_cell(out, "label", side, from, proxy);
    else
        open_cell(out, "label", MIN(from, to) == FIRST_LIFELINE ? "early" : "late", MIN(from, to),
                  diagram->last_lifeline);
    append_words(out, diagram, index);
    if (has_fate) {
        open_cell(out, "fate", side, proxy, to);
        append_fate(g_string_append(out, "<span>"), entry);
        g_string_append(out, "</span></div>");
    }
    open_cell(out, is_stopped ? "arrow stopped" : "arrow", side, from, is_stopped ? proxy : to);
    g_string_append(out, "</div>");
}

static void append_note(GString *out, const struct diagram *diagram, guint index)
{
    const struct timeline_entry *entry = entry_at(diagram->timeline, index);
    unsigned at = diagram->lifelines[entry->from];
    if (entry->to > entry->from)
        open_cell(out, "note", "middle", at, diagram->lifelines[entry->to]);
    else if (at == FIRST_LIFELINE)
        open_cell(out, "note", "first", at - 1, diagram->last_lifeline);
    else if (at == diagram->last_lifeline)
        open_cell(out, "note", "last", FIRST_LIFELINE, at + 1);
    else
        open_cell(out, "note", "middle", at - 1, at + 1);
    append_words(out, diagram, index);
}

static void append_row(GString *out, const struct diagram *diagram, guint index)
{
    const struct timeline_entry *entry = entry_at(diagram->timeline, index);
    if (entry->omitted)
        g_string_append_printf(out, "<p class=\"gap\">%" G_GUINT64_FORMAT " more, not shown</p>\n",
                               entry->omitted);
    g_string_append_printf(out, "<div class=\"row %s%s\" id=\"%s-%u\"><time>%.3f</time>",
                           entry_class(entry), index == diagram->failing_step ? " failing" : "",
                           diagram->drawing->id, index, seconds_into(diagram->timeline, index));
    if (entry->kind == MOMENT_MESSAGE && entry->from != entry->to)
        append_message(out, diagram, index);
    else if (entry->kind == MOMENT_STEP || entry->kind == MOMENT_FAILURE)
        append_words(g_string_append(out, "<div class=\"across\">"), diagram, index);
    else
        append_note(out, diagram, index);
    g_string_append(out, "</div>\n");
}

static void append_rows(GString *out, const struct diagram *diagram, guint first, guint end)
{
    for (guint i = first; i < end; i++)
        append_row(out, diagram, i);
}

static void append_quiet_rows(GString *out, const struct diagram *diagram, guint first, guint end)
{
    if (end - first < 2 * QUIET_END_ROWS + FOLDED_ROWS_MIN) {
        append_rows(out, diagram, first, end);
        return;
    }
    uint64_t count = 0;
    for (guint i = first + QUIET_END_ROWS; i < end - QUIET_END_ROWS; i++)
        count += entry_at(diagram->timeline, i)->count + entry_at(diagram->timeline, i)->omitted;
    append_rows(out, diagram, first, first + QUIET_END_ROWS);
    g_string_append_printf(
        out, "<details><summary class=\"gap\">%" G_GUINT64_FORMAT " more events</summary>\n",
        count);
    append_rows(out, diagram, first + QUIET_END_ROWS, end - QUIET_END_ROWS);
    append_rows(g_string_append(out, "</details>\n"), diagram, end - QUIET_END_ROWS, end);
}

void append_diagram(GString *out, const struct drawing *drawing)
{
    const struct timeline *timeline = drawing->timeline;
    struct diagram diagram = { drawing, timeline, .failing_step = find_failing_step(timeline) };
    place_parties(&diagram);
    g_string_append_printf(out, "<figure class=\"diagram\" style=\"--gaps:%u\">",
                           diagram.last_lifeline - FIRST_LIFELINE);
    g_string_append(out, "<div class=\"parties\"><time>seconds</time>");
    for (enum party party = 0; party < PARTY_COUNT; party++) {
        if (diagram.lifelines[party])
            g_string_append_printf(out, "<div><b>%s</b></div>", party_names[party]);
    }
    g_string_append(out, "</div><div class=\"rows\">\n");
    guint first_quiet = 0;
    for (guint i = 0; i < timeline->entries->len; i++) {
        if (g_str_equal(entry_class(entry_at(timeline, i)), "plain"))
            continue;
        append_quiet_rows(out, &diagram, first_quiet, i);
        append_row(out, &diagram, i);
        first_quiet = i + 1;
    }
    append_quiet_rows(out, &diagram, first_quiet, timeline->entries->len);
    g_string_append(out, "</div></figure>\n");
}
