/* The plot of the position sent against the position acknowledged. Both hold their value until the
 * next message, so they are drawn as stairs. */
#include "harness/report/html/drawing.h"

#include "decoder/events/scalars.h"

enum { WIDTH = 520, HEIGHT = 260, LEFT = 78, RIGHT = 496, TOP = 12, BOTTOM = 236, INSET = 6 };

struct scale {
    const struct timeline *timeline;
    double first_seconds;
    double tick_seconds;
    int ticks;
    uint64_t lowest;
    uint64_t highest;
};

static const struct timeline_point *point_at(const struct timeline *timeline, guint index)
{
    return &g_array_index(timeline->points, struct timeline_point, index);
}

/* Picks round ticks that cover the time from `first` to `last`. */
static void choose_ticks(struct scale *scale, double first, double last)
{
    enum { TICKS_WANTED = 5 };
    static const double growth[] = { 2, 2.5, 2 };
    scale->tick_seconds = 0.001;
    for (size_t i = 0; scale->tick_seconds * TICKS_WANTED < last - first; i++)
        scale->tick_seconds *= growth[i % G_N_ELEMENTS(growth)];
    scale->first_seconds = (double)(int64_t)(first / scale->tick_seconds) * scale->tick_seconds;
    scale->ticks = (int)((last - scale->first_seconds) / scale->tick_seconds) + 1;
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
    choose_ticks(&scale, seconds_into(timeline, point_at(timeline, 0)->at_us),
                 seconds_into(timeline, end_us));
    return scale;
}

static double x_of(const struct scale *scale, int64_t at_us)
{
    double seconds = MAX(seconds_into(scale->timeline, at_us) - scale->first_seconds, 0);
    return LEFT + (RIGHT - LEFT) * seconds / (scale->tick_seconds * scale->ticks);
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
    g_string_append_printf(out, "<path class=\"axis\" d=\"M%d %dV%dH%d\"/>", LEFT, TOP, BOTTOM,
                           RIGHT);
    for (int i = 0; i <= scale->ticks; i++)
        g_string_append_printf(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%.6g s</text>",
                               LEFT + (RIGHT - LEFT) * i / scale->ticks, BOTTOM + 16,
                               scale->first_seconds + scale->tick_seconds * i);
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
