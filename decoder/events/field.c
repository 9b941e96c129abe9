#include "decoder/events/field.h"

#include "decoder/events/scalars.h"

#define AT(member) offsetof(struct wal_event, member)
#define ON_WIRE(types) .found_in = (types), .encoded_in = (types)

#define POSITIONED (EVENTS_DATA | EVENTS(KEEPALIVE))
#define TIMED (EVENTS(BEGIN) | EVENTS_COMMITTING | EVENTS_TWO_PHASE | EVENTS(STREAM_ABORT))
#define WITHOUT_XID (EVENTS(COMMIT) | EVENTS(ORIGIN) | EVENTS(STREAM_STOP) | EVENTS(RAW))
#define IN_TABLE (EVENTS_ROW | EVENTS(RELATION) | EVENTS(COPY))
#define WITH_OLD_ROW (EVENTS(UPDATE) | EVENTS(DELETE))
#define WITH_NEW_ROW (EVENTS(INSERT) | EVENTS(UPDATE))

const struct field event_fields[] = {
    { "lsn", FIELD_LSN, AT(lsn), ON_WIRE(POSITIONED), .traits = FIELD_IN_HEAD },
    { "wal_end", FIELD_LSN, AT(wal_end), ON_WIRE(EVENTS_DATA),
      .traits = FIELD_QUIET | FIELD_IN_HEAD },
    { "sent_at", FIELD_TIME, AT(sent_at), ON_WIRE(EVENTS_STREAM),
      .traits = FIELD_QUIET | FIELD_IN_HEAD },

    { "xid", FIELD_NUMBER, AT(xid), EVENTS_DATA & ~EVENTS(RAW), EVENTS_DATA & ~WITHOUT_XID,
      .traits = FIELD_OPTIONAL | FIELD_IN_HEAD },
    { "top_xid", FIELD_NUMBER, AT(top_xid), EVENTS_TXN_BODY,
      .traits = FIELD_OPTIONAL | FIELD_IN_HEAD },
    { "subxid", FIELD_NUMBER, AT(subxid), ON_WIRE(EVENTS(STREAM_ABORT)) },
    { "first", FIELD_FLAG, AT(flags), ON_WIRE(EVENTS(STREAM_START)), .flag = 1 },
    { "gid", FIELD_TEXT, AT(gid), EVENTS_TWO_PHASE | EVENTS_TXN_BODY, EVENTS_TWO_PHASE,
      .traits = FIELD_IN_HEAD },
    { "final_lsn", FIELD_LSN, AT(final_lsn), ON_WIRE(EVENTS(BEGIN)) },
    { "commit_lsn", FIELD_LSN, AT(commit_lsn), ON_WIRE(EVENTS_COMMITTING) },
    { "prepare_lsn", FIELD_LSN, AT(prepare_lsn), ON_WIRE(EVENTS_PREPARING) },
    { "prepare_end_lsn", FIELD_LSN, AT(prepare_end_lsn), ON_WIRE(EVENTS(ROLLBACK_PREPARED)) },
    { "end_lsn", FIELD_LSN, AT(end_lsn), ON_WIRE(EVENTS_COMMITTING | EVENTS_TWO_PHASE) },
    { "abort_lsn", FIELD_LSN, AT(abort_lsn), ON_WIRE(EVENTS(STREAM_ABORT)),
      .traits = FIELD_OPTIONAL },
    { "origin_lsn", FIELD_LSN, AT(origin_lsn), ON_WIRE(EVENTS(ORIGIN)) },
    { "prepare_time", FIELD_TIME, AT(prepare_time), ON_WIRE(EVENTS(ROLLBACK_PREPARED)) },
    { "time", FIELD_TIME, AT(time), ON_WIRE(TIMED), .traits = FIELD_OPTIONAL },

    { "oid", FIELD_NUMBER, AT(oid), ON_WIRE(EVENTS_ROW | EVENTS_SCHEMA), .traits = FIELD_IN_HEAD },
    { "schema", FIELD_TEXT, AT(schema), IN_TABLE | EVENTS(TYPE), EVENTS_SCHEMA,
      .traits = FIELD_IN_HEAD },
    { "table", FIELD_TEXT, AT(table), IN_TABLE, EVENTS(RELATION), .traits = FIELD_IN_HEAD },
    { "name", FIELD_TEXT, AT(name), ON_WIRE(EVENTS(ORIGIN) | EVENTS(TYPE)) },
    { "identity", FIELD_IDENTITY, AT(identity), .found_in = EVENTS(RELATION) },
    { "columns", FIELD_COLUMNS, AT(relation), .found_in = EVENTS(RELATION) },
    { "key", FIELD_ROW, AT(key), ON_WIRE(WITH_OLD_ROW) },
    { "old", FIELD_ROW, AT(old), ON_WIRE(WITH_OLD_ROW) },
    { "new", FIELD_ROW, AT(new), ON_WIRE(WITH_NEW_ROW) },
    { "unchanged", FIELD_UNCHANGED, AT(new), .found_in = WITH_NEW_ROW },
    { "tables", FIELD_TABLES, AT(tables), .found_in = EVENTS(TRUNCATE) },
    { "cascade", FIELD_FLAG, AT(flags), ON_WIRE(EVENTS(TRUNCATE)), .flag = EVENT_FLAG_CASCADE },
    { "restart_identity", FIELD_FLAG, AT(flags), ON_WIRE(EVENTS(TRUNCATE)),
      .flag = EVENT_FLAG_RESTART_IDENTITY },

    { "transactional", FIELD_FLAG, AT(flags), ON_WIRE(EVENTS(MESSAGE)),
      .flag = EVENT_FLAG_TRANSACTIONAL },
    { "message_lsn", FIELD_LSN, AT(message_lsn), ON_WIRE(EVENTS(MESSAGE)), .traits = FIELD_QUIET },
    { "prefix", FIELD_TEXT, AT(prefix), ON_WIRE(EVENTS(MESSAGE)) },
    { "content", FIELD_TEXT, AT(content), ON_WIRE(EVENTS(MESSAGE)) },
    { "data", FIELD_TEXT, AT(content), ON_WIRE(EVENTS(RAW) | EVENTS(COPY)) },
    { "error", FIELD_TEXT, AT(error), .found_in = EVENTS(RAW) },

    { "write", FIELD_LSN, AT(write), ON_WIRE(EVENTS(ACK)) },
    { "flush", FIELD_LSN, AT(flush), ON_WIRE(EVENTS(ACK)) },
    { "apply", FIELD_LSN, AT(apply), ON_WIRE(EVENTS(ACK)) },
    { "reply", FIELD_FLAG, AT(flags), ON_WIRE(EVENTS(KEEPALIVE) | EVENTS(ACK)),
      .flag = EVENT_FLAG_REPLY },

    /* SQL can hold a password, so it is never printed. */
    { "text", FIELD_TEXT, AT(content), ON_WIRE(EVENTS(QUERY)), .traits = FIELD_QUIET },
    { "user", FIELD_TEXT, AT(user), .found_in = EVENTS(CONNECT) },
    { "database", FIELD_TEXT, AT(database), .found_in = EVENTS(CONNECT) },
    { 0 },
};

