#include "harness/report/html/capture_chart.h"

#include "base/clock.h"
#include "decoder/events/event.h"
#include "decoder/events/scalars.h"
#include "proxy/diagnosis/diagnosis.h"

enum { WIDTH = 1200, LEFT = 130, RIGHT = 1150, LANE_HEIGHT = 26, LANE_STEP = 34, MARGIN = 6 };
enum { LANES = 3, PLOT_TOP = MARGIN + LANES * LANE_STEP + 14, PLOT_HEIGHT = 170, AXIS_HEIGHT = 26 };

static const char *const lane_names[LANES] = { "client", "server", "network" };

/* Later rows are drawn over earlier ones. */
static const struct band {
    unsigned mark;
    int lane;
    const char *style;
    int inset;
    const char *legend; /* NULL if an earlier row has said it */
} bands[] = {
    { MARK_CONNECTED, 0, "connected", 0, "connected and silent" },
    { MARK_CONNECTED, 1, "connected", 0, NULL },
    { MARK_CONNECTED, 2, "connected", 0, NULL },
    { MARK_CLIENT_OWES_REPLY, 0, "owes", 0, "asked for a reply, and silent" },
    { MARK_SERVER_OWES_REPLY, 1, "owes", 0, NULL },
    { MARK_WINDOW_CLOSED, 0, "full", 0, "window closed" },
    { MARK_PACKETS_LOST, 2, "lost", 0, "retransmitting" },
    { MARK_CLIENT_SPOKE, 0, "acknowledged", 5, "client sends; its flush position" },
    { MARK_SERVER_SPOKE, 1, "sent", 5, "server sends; its position" },
    { MARK_REFUSED, 1, "refused", 7, "start refused" },
    { MARK_CLIENT_CLOSED, 0, "closes", -3, "closes" },
    { MARK_SERVER_CLOSED, 1, "closes", -3, NULL },
};

struct range {
    uint64_t lowest;
    uint64_t highest; /* 0 if there are no positions */
};

static double x_of(const struct chart *chart, double column)
{
    return LEFT + (RIGHT - LEFT) * column / MAX(chart->used, 1);
}

/* Returns whether there was anything to draw. */
static bool append_band(GString *out, const struct chart *chart, const struct band *band)
{
    bool is_drawn = false;
    for (unsigned first = 0, end = 0; first < chart->used; first = end + 1) {
        for (end = first; end < chart->used && (chart->columns[end].marks & band->mark);)
            end++;
        if (end == first)
            continue;
        is_drawn = true;
        g_string_append_printf(
            out, "<rect class=\"%s\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\"/>",
            band->style, x_of(chart, first), MARGIN + band->lane * LANE_STEP + band->inset,
            x_of(chart, end) - x_of(chart, first), LANE_HEIGHT - 2 * band->inset);
    }
    return is_drawn;
}

static void append_lanes(GString *out, GString *legend, const struct chart *chart)
{
    for (int lane = 0; lane < LANES; lane++)
        g_string_append_printf(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s</text>",
                               LEFT - 8, MARGIN + lane * LANE_STEP + 17, lane_names[lane]);
    const struct band *unnamed = NULL;
    for (const struct band *band = bands; band < bands + G_N_ELEMENTS(bands); band++) {
        unnamed = band->legend ? band : unnamed;
        if (append_band(out, chart, band) && unnamed) {
            g_string_append_printf(legend, "<span class=\"%s\">%s</span>", unnamed->style,
                                   unnamed->legend);
            unnamed = NULL;
        }
    }
}

static struct range measure(const struct chart *chart)
{
    struct range range = { UINT64_MAX, 0 };
    for (unsigned i = 0; i < 2 * chart->used; i++) {
        uint64_t position = chart->columns[i / 2].positions[i % 2];
        range.lowest = position ? MIN(range.lowest, position) : range.lowest;
        range.highest = MAX(range.highest, position);
    }
    return range;
}

