/* The plot of the positions. Each holds its value until the next event, so it is drawn as stairs.
 *
 * Neither axis is to scale. Faults come microseconds apart in a trial that takes seconds, and the
 * commit that matters may be a few bytes long. So each entry and each position gets one step. */
#include "harness/report/html/drawing.h"

#include "decoder/events/scalars.h"

enum { WIDTH = 400, HEIGHT = 204, LEFT = 76, RIGHT = 392, TOP = 32, BOTTOM = 184, INSET = 8 };
enum { NUMBER_RADIUS = 8, NUMBER_WIDTH = 2 * NUMBER_RADIUS + 2, TICK_WIDTH = 76 };

G_STATIC_ASSERT(KEY_EVENTS_MAX < (RIGHT - LEFT) / NUMBER_WIDTH);

static const struct {
    const char *class;
    const char *legend;
} lines[LINE_COUNT] = {
    [LINE_SENT] = { "sent", "sent by the publisher" },
    [LINE_ACKNOWLEDGED] = { "acknowledged", "acknowledged by the consumer" },
    [LINE_STORED] = { "stored", "in the sink without a gap" },
};

struct scale {
    const struct timeline *timeline;
    double *starts;    /* the x of each entry, and of the end */
    GArray *positions; /* all that there are, each once and in order */
};

static const struct timeline_point *point_at(const struct timeline *timeline, guint index)
{
    return &g_array_index(timeline->points, struct timeline_point, index);
}

/* A key event is followed by room for its number. */
static double *place_entries(const struct drawing *drawing)
{
    guint count = drawing->timeline->entries->len;
    unsigned keys = 0;
    for (guint i = 0; i < count; i++)
        keys = MAX(keys, drawing->numbers[i]);
    double step = (double)(RIGHT - LEFT - keys * NUMBER_WIDTH) / count;
    double *starts = g_new(double, count + 1);
    starts[0] = LEFT;
    for (guint i = 0; i < count; i++)
        starts[i + 1] = starts[i] + step + (drawing->numbers[i] ? NUMBER_WIDTH : 0);
    return starts;
}

static int compare_positions(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static GArray *list_positions(const struct timeline *timeline)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(uint64_t));
    for (guint i = 0; i < timeline->points->len; i++)
        g_array_append_vals(all, point_at(timeline, i)->positions, LINE_COUNT);
    g_array_sort(all, compare_positions);
    GArray *distinct = g_array_new(false, false, sizeof(uint64_t));
    uint64_t last = 0;
    for (guint i = 0; i < all->len; i++) {
        uint64_t position = g_array_index(all, uint64_t, i);
        if (position != last)
            g_array_append_val(distinct, position);
        last = position;
    }
    return distinct;
}

/* The moments of one entry, and those left out after it, share its width. */
static double x_of(const struct scale *scale, uint64_t moment)
{
    guint count = scale->timeline->entries->len;
    for (guint i = 0; i < count; i++) {
        uint64_t moments = entry_at(scale->timeline, i)->count +
                           (i + 1 < count ? entry_at(scale->timeline, i + 1)->omitted : 0);
        if (moment < moments)
            return scale->starts[i] +
                   (scale->starts[i + 1] - scale->starts[i]) * (double)moment / (double)moments;
        moment -= moments;
    }
    return RIGHT;
}

static double y_of(const struct scale *scale, uint64_t position)
{
    guint rank = 0;
    g_array_binary_search(scale->positions, &position, compare_positions, &rank);
    double share = scale->positions->len > 1 ? (double)rank / (scale->positions->len - 1) : 0.5;
    return BOTTOM - INSET - (BOTTOM - TOP - INSET) * share;
}

static void append_stairs(GString *out, const struct scale *scale, enum line line)
{
    uint64_t last = 0;
    g_string_append_printf(out, "<path class=\"%s\" d=\"", lines[line].class);
    for (guint i = 0; i < scale->timeline->points->len; i++) {
        const struct timeline_point *point = point_at(scale->timeline, i);
        uint64_t position = point->positions[line];
        if (position != last)
            g_string_append_printf(out, last ? "H%.1fV%.1f" : "M%.1f %.1f",
                                   x_of(scale, point->moment), y_of(scale, position));
        last = position;
    }
    g_string_append_printf(out, "H%d\"/>", RIGHT);
}