static const void *member_of(const struct field *field, const struct wal_event *event)
{
    return (const char *)event + field->offset;
}

const struct field *field_find(const char *name, event_types types)
{
    for (const struct field *field = event_fields; field->name; field++) {
        if ((field->found_in & types) && g_ascii_strcasecmp(field->name, name) == 0)
            return field;
    }
    return NULL;
}

static bool has_unchanged_value(const struct row *row)
{
    for (size_t i = 0; i < row->count; i++) {
        if (row->values[i].kind == VALUE_UNCHANGED)
            return true;
    }
    return false;
}

static bool is_in_envelope(const struct field *field)
{
    return field->offset == AT(lsn) || field->offset == AT(wal_end) || field->offset == AT(sent_at);
}

static bool is_absent_when_zero(const struct field *field, const struct wal_event *event)
{
    return (field->traits & FIELD_OPTIONAL) || (event->payload.at && !is_in_envelope(field));
}

bool field_is_present(const struct field *field, const struct wal_event *event)
{
    if (!types_include(field->found_in, event->type))
        return false;
    switch (field->kind) {
    case FIELD_TEXT:
        return field_text(field, event).at != NULL;
    case FIELD_ROW:
        return field_row(field, event)->present;
    case FIELD_UNCHANGED:
        return has_unchanged_value(field_row(field, event));
    case FIELD_FLAG:
        return !(event->unknown_flags & field->flag);
    case FIELD_LSN:
    case FIELD_TIME:
    case FIELD_NUMBER:
        return !is_absent_when_zero(field, event) || field_number(field, event) != 0;
    default:
        return true;
    }
}

