#include "decoder/events/event.h"

static const char *const type_names[EVENT_TYPE_COUNT] = {
    [EVENT_BEGIN] = "begin",
    [EVENT_COMMIT] = "commit",
    [EVENT_ORIGIN] = "origin",
    [EVENT_RELATION] = "relation",
    [EVENT_TYPE] = "type",
    [EVENT_INSERT] = "insert",
    [EVENT_UPDATE] = "update",
    [EVENT_DELETE] = "delete",
    [EVENT_TRUNCATE] = "truncate",
    [EVENT_MESSAGE] = "message",
    [EVENT_STREAM_START] = "stream_start",
    [EVENT_STREAM_STOP] = "stream_stop",
    [EVENT_STREAM_COMMIT] = "stream_commit",
    [EVENT_STREAM_ABORT] = "stream_abort",
    [EVENT_BEGIN_PREPARE] = "begin_prepare",
    [EVENT_PREPARE] = "prepare",
    [EVENT_COMMIT_PREPARED] = "commit_prepared",
    [EVENT_ROLLBACK_PREPARED] = "rollback_prepared",
    [EVENT_STREAM_PREPARE] = "stream_prepare",
    [EVENT_RAW] = "raw",
    [EVENT_KEEPALIVE] = "keepalive",
    [EVENT_ACK] = "ack",
    [EVENT_COPY] = "copy",
    [EVENT_QUERY] = "query",
    [EVENT_CONNECT] = "connect",
    [EVENT_OTHER] = "other",
};

const char *event_type_name(enum event_type type)
{
    return type_names[type];
}

ssize_t event_find_column(const struct wal_event *event, struct span name)
{
    for (size_t i = 0; event->relation && i < event->relation->column_count; i++) {
        if (span_equal(event->relation->columns[i].name, name))
            return (ssize_t)i;
    }
    return -1;
}

struct value *event_row_value(const struct wal_event *event, const struct row *row, size_t column)
{
    if (!row->present || column >= row->count || row->values[column].kind == VALUE_ABSENT)
        return NULL;
    struct value *value = &row->values[column];
    if (row != &event->key)
        return value;
    const struct relation *relation = event->relation;
    bool described = relation && column < relation->column_count;
    bool is_key = described ? relation->columns[column].is_key : value->kind != VALUE_NULL;
    return is_key ? value : NULL;
}
