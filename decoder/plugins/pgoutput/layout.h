/* layout.h: the wire layout of every pgoutput message, protocols 1 to 4.
 *
 * The parser and the encoder both walk these tables, so encoding undoes parsing. */
#pragma once

#include "decoder/events/event.h"

enum part_kind {
    PART_END,
    PART_U8,
    PART_U32,
    PART_U64,
    PART_STRING,
    PART_COUNTED,        /* a u32 length, then that many bytes */
    PART_BLOCK_XID,      /* only between Stream Start and Stream Stop */
    PART_ABORT_POSITION, /* only under streaming 'parallel'; the message's size tells */
    PART_COLUMNS,
    PART_OLD_ROW,
    PART_OLD_ROW_IF_ANY,
    PART_NEW_ROW,
    PART_TABLES,
};

struct layout_part {
    enum part_kind kind;
    size_t offset; /* of the member of struct wal_event, for the kinds up to PART_COUNTED */
};

struct layout {
    uint8_t tag;
    struct layout_part parts[8];
};

enum { ROW_TAG_KEY = 'K', ROW_TAG_OLD = 'O', ROW_TAG_NEW = 'N' };

/* Indexed by event type. */
extern const struct layout pgoutput_layouts[EVENT_RAW];

/* Appends the payload of an event whose type has a layout. */
void pgoutput_encode(const struct wal_event *event, GByteArray *out);