const struct field *const *fields_printed(enum event_type type)
{
    static const struct field *lists[EVENT_TYPE_COUNT][G_N_ELEMENTS(event_fields)];
    const struct field **end = lists[type];
    for (const struct field *field = event_fields; !*end && field->name; field++) {
        if (types_include(field->found_in, type) && !(field->traits & FIELD_QUIET))
            *end++ = field;
    }
    return lists[type];
}

bool field_is_printed(const struct field *field, const struct wal_event *event)
{
    /* A row names its table. The oid stands in only where the table was never described. */
    if (field->offset == AT(oid) && types_include(EVENTS_ROW, event->type))
        return !event->relation;
    return field_is_present(field, event);
}

bool field_is_encoded(const struct field *field, const struct wal_event *event)
{
    if (!types_include(field->encoded_in, event->type) || !field_is_present(field, event))
        return false;
    if (event->payload.at && event->type != EVENT_RAW)
        return is_in_envelope(field) || field->kind == FIELD_ROW;
    bool inherited = field->offset == AT(xid) && types_include(EVENTS_TXN_BODY, event->type);
    return !inherited || event->in_block;
}

uint64_t field_number(const struct field *field, const struct wal_event *event)
{
    const void *member = member_of(field, event);
    if (field->kind == FIELD_FLAG)
        return (*(const uint8_t *)member & field->flag) != 0;
    return field->kind == FIELD_NUMBER ? *(const uint32_t *)member : *(const uint64_t *)member;
}

void field_set_number(const struct field *field, struct wal_event *event, uint64_t number)
{
    void *member = (char *)event + field->offset;
    if (field->kind == FIELD_FLAG)
        event->flags = number ? event->flags | field->flag : event->flags & ~field->flag;
    else if (field->kind == FIELD_NUMBER)
        *(uint32_t *)member = (uint32_t)number;
    else
        *(uint64_t *)member = number;
}

static const char *identity_name(uint8_t identity)
{
    static const char *const names[UINT8_MAX + 1] = {
        ['d'] = "default", ['n'] = "nothing", ['f'] = "full", ['i'] = "index"
    };
    return names[identity] ? names[identity] : "unknown";
}

struct span field_text(const struct field *field, const struct wal_event *event)
{
    if (field->kind == FIELD_IDENTITY)
        return span_of_text(identity_name(event->identity));
    struct span text = *(const struct span *)member_of(field, event);
    bool abbreviated = field->offset == AT(schema) && text.at && text.size == 0;
    return abbreviated ? span_of_text("pg_catalog") : text;
}

void field_set_text(const struct field *field, struct wal_event *event, struct span text)
{
    *(struct span *)((char *)event + field->offset) = text;
}

const struct row *field_row(const struct field *field, const struct wal_event *event)
{
    return member_of(field, event);
}

bool field_is_scalar(const struct field *field)
{
    return field->kind <= FIELD_IDENTITY;
}

void field_append(GString *out, const struct field *field, const struct wal_event *event)
{
    switch (field->kind) {
    case FIELD_LSN:
        g_string_append(out, lsn_text(field_number(field, event)).text);
        break;
    case FIELD_TIME:
        timestamp_append(out, (int64_t)field_number(field, event));
        break;
    case FIELD_NUMBER:
        append_decimal(out, field_number(field, event), 1);
        break;
    case FIELD_FLAG:
        g_string_append(out, field_number(field, event) ? "true" : "false");
        break;
    default:
        append_span(out, field_text(field, event));
    }
}
