#include "harness/verify/system/source/poll_row.h"

#include "decoder/events/scalars.h"
#include "decoder/stream.h"

enum { LSN_TEXT_SIZE_MAX = 17, NUMBER_SIZE_MAX = 20 };

/* In binary, a position of our servers starts with two zero bytes, and no message does. */
static uint64_t lsn_in(struct span column)
{
    uint64_t lsn = 0;
    if (column.size == sizeof lsn && !column.at[0] && !column.at[1])
        return cursor_u64(&(struct cursor){ .rest = column });
    g_autofree char *text = column.size <= LSN_TEXT_SIZE_MAX ? span_dup(column) : NULL;
    return text && lsn_parse(text, &lsn) ? lsn : 0;
}

static bool is_number(struct span column)
{
    size_t digits = 0;
    while (digits < MIN(column.size, NUMBER_SIZE_MAX) && g_ascii_isdigit(column.at[digits]))
        digits++;
    return digits == column.size || column.size == sizeof(uint32_t) || !column.at[0];
}

static struct span find_data(const struct frame *frame, uint64_t *lsn)
{
    struct cursor cursor = { .rest = frame_body(frame) };
    struct span data = { 0 };
    for (unsigned left = cursor_u16(&cursor); left && !cursor.failed; left--) {
        uint32_t size = cursor_u32(&cursor);
        struct span column = cursor_take(&cursor, size == UINT32_MAX ? 0 : size);
        uint64_t position = lsn_in(column);
        *lsn = *lsn ? *lsn : position;
        if (!position && column.size > data.size && !is_number(column))
            data = column;
    }
    return data;
}

static void put_unhexed(GByteArray *out, struct span hex)
{
    for (size_t i = 0; i + 1 < hex.size; i += 2)
        put_u8(out, (uint8_t)(g_ascii_xdigit_value((char)hex.at[i]) * 16 +
                              g_ascii_xdigit_value((char)hex.at[i + 1])));
}

struct poll_row poll_row_read(const struct frame *frame)
{
    struct poll_row row = { .text = frame->bytes };
    struct span data = frame->type == FRAME_DATA_ROW    ? find_data(frame, &row.lsn)
                       : frame->type == FRAME_COPY_DATA ? frame_body(frame)
                                                        : (struct span){ 0 };
    if (!data.size)
        return row;
    row.body = g_byte_array_new();
    stream_encode(NULL, &(struct wal_event){ .type = EVENT_RAW, .lsn = row.lsn }, row.body);
    if (span_starts_with(data, "\\x")) {
        put_unhexed(row.body, span_skip(data, strlen("\\x")));
        row.text = span_skip(span_of_array(row.body), XLOG_HEADER_SIZE);
    } else {
        put_span(row.body, data);
    }
    return row;
}

void poll_row_clear(struct poll_row *row)
{
    g_clear_pointer(&row->body, g_byte_array_unref);
}
