/* chart.h: what happened on one slot over time, in a fixed number of columns, for drawing.
 *
 * Whenever time outgrows the columns, pairs of them are merged, so its size never changes. */
#pragma once

#include <stdint.h>

enum { CHART_COLUMNS = 512 };

/* Each that comes in a pair has the client's first, so a side can be used to shift it. */
enum chart_mark {
    MARK_CLIENT_SPOKE = 1 << 0,
    MARK_SERVER_SPOKE = 1 << 1,
    MARK_CLIENT_OWES_REPLY = 1 << 2,
    MARK_SERVER_OWES_REPLY = 1 << 3,
    MARK_CLIENT_CLOSED = 1 << 4,
    MARK_SERVER_CLOSED = 1 << 5,
    MARK_CONNECTED = 1 << 6,
    MARK_WINDOW_CLOSED = 1 << 7,
    MARK_PACKETS_LOST = 1 << 8,
    MARK_REFUSED = 1 << 9,
};

struct chart_column {
    unsigned marks;
    uint64_t positions[2]; /* the last that each side named, or 0 */
};

struct chart {
    int64_t start_us;
    int64_t column_us;
    unsigned used;
    struct chart_column columns[CHART_COLUMNS];
};

/* Free it with g_free. */
struct chart *chart_new(int64_t start_us);

/* Both take a NULL chart, and then do nothing. */
void chart_mark(struct chart *chart, unsigned marks, int64_t from_us, int64_t until_us);
void chart_note_position(struct chart *chart, unsigned side, uint64_t position, int64_t at_us);
