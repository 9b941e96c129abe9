/* event.h: one vocabulary for everything that crosses a connection, whatever the plugin.
 *
 * - An event borrows from the message it was read from and from the stream that read it. It is
 *   valid until either changes.
 * - Members that an event's type does not use are zero. field.h says which each type has. */
#pragma once

#include "decoder/bytes.h"

enum side { SIDE_CLIENT, SIDE_SERVER };

static inline enum side side_opposite(enum side side)
{
    return side == SIDE_CLIENT ? SIDE_SERVER : SIDE_CLIENT;
}

static inline const char *side_name(enum side side)
{
    return side == SIDE_CLIENT ? "client" : "server";
}

enum event_type {
    EVENT_BEGIN,
    EVENT_COMMIT,
    EVENT_ORIGIN,
    EVENT_RELATION,
    EVENT_TYPE,
    EVENT_INSERT,
    EVENT_UPDATE,
    EVENT_DELETE,
    EVENT_TRUNCATE,
    EVENT_MESSAGE,
    EVENT_STREAM_START,
    EVENT_STREAM_STOP,
    EVENT_STREAM_COMMIT,
    EVENT_STREAM_ABORT,
    EVENT_BEGIN_PREPARE,
    EVENT_PREPARE,
    EVENT_COMMIT_PREPARED,
    EVENT_ROLLBACK_PREPARED,
    EVENT_STREAM_PREPARE,
    EVENT_RAW, /* WAL data of an unknown plugin, or that could not be parsed */
    EVENT_KEEPALIVE,
    EVENT_ACK,
    /* The rest are not part of a replication stream. */
    EVENT_COPY, /* a row of a table sync */
    EVENT_QUERY,
    EVENT_CONNECT,
    EVENT_OTHER,
    EVENT_TYPE_COUNT
};

/* A set of event types. */
typedef uint32_t event_types;

#define EVENT_BIT(type) ((event_types)1 << (type))
#define EVENTS(name) EVENT_BIT(EVENT_##name)
#define EVENTS_ROW (EVENTS(INSERT) | EVENTS(UPDATE) | EVENTS(DELETE))
#define EVENTS_CHANGE (EVENTS_ROW | EVENTS(TRUNCATE))
#define EVENTS_SCHEMA (EVENTS(RELATION) | EVENTS(TYPE))
#define EVENTS_TXN_START (EVENTS(BEGIN) | EVENTS(BEGIN_PREPARE))
#define EVENTS_TXN_BODY (EVENTS_CHANGE | EVENTS_SCHEMA | EVENTS(ORIGIN) | EVENTS(MESSAGE))
#define EVENTS_TXN_END (EVENTS(COMMIT) | EVENTS(PREPARE))
#define EVENTS_OPENING (EVENTS_TXN_START | EVENTS(STREAM_START))
#define EVENTS_CLOSING (EVENTS_TXN_END | EVENTS(STREAM_STOP))
#define EVENTS_UNDOING (EVENTS(STREAM_ABORT) | EVENTS(ROLLBACK_PREPARED))
#define EVENTS_COMMITTING (EVENTS(COMMIT) | EVENTS(STREAM_COMMIT) | EVENTS(COMMIT_PREPARED))
#define EVENTS_PREPARING (EVENTS(BEGIN_PREPARE) | EVENTS(PREPARE) | EVENTS(STREAM_PREPARE))
#define EVENTS_TWO_PHASE (EVENTS_PREPARING | EVENTS(COMMIT_PREPARED) | EVENTS(ROLLBACK_PREPARED))
/* Those after which there is something to acknowledge. */
#define EVENTS_SETTLING                                                                            \
    (EVENTS_TXN_END | EVENTS(STREAM_COMMIT) | EVENTS(STREAM_PREPARE) | EVENTS(COMMIT_PREPARED))
#define EVENTS_DATA (EVENTS(KEEPALIVE) - 1)
#define EVENTS_STREAM (EVENTS(COPY) - 1)
#define EVENTS_ALL (EVENT_BIT(EVENT_TYPE_COUNT) - 1)

static inline bool types_include(event_types set, enum event_type type)
{
    return (set & EVENT_BIT(type)) != 0;
}

struct column {
    struct span name;
    uint32_t type_oid;
    int32_t type_modifier;
    bool is_key;
};

