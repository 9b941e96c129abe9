#include "decoder/plugins/pgoutput/layout.h"

/* clang-format off */
#define U8(member) { PART_U8, offsetof(struct wal_event, member) }
#define U32(member) { PART_U32, offsetof(struct wal_event, member) }
#define U64(member) { PART_U64, offsetof(struct wal_event, member) }
#define STRING(member) { PART_STRING, offsetof(struct wal_event, member) }
#define COUNTED(member) { PART_COUNTED, offsetof(struct wal_event, member) }
#define PART(kind) { PART_##kind, 0 }

const struct layout pgoutput_layouts[EVENT_RAW] = {
    [EVENT_BEGIN] = { 'B', { U64(final_lsn), U64(time), U32(xid) } },
    [EVENT_COMMIT] = { 'C', { U8(flags), U64(commit_lsn), U64(end_lsn), U64(time) } },
    [EVENT_ORIGIN] = { 'O', { U64(origin_lsn), STRING(name) } },
    [EVENT_RELATION] = { 'R',
        { PART(BLOCK_XID), U32(oid), STRING(schema), STRING(table), U8(identity), PART(COLUMNS) } },
    [EVENT_TYPE] = { 'Y', { PART(BLOCK_XID), U32(oid), STRING(schema), STRING(name) } },
    [EVENT_INSERT] = { 'I', { PART(BLOCK_XID), U32(oid), PART(NEW_ROW) } },
    [EVENT_UPDATE] = { 'U', { PART(BLOCK_XID), U32(oid), PART(OLD_ROW_IF_ANY), PART(NEW_ROW) } },
    [EVENT_DELETE] = { 'D', { PART(BLOCK_XID), U32(oid), PART(OLD_ROW) } },
    [EVENT_TRUNCATE] = { 'T', { PART(BLOCK_XID), PART(TABLES) } },
    [EVENT_MESSAGE] = { 'M',
        { PART(BLOCK_XID), U8(flags), U64(message_lsn), STRING(prefix), COUNTED(content) } },

    [EVENT_STREAM_START] = { 'S', { U32(xid), U8(flags) } },
    [EVENT_STREAM_STOP] = { 'E', { PART(END) } },
    [EVENT_STREAM_COMMIT] = { 'c',
        { U32(xid), U8(flags), U64(commit_lsn), U64(end_lsn), U64(time) } },
    [EVENT_STREAM_ABORT] = { 'A', { U32(xid), U32(subxid), PART(ABORT_POSITION) } },

    [EVENT_BEGIN_PREPARE] = { 'b',
        { U64(prepare_lsn), U64(end_lsn), U64(time), U32(xid), STRING(gid) } },
    [EVENT_PREPARE] = { 'P',
        { U8(flags), U64(prepare_lsn), U64(end_lsn), U64(time), U32(xid), STRING(gid) } },
    [EVENT_STREAM_PREPARE] = { 'p',
        { U8(flags), U64(prepare_lsn), U64(end_lsn), U64(time), U32(xid), STRING(gid) } },
    [EVENT_COMMIT_PREPARED] = { 'K',
        { U8(flags), U64(commit_lsn), U64(end_lsn), U64(time), U32(xid), STRING(gid) } },
    [EVENT_ROLLBACK_PREPARED] = { 'r',
        { U8(flags), U64(prepare_end_lsn), U64(end_lsn), U64(prepare_time), U64(time), U32(xid),
          STRING(gid) } },
};
/* clang-format on */
