/* The plot of the position sent against the position acknowledged. Both hold their value until the
 * next message, so they are drawn as stairs. */
#include "harness/report/html/drawing.h"

#include "decoder/events/scalars.h"

enum { WIDTH = 520, HEIGHT = 200, LEFT = 78, RIGHT = 510, TOP = 12, BOTTOM = 176, INSET = 6 };

struct scale {
    const struct timeline *timeline;
    double seconds;
    uint64_t lowest;
    uint64_t highest;
};

static const struct timeline_point *point_at(const struct timeline *timeline, guint index)
{
    return &g_array_index(timeline->points, struct timeline_point, index);
}

static struct scale measure(const struct timeline *timeline)
{
    int64_t end_us = entry_at(timeline, timeline->entries->len - 1)->at_us;
    struct scale scale = { timeline, .lowest = UINT64_MAX };
    for (guint i = 0; i < timeline->points->len; i++) {
        const struct timeline_point *point = point_at(timeline, i);
        const uint64_t both[] = { point->sent, point->acknowledged };
        for (size_t j = 0; j < G_N_ELEMENTS(both); j++) {
            scale.lowest = both[j] ? MIN(scale.lowest, both[j]) : scale.lowest;
            scale.highest = MAX(scale.highest, both[j]);
        }
        end_us = MAX(end_us, point->at_us);
    }
    scale.seconds = MAX(seconds_into(timeline, end_us), 0.001);
    return scale;
}

static double x_of(const struct scale *scale, int64_t at_us)
{
    return LEFT + (RIGHT - LEFT) * seconds_into(scale->timeline, at_us) / scale->seconds;
}

static double y_of(const struct scale *scale, uint64_t position)
{
    uint64_t range = scale->highest - scale->lowest;
    double share = range ? (double)(position - scale->lowest) / (double)range : 0.5;
    return BOTTOM - INSET - (BOTTOM - TOP - INSET) * share;
}

static void append_stairs(GString *out, const struct scale *scale, bool of_sent)
{
    uint64_t last = 0;
    g_string_append_printf(out, "<path class=\"%s\" d=\"", of_sent ? "sent" : "acknowledged");
    for (guint i = 0; i < scale->timeline->points->len; i++) {
        const struct timeline_point *point = point_at(scale->timeline, i);
        uint64_t position = of_sent ? point->sent : point->acknowledged;
        if (position != last)
            g_string_append_printf(out, "%c%.1f%c%.1f", last ? 'H' : 'M', x_of(scale, point->at_us),
                                   last ? 'V' : ' ', y_of(scale, position));
        last = position;
    }
    if (last)
        g_string_append_printf(out, "H%d", RIGHT);
    g_string_append(out, "\"/>");
}

static void append_axes(GString *out, const struct scale *scale)
{
    enum { TICKS = 4 };
    g_string_append_printf(out, "<path class=\"axis\" d=\"M%d %dV%dH%d\"/>", LEFT, TOP, BOTTOM,
                           RIGHT);
    for (int i = 0; i <= TICKS; i++)
        g_string_append_printf(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"%s\">%.3g s</text>",
                               LEFT + (RIGHT - LEFT) * i / TICKS, BOTTOM + 16,
                               i == TICKS ? "end" : "middle", scale->seconds * i / TICKS);
    const uint64_t ends[] = { scale->lowest, scale->highest };
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
        g_string_append_printf(out, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%s</text>",
                               LEFT - 5, y_of(scale, ends[i]) + 4, lsn_text(ends[i]).text);
}

static void append_marks(GString *out, const struct scale *scale)
{
    for (guint i = 0; i < scale->timeline->entries->len; i++) {
        const struct timeline_entry *entry = entry_at(scale->timeline, i);
        if (entry_is_fault(entry) || entry->kind == MOMENT_FAILURE)
            g_string_append_printf(out, "<path class=\"%s\" d=\"M%.1f %dV%d\"/>",
                                   entry_is_fault(entry) ? "fault" : "failure",
                                   x_of(scale, entry->at_us), TOP - INSET, BOTTOM);
    }
}

void append_plot(GString *out, const struct timeline *timeline)
{
    if (!timeline->points->len)
        return;
    const struct scale scale = measure(timeline);
    g_string_append_printf(out,
                           "<h3>Position over time</h3><figure class=\"plot\"><svg role=\"img\" "
                           "aria-label=\"Sent and acknowledged position\" viewBox=\"0 0 %d %d\">",
                           WIDTH, HEIGHT);
    append_axes(out, &scale);
    append_marks(out, &scale);
    append_stairs(out, &scale, true);
    append_stairs(out, &scale, false);
    const struct timeline_point *last = point_at(timeline, timeline->points->len - 1);
    g_string_append_printf(
        out,
        "</svg><figcaption><span class=\"sent\">sent, last %s</span>"
        "<span class=\"acknowledged\">acknowledged by the consumer, last %s</span>"
        "<span class=\"fault\">fault</span></figcaption></figure>\n",
        last->sent ? lsn_text(last->sent).text : "none",
        last->acknowledged ? lsn_text(last->acknowledged).text : "none");
}
