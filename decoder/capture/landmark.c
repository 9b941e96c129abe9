#include "decoder/capture/landmark.h"

#include "decoder/events/scalars.h"
#include "decoder/stream.h"
#include "decoder/wire/frame.h"

static bool take_time(struct cursor *cursor)
{
    const uint64_t year_2200 = (uint64_t)G_TIME_SPAN_DAY * DAYS_IN_400_YEARS / 2;
    return cursor_u64(cursor) < year_2200;
}

static enum landmark copy_data_landmark(struct cursor *body, size_t size)
{
    uint8_t tag = cursor_u8(body);
    uint64_t position = cursor_u64(body);
    if (tag == TAG_XLOG_DATA && size > XLOG_HEADER_SIZE)
        return cursor_u64(body) == position && take_time(body) ? LANDMARK_STREAM : LANDMARK_NONE;
    if (tag == TAG_KEEPALIVE && size == KEEPALIVE_SIZE)
        return take_time(body) && cursor_u8(body) <= 1 ? LANDMARK_STREAM : LANDMARK_NONE;
    if (tag != TAG_STATUS_UPDATE || size != STATUS_UPDATE_SIZE)
        return LANDMARK_NONE;
    cursor_take(body, 2 * sizeof position);
    return take_time(body) && cursor_u8(body) <= 1 ? LANDMARK_FEEDBACK : LANDMARK_NONE;
}

static enum landmark landmark_at(struct span bytes)
{
    struct cursor cursor = { .rest = bytes };
    uint8_t type = cursor_u8(&cursor);
    size_t size = (size_t)cursor_u32(&cursor) - sizeof(uint32_t);
    enum landmark found = LANDMARK_NONE;
    if (type == FRAME_COPY_DATA)
        found = copy_data_landmark(&cursor, size);
    else if (cursor_accept(&cursor, "START_REPLICATION SLOT ") ||
             cursor_accept(&cursor, "CREATE_REPLICATION_SLOT "))
        found = LANDMARK_COMMAND;
    return cursor.failed || size >= FRAME_LENGTH_MAX ? LANDMARK_NONE : found;
}

enum landmark landmark_seek(struct span *bytes)
{
    for (size_t i = 0; i < bytes->size; i++) {
        if (bytes->at[i] != FRAME_COPY_DATA && bytes->at[i] != FRAME_QUERY)
            continue;
        enum landmark found = landmark_at(span_skip(*bytes, i));
        if (found) {
            *bytes = span_skip(*bytes, i);
            return found;
        }
    }
    *bytes = span_skip(*bytes, bytes->size - MIN(bytes->size, LANDMARK_SIZE_MAX - 1));
    return LANDMARK_NONE;
}