static double y_of(struct range range, uint64_t position)
{
    uint64_t span = range.highest - range.lowest;
    double share = span ? (double)(position - range.lowest) / (double)span : 0.5;
    return PLOT_TOP + (PLOT_HEIGHT - 2 * MARGIN) * (1 - share);
}

/* A position holds until the next message, so it is drawn as stairs. */
static void append_positions(GString *out, const struct chart *chart, struct range range,
                             enum side side)
{
    uint64_t last = 0;
    g_string_append_printf(out, "<path class=\"%s\" d=\"",
                           side == SIDE_SERVER ? "sent" : "acknowledged");
    for (unsigned i = 0; i < chart->used; i++) {
        uint64_t position = chart->columns[i].positions[side];
        if (!position || position == last)
            continue;
        g_string_append_printf(out, last ? "H%.1fV%.1f" : "M%.1f %.1f", x_of(chart, i),
                               y_of(range, position));
        last = position;
    }
    g_string_append_printf(out, last ? "H%d\"/>" : "M%d 0\"/>", RIGHT);
    uint64_t end = side == SIDE_SERVER ? range.highest : range.lowest;
    if (side == SIDE_SERVER || range.lowest != range.highest)
        g_string_append_printf(out, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%s</text>",
                               LEFT - 8, y_of(range, end) + 4, lsn_text(end).text);
}

static int64_t choose_tick_us(int64_t span_us)
{
    enum { TICKS_MAX = 10 };
    static const int64_t round_ms[] = { 1,     2,      5,      10,     20,      50,     100,
                                        200,   500,    1000,   2000,   5000,    10000,  30000,
                                        60000, 120000, 300000, 600000, 1800000, 3600000 };
    int64_t tick_us = round_ms[0] * 1000;
    for (size_t i = 1; tick_us * TICKS_MAX < span_us; i++)
        tick_us = i < G_N_ELEMENTS(round_ms) ? round_ms[i] * 1000 : 2 * tick_us;
    return tick_us;
}

static void append_time_axis(GString *out, const struct chart *chart, int bottom)
{
    int64_t span_us = MAX(chart->used, 1) * chart->column_us;
    int64_t tick_us = choose_tick_us(span_us);
    int digits = (int)strlen(tick_us < SECONDS(1) ? "10:00:00.000" : "10:00:00");
    for (int64_t at_us = (chart->start_us + tick_us - 1) / tick_us * tick_us;
         at_us <= chart->start_us + span_us; at_us += tick_us) {
        double x = x_of(chart, (double)(at_us - chart->start_us) / (double)chart->column_us);
        const struct log_time time = log_time(at_us);
        g_string_append_printf(out,
                               "<path class=\"axis\" d=\"M%.1f 0V%d\"/>"
                               "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%.*s</text>",
                               x, bottom, x, bottom + 16, digits, strchr(time.text, ' ') + 1);
    }
}

void append_capture_chart(GString *out, const struct chart *chart)
{
    const struct range range = measure(chart);
    int bottom = range.highest ? PLOT_TOP + PLOT_HEIGHT : PLOT_TOP - 14;
    g_autoptr(GString) legend = g_string_new(NULL);
    g_string_append_printf(
        out,
        "<figure class=\"plot lanes\"><div class=\"wide\"><svg role=\"img\" aria-label=\"Who was "
        "silent when, and the positions over time\" viewBox=\"0 0 %d %d\">",
        WIDTH, bottom + AXIS_HEIGHT);
    append_time_axis(out, chart, bottom);
    append_lanes(out, legend, chart);
    if (range.highest) {
        append_positions(out, chart, range, SIDE_SERVER);
        append_positions(out, chart, range, SIDE_CLIENT);
    }
    g_string_append_printf(out, "</svg></div><figcaption>%s<p class=\"facts\">From %s.%s</p>",
                           legend->str, log_time(chart->start_us).text,
                           range.highest ? "" : " No positions could be seen.");
    g_string_append(out, "</figcaption></figure>\n");
}