static void append_position(GString *out, const struct scale *scale, guint rank)
{
    uint64_t position = g_array_index(scale->positions, uint64_t, rank);
    const struct lsn_text text = lsn_text(position);
    /* One that is too long for the margin is squeezed into it. */
    g_string_append_printf(out, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\"%s>%s</text>",
                           LEFT - 4, y_of(scale, position) + 4,
                           strlen(text.text) > strlen("0/1234567")
                               ? " textLength=\"70\" lengthAdjust=\"spacingAndGlyphs\""
                               : "",
                           text.text);
}

static void append_axes(GString *out, const struct scale *scale)
{
    g_string_append_printf(out, "<path class=\"axis\" d=\"M%d %dV%dH%d\"/>", LEFT, TOP - INSET,
                           BOTTOM, RIGHT);
    double free_from = LEFT;
    for (guint i = 0; i < scale->timeline->entries->len; i++) {
        double x = scale->starts[i];
        if (x < free_from || x > WIDTH - TICK_WIDTH / 2.0)
            continue;
        g_string_append_printf(out,
                               "<path class=\"axis\" d=\"M%.1f %dv4\"/>"
                               "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%.3f s</text>",
                               x, BOTTOM, x, BOTTOM + 16, seconds_into(scale->timeline, i));
        free_from = x + TICK_WIDTH;
    }
    append_position(out, scale, 0);
    if (scale->positions->len > 1)
        append_position(out, scale, scale->positions->len - 1);
}

static void append_key_events(GString *out, const struct scale *scale, const unsigned *numbers)
{
    for (guint i = 0; i < scale->timeline->entries->len; i++) {
        double x = scale->starts[i];
        if (numbers[i])
            g_string_append_printf(out,
                                   "<g class=\"key %s\"><path d=\"M%.1f 18V%d\"/>"
                                   "<circle cx=\"%.1f\" cy=\"10\" r=\"%d\"/>"
                                   "<text x=\"%.1f\" y=\"13.5\">%u</text></g>",
                                   entry_class(entry_at(scale->timeline, i)), x, BOTTOM, x,
                                   NUMBER_RADIUS, x, numbers[i]);
    }
}

void append_plot(GString *out, const struct drawing *drawing)
{
    const struct timeline *timeline = drawing->timeline;
    if (!timeline->points->len)
        return;
    g_autofree double *starts = place_entries(drawing);
    g_autoptr(GArray) positions = list_positions(timeline);
    const struct scale scale = { timeline, starts, positions };
    g_string_append_printf(out,
                           "<h3>Positions in the WAL</h3><figure class=\"plot\"><svg role=\"img\" "
                           "aria-label=\"Positions, event by event\" viewBox=\"0 0 %d %d\">",
                           WIDTH, HEIGHT);
    append_axes(out, &scale);
    append_key_events(out, &scale, drawing->numbers);
    g_autoptr(GString) legend = g_string_new(NULL);
    for (enum line line = 0; line < LINE_COUNT; line++) {
        uint64_t last = point_at(timeline, timeline->points->len - 1)->positions[line];
        if (last) {
            append_stairs(out, &scale, line);
            g_string_append_printf(legend, "<span class=\"%s\">%s, last %s</span>",
                                   lines[line].class, lines[line].legend, lsn_text(last).text);
        } else if (line != LINE_STORED) {
            g_string_append_printf(legend, "<span class=\"%s\">%s: nothing</span>",
                                   lines[line].class, lines[line].legend);
        }
    }
    g_string_append_printf(out,
                           "</svg><figcaption>%s<p class=\"facts\">Not to scale: each event and "
                           "each position is one step.</p></figcaption></figure>\n",
                           legend->str);
}
