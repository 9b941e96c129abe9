#include "proxy/diagnosis/chart.h"

#include <glib.h>

enum { FIRST_COLUMN_US = 1000 };

struct chart *chart_new(int64_t start_us)
{
    struct chart *chart = g_new0(struct chart, 1);
    chart->start_us = start_us;
    chart->column_us = FIRST_COLUMN_US;
    return chart;
}

static void merge_pairs(struct chart *chart)
{
    for (size_t i = 0; i < CHART_COLUMNS / 2; i++) {
        const struct chart_column first = chart->columns[2 * i];
        struct chart_column merged = chart->columns[2 * i + 1];
        merged.marks |= first.marks;
        for (unsigned side = 0; side < 2; side++)
            merged.positions[side] =
                merged.positions[side] ? merged.positions[side] : first.positions[side];
        chart->columns[i] = merged;
    }
    memset(chart->columns + CHART_COLUMNS / 2, 0, sizeof chart->columns / 2);
    chart->column_us *= 2;
    chart->used = (chart->used + 1) / 2;
}

static unsigned column_at(struct chart *chart, int64_t at_us)
{
    int64_t elapsed_us = MAX(0, at_us - chart->start_us);
    while (elapsed_us / chart->column_us >= CHART_COLUMNS)
        merge_pairs(chart);
    unsigned index = (unsigned)(elapsed_us / chart->column_us);
    chart->used = MAX(chart->used, index + 1);
    return index;
}

void chart_mark(struct chart *chart, unsigned marks, int64_t from_us, int64_t until_us)
{
    if (!chart)
        return;
    unsigned last = column_at(chart, until_us);
    for (unsigned i = column_at(chart, MIN(from_us, until_us)); i <= last; i++)
        chart->columns[i].marks |= marks;
}

void chart_note_position(struct chart *chart, unsigned side, uint64_t position, int64_t at_us)
{
    if (chart && position)
        chart->columns[column_at(chart, at_us)].positions[side] = position;
}
