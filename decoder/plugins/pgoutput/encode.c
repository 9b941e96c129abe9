#include "decoder/plugins/pgoutput/layout.h"

static void put_counted(GByteArray *out, struct span bytes)
{
    put_u32(out, (uint32_t)bytes.size);
    put_span(out, bytes);
}

static void put_row(GByteArray *out, uint8_t tag, const struct row *row)
{
    if (!row->present)
        return;
    put_u8(out, tag);
    put_u16(out, (uint16_t)row->count);
    for (size_t i = 0; i < row->count; i++) {
        bool came_binary = row->sent && row->sent[i].wire.at && !row_value_was_set(row, i);
        const struct value *value =
            came_binary ? &(struct value){ VALUE_BINARY, row->sent[i].wire } : &row->values[i];
        put_u8(out, (uint8_t)value->kind);
        if (value->kind == VALUE_TEXT || value->kind == VALUE_BINARY)
            put_counted(out, value->bytes);
    }
}

static void put_tables(GByteArray *out, const struct wal_event *event)
{
    put_u32(out, (uint32_t)event->table_count);
    put_u8(out, event->flags);
    for (size_t i = 0; i < event->table_count; i++)
        put_u32(out, event->tables[i].oid);
}

static void put_part(GByteArray *out, const struct layout_part *part, const struct wal_event *event)
{
    const void *member = (const char *)event + part->offset;
    switch (part->kind) {
    case PART_U8:
        put_u8(out, *(const uint8_t *)member);
        break;
    case PART_U32:
        put_u32(out, *(const uint32_t *)member);
        break;
    case PART_U64:
        put_u64(out, *(const uint64_t *)member);
        break;
    case PART_STRING:
        put_string(out, *(const struct span *)member);
        break;
    case PART_COUNTED:
        put_counted(out, *(const struct span *)member);
        break;
    case PART_BLOCK_XID:
        if (event->in_block)
            put_u32(out, event->xid);
        break;
    case PART_ABORT_POSITION:
        if (event->has_abort_position) {
            put_u64(out, event->abort_lsn);
            put_u64(out, (uint64_t)event->time);
        }
        break;
    case PART_COLUMNS:
        put_span(out, event->opaque_after);
        break;
    case PART_OLD_ROW:
    case PART_OLD_ROW_IF_ANY:
        put_row(out, ROW_TAG_KEY, &event->key);
        put_row(out, ROW_TAG_OLD, &event->old);
        break;
    case PART_NEW_ROW:
        put_row(out, ROW_TAG_NEW, &event->new);
        break;
    case PART_TABLES:
        put_tables(out, event);
        break;
    case PART_END:
        break;
    }
}

void pgoutput_encode(const struct wal_event *event, GByteArray *out)
{
    const struct layout *layout = &pgoutput_layouts[event->type];
    put_u8(out, layout->tag);
    for (const struct layout_part *part = layout->parts; part->kind != PART_END; part++)
        put_part(out, part, event);
}