struct relation {
    uint32_t oid;
    struct span schema;
    struct span table;
    size_t column_count;
    struct column *columns;
};

enum value_kind {
    VALUE_NULL = 'n',
    VALUE_UNCHANGED = 'u', /* stored out of line and not sent */
    VALUE_TEXT = 't',
    VALUE_BINARY = 'b', /* sent in binary, and of a type whose text is not known */
    VALUE_ABSENT = '-', /* the plugin left the column out of this row */
};

struct value {
    enum value_kind kind;
    struct span bytes;
};

/* How a value came, so that encoding can give it back as it was unless it has been set since. */
struct sent_value {
    struct value as_read;
    struct span wire;
    size_t position; /* among the values of its row in the message */
};

/* Values in the order of the relation's columns. A key row lists the other columns as NULL. */
struct row {
    bool present;
    size_t count;
    struct value *values;
    const struct sent_value *sent; /* NULL if every value is just as it came */
};

/* For a row that has `sent`. */
static inline bool row_value_was_set(const struct row *row, size_t column)
{
    const struct value *now = &row->values[column];
    const struct value *before = &row->sent[column].as_read;
    return now->kind != before->kind || now->bytes.at != before->bytes.at;
}

/* A table that a truncate names. `relation` is NULL if it was never described. */
struct table_ref {
    uint32_t oid;
    const struct relation *relation;
};

/* Which message of a query an EVENT_QUERY is. */
enum query_step {
    QUERY_SIMPLE,
    QUERY_PARSE,
    QUERY_FIRST_RUN, /* the first Execute of a statement */
    QUERY_LATER_RUN,
    QUERY_FETCH, /* an Execute that asks for more rows of a run */
};

struct wal_event {
    enum event_type type;
    enum side from;

    /* The envelope: XLogData, keepalive or status update. */
    uint64_t lsn;
    uint64_t wal_end;
    int64_t sent_at;
    uint64_t write;
    uint64_t flush;
    uint64_t apply;

    /* The transaction. Inside a stream block `xid` is the one on the wire, and `top_xid` is set if
     * that is a subtransaction's. */
    uint32_t xid;
    uint32_t top_xid;
    uint32_t subxid;
    bool in_block;
    bool has_abort_position;
    uint8_t flags;
    uint8_t unknown_flags; /* the bits that the plugin does not report */
    struct span gid;
    uint64_t final_lsn;
    uint64_t commit_lsn;
    uint64_t prepare_lsn;
    uint64_t prepare_end_lsn;
    uint64_t end_lsn;
    uint64_t abort_lsn;
    uint64_t origin_lsn;
    uint64_t message_lsn;
    int64_t time;
    int64_t prepare_time;

    /* Tables, types and rows. */
    uint32_t oid;
    uint8_t identity;
    struct span schema;
    struct span table;
    struct span name;
    const struct relation *relation; /* NULL if it was never described */
    struct row key;
    struct row old;
    struct row new;
    size_t table_count;
    const struct table_ref *tables;

    struct span prefix;
    struct span content; /* of a logical message, a raw payload, a copied row or a query */
    struct span error;   /* why a raw event could not be parsed */
    struct span user;
    struct span database;

    /* The whole payload, for plugins other than pgoutput. They send only some of the fields, so in
     * their events a number, position or time that is zero is absent. */
    struct span payload;
    bool is_bundled; /* its message holds other events too */
    enum query_step step;

    /* Bytes that are kept only so that encoding gives the message back whole. */
    struct span opaque_before;
    struct span opaque_after;
};

/* Bits of `flags`: of a keepalive or an ACK, of a truncate, and of a message. */
enum { EVENT_FLAG_REPLY = 1 };
enum { EVENT_FLAG_CASCADE = 1, EVENT_FLAG_RESTART_IDENTITY = 2 };
enum { EVENT_FLAG_TRANSACTIONAL = 1 };

const char *event_type_name(enum event_type type);

/* Finds a column of the event's rows by name. Returns -1 if there is none. */
ssize_t event_find_column(const struct wal_event *event, struct span name);

/* Returns a column's value in one of the event's rows, or NULL if the row does not carry it. */
struct value *event_row_value(const struct wal_event *event, const struct row *row, size_t column);
