/* decoderbufs sends one Row of row.proto for each event. */
#include "decoder/events/scalars.h"
#include "decoder/plugins/decoderbufs/column.h"
#include "decoder/plugins/named.h"
#include "decoder/plugins/plugin.h"

/* Indexed by a Row's op. */
static const enum event_type types[] = { EVENT_INSERT, EVENT_UPDATE, EVENT_DELETE, EVENT_BEGIN,
                                         EVENT_COMMIT };

/* A column of two bytes unpacks to some forty times that. Real ones are limited in number, and
 * their values are copied once. */
struct allowance {
    struct scratch *scratch;
    size_t left;
};

static void *allocate(void *data, size_t size)
{
    struct allowance *allowance = data;
    if (size > allowance->left)
        return NULL;
    allowance->left -= size;
    return scratch_alloc(allowance->scratch, size);
}

static void leave(void *data G_GNUC_UNUSED, void *memory G_GNUC_UNUSED)
{
}

static Dbufs__Row *unpack(struct scratch *scratch, struct span payload)
{
    struct allowance allowance = { scratch, payload.size + (size_t)NAMED_COLUMNS_MAX * 1024 };
    return dbufs__row__unpack(&(ProtobufCAllocator){ allocate, leave, &allowance }, payload.size,
                              payload.at);
}

static bool list_columns(struct context *context, enum named_row row, Dbufs__Column **columns,
                         size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct named_value *named = named_at(context, row, i);
        struct cursor name = { .rest = span_of_data(columns[i]->name) };
        if (!named)
            return false;
        named->name = take_sql_name(&name, &context->scratch);
        named->type_oid = (uint32_t)columns[i]->type_oid;
        named->value = decoderbufs_value(context, columns[i]);
        /* Columns outside the key look like NULL, and a key has none. */
        if (row == NAMED_OLD && named->value.kind == VALUE_NULL)
            named->value.kind = VALUE_ABSENT;
        if (name.failed || name.rest.size)
            return false;
    }
    return true;
}

static const char *parse_change(struct context *context, const Dbufs__Row *row,
                                struct wal_event *event)
{
    struct cursor table = { .rest = span_of_data(row->table) };
    take_table_name(&table, &context->scratch, &event->schema, &event->table);
    if (table.failed || table.rest.size)
        return "its table's name is malformed";
    if (!list_columns(context, NAMED_OLD, row->old_columns, row->n_old_columns) ||
        !list_columns(context, NAMED_NEW, row->new_columns, row->n_new_columns))
        return "its columns are malformed";
    return named_finish(context, event);
}

static const char *parse(struct context *context, struct span payload, struct wal_event *event)
{
    const Dbufs__Row *row = unpack(&context->scratch, payload);
    if (!row || !row->has_op || !row->has_xid || (size_t)row->op >= G_N_ELEMENTS(types))
        return "it is not a decoderbufs message";
    event->type = types[row->op];
    event->xid = row->xid;
    if (types_include(EVENTS_ROW, event->type))
        return parse_change(context, row, event);
    event->time = row->has_commit_time ? timestamp_from_unix((int64_t)row->commit_time) : 0;
    event->end_lsn = event->type == EVENT_COMMIT ? event->lsn : 0;
    return NULL;
}

static bool recognises(struct span payload)
{
    return context_can_parse(parse, payload);
}

/* A begin has three short fields, of which the op is the last. */
static bool is_begin(struct span payload)
{
    enum { BEGIN_SIZE_MAX = 6 + 11 + 2 };
    return payload.size > 2 && payload.size <= BEGIN_SIZE_MAX &&
           span_is(span_skip(payload, payload.size - 2), "\x20\x03");
}

static bool apply_edits(const struct row *row, Dbufs__Column **columns)
{
    bool edited = false;
    for (size_t i = 0; i < row->count; i++) {
        if (row_value_was_set(row, i)) {
            decoderbufs_set_value(columns[row->sent[i].position], &row->values[i]);
            edited = true;
        }
    }
    return edited;
}

static void encode(const struct wal_event *event, GByteArray *out)
{
    struct scratch scratch = { 0 };
    Dbufs__Row *row = unpack(&scratch, event->payload);
    bool key_edited = apply_edits(&event->key, row->old_columns);
    if (apply_edits(&event->new, row->new_columns) || key_edited) {
        guint start = out->len;
        g_byte_array_set_size(out, start + (guint)dbufs__row__get_packed_size(row));
        dbufs__row__pack(row, out->data + start);
    } else {
        put_span(out, event->payload);
    }
    scratch_clear(&scratch);
}

const struct plugin plugin_decoderbufs = {
    .name = "decoderbufs",
    .sends = EVENTS(BEGIN) | EVENTS(COMMIT) | EVENTS_ROW | EVENTS(RAW),
    .recognises = recognises,
    .parse = parse,
    .encode = encode,
    .is_begin = is_begin,
};
