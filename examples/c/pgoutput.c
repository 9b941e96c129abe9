#include "pgoutput.h"

#include <err.h>
#include <libpq-fe.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_gen.h>

enum { PING_SECONDS = 5, SILENCE_SECONDS = 15 };

#define MICROSECONDS_TO_2000 INT64_C(946684800000000)

struct stream {
    PGconn *connection;
    uint64_t received_lsn, acknowledged_lsn; /* Equal while no commit is pending. */
    int64_t reported_at;
    char *message;
    const char *at, *end;  /* The unread part of `message`. */
    GHashTable *relations; /* The latest Relation message of each table, by oid. */
    GStringChunk *values;
    uint64_t truncates_left;
    struct event event;
};

const char *setting(const char *name)
{
    const char *value = getenv(name);
    if (!value)
        errx(1, "%s is not set", name);
    return value;
}

/* The connection */

struct stream *stream_open(void)
{
    const char *names[] = { "dbname", "replication", "client_encoding", "connect_timeout", NULL };
    const char *values[] = { setting("WALFAULT_DSN"), "database", "UTF8", "15", NULL };
    PGconn *connection = PQconnectdbParams(names, values, true);
    if (PQstatus(connection) != CONNECTION_OK)
        errx(1, "%s", PQerrorMessage(connection));

    const char *slot = setting("WALFAULT_SLOT"), *publication = setting("WALFAULT_PUBLICATION");
    char *quoted_slot = PQescapeIdentifier(connection, slot, strlen(slot));
    char *quoted_publication = PQescapeLiteral(connection, publication, strlen(publication));
    g_autofree char *command = g_strdup_printf(
        "START_REPLICATION SLOT %s LOGICAL 0/0 (proto_version '1', publication_names %s)",
        quoted_slot, quoted_publication);
    PQfreemem(quoted_slot);
    PQfreemem(quoted_publication);
    PGresult *result = PQexec(connection, command);
    if (PQresultStatus(result) != PGRES_COPY_BOTH)
        errx(1, "%s", PQerrorMessage(connection));
    PQclear(result);

    struct stream *stream = g_new0(struct stream, 1);
    stream->connection = connection;
    stream->reported_at = g_get_monotonic_time();
    stream->relations = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);
    stream->values = g_string_chunk_new(4096);
    stream->event.old = g_array_new(false, false, sizeof(struct column));
    stream->event.new = g_array_new(false, false, sizeof(struct column));
    return stream;
}

static void send_status(struct stream *stream, bool want_reply)
{
    uint64_t lsn = GUINT64_TO_BE(stream->acknowledged_lsn);
    uint64_t fields[] = { lsn, lsn, lsn, GINT64_TO_BE(g_get_real_time() - MICROSECONDS_TO_2000) };
    char status[1 + sizeof fields + 1] = { 'r', [1 + sizeof fields] = (char)want_reply };
    memcpy(status + 1, fields, sizeof fields);
    if (PQputCopyData(stream->connection, status, sizeof status) != 1 ||
        PQflush(stream->connection) != 0)
        errx(1, "%s", PQerrorMessage(stream->connection));
    stream->reported_at = g_get_monotonic_time();
}

void stream_acknowledge(struct stream *stream, const struct event *commit)
{
    stream->acknowledged_lsn = commit->end_lsn;
    send_status(stream, false);
}

/* Asks a quiet server for a sign of life, since a connection can die without closing. */
static void wait_for_input(struct stream *stream)
{
    struct pollfd input = { .fd = PQsocket(stream->connection), .events = POLLIN };
    for (int silent = PING_SECONDS; poll(&input, 1, PING_SECONDS * 1000) == 0;) {
        if (silent >= SILENCE_SECONDS)
            errx(1, "the server has gone silent");
        send_status(stream, true);
        silent += PING_SECONDS;
    }
    if (!PQconsumeInput(stream->connection))
        errx(1, "%s", PQerrorMessage(stream->connection));
}

static void receive(struct stream *stream)
{
    if (g_get_monotonic_time() - stream->reported_at > PING_SECONDS * G_USEC_PER_SEC)
        send_status(stream, false);
    g_clear_pointer(&stream->message, PQfreemem);
    int size;
    while ((size = PQgetCopyData(stream->connection, &stream->message, true)) == 0)
        wait_for_input(stream);
    if (size < 0) {
        PQclear(PQgetResult(stream->connection));
        errx(1, "the stream ended. %s", PQerrorMessage(stream->connection));
    }
    stream->at = stream->message;
    stream->end = stream->message + size;
}

/* The messages */

static const char *take(const char **at, const char *end, size_t size)
{
    if (size > (size_t)(end - *at))
        errx(1, "a message is too short");
    *at += size;
    return *at - size;
}

static uint64_t number(const char **at, const char *end, size_t size)
{
    const char *bytes = take(at, end, size);
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | (uint8_t)bytes[i];
    return value;
}

static const char *string(const char **at, const char *end)
{
    return take(at, end, strnlen(*at, end - *at) + 1);
}

static uint64_t next_number(struct stream *stream, size_t size)
{
    return number(&stream->at, stream->end, size);
}

/* `at` and `end` hold the columns of the table's Relation message. */
static void read_row(struct stream *stream, const char *at, const char *end)
{
    bool is_old = next_number(stream, 1) != 'N';
    for (uint64_t left = next_number(stream, 2); left > 0; left--) {
        struct column column = { .is_key = number(&at, end, 1) };
        column.name = string(&at, end);
        take(&at, end, 8); /* its type */
        uint64_t form = next_number(stream, 1);
        if (form == 't') {
            size_t size = next_number(stream, 4);
            const char *value = take(&stream->at, stream->end, size);
            column.value = g_string_chunk_insert_len(stream->values, value, (gssize)size);
        }
        /* The other columns of an old key are blanks, not NULLs. */
        if (form != 'u' && (column.is_key || !is_old))
            g_array_append_val(is_old ? stream->event.old : stream->event.new, column);
    }
}

static void read_change(struct stream *stream, enum kind kind)
{
    void *oid = GUINT_TO_POINTER(next_number(stream, 4));
    GBytes *relation = g_hash_table_lookup(stream->relations, oid);
    if (!relation)
        errx(1, "a change to an unknown table");
    const char *at = g_bytes_get_data(relation, NULL), *end = at + g_bytes_get_size(relation);

    struct event *event = &stream->event;
    event->kind = kind;
    event->count++;
    event->schema = string(&at, end);
    event->table = string(&at, end);
    take(&at, end, 3); /* replica identity and the number of columns */
    g_string_chunk_clear(stream->values);
    g_array_set_size(event->old, 0);
    g_array_set_size(event->new, 0);
    while (kind != TRUNCATE && stream->at < stream->end)
        read_row(stream, at, end);
}

/* Returns whether the message made an event. */
static bool read_data(struct stream *stream)
{
    take(&stream->at, stream->end, 24); /* two positions and the time */
    char tag = (char)next_number(stream, 1);
    switch (tag) {
    case 'B':
        stream->event.kind = BEGIN;
        stream->event.commit_lsn = next_number(stream, 8);
        stream->event.count = 0;
        return true;
    case 'C':
        take(&stream->at, stream->end, 9); /* flags, and where the commit record starts */
        stream->event.kind = COMMIT;
        stream->event.end_lsn = stream->received_lsn = next_number(stream, 8);
        return true;
    case 'I':
    case 'U':
    case 'D':
        read_change(stream, tag == 'I' ? INSERT : tag == 'U' ? UPDATE : DELETE);
        return true;
    case 'T':
        stream->truncates_left = next_number(stream, 4);
        take(&stream->at, stream->end, 1); /* flags */
        return false;
    case 'R': {
        void *oid = GUINT_TO_POINTER(next_number(stream, 4));
        g_hash_table_insert(stream->relations, oid,
                            g_bytes_new(stream->at, stream->end - stream->at));
        return false;
    }
    case 'Y': /* a type's name */
    case 'O': /* a transaction's origin */
        return false;
    default:
        errx(1, "unexpected message %c", tag);
    }
}

/* With no commit pending, the keepalive's position is safe, and keeps an idle slot moving. */
static void read_keepalive(struct stream *stream)
{
    uint64_t lsn = next_number(stream, 8);
    take(&stream->at, stream->end, 8); /* the time */
    bool advance = stream->acknowledged_lsn == stream->received_lsn && lsn > stream->received_lsn;
    if (advance)
        stream->acknowledged_lsn = stream->received_lsn = lsn;
    if (next_number(stream, 1) || advance)
        send_status(stream, false);
}

const struct event *stream_next(struct stream *stream)
{
    while (stream->truncates_left == 0) {
        receive(stream);
        if (next_number(stream, 1) == 'k')
            read_keepalive(stream);
        else if (read_data(stream))
            return &stream->event;
    }
    stream->truncates_left--;
    read_change(stream, TRUNCATE);
    return &stream->event;
}

/* JSON */

static void put(yajl_gen json, const char *text)
{
    if (text)
        yajl_gen_string(json, (const unsigned char *)text, strlen(text));
    else
        yajl_gen_null(json);
}

static void put_field(yajl_gen json, const char *name, const char *text)
{
    put(json, name);
    put(json, text);
}

static void put_row(yajl_gen json, const char *name, const GArray *row)
{
    put(json, name);
    yajl_gen_map_open(json);
    for (unsigned i = 0; i < row->len; i++) {
        const struct column *column = &g_array_index(row, struct column, i);
        put_field(json, column->name, column->value);
    }
    yajl_gen_map_close(json);
}

char *change_to_json(const struct event *change)
{
    static const char *const ops[] = { [INSERT] = "insert", "update", "delete", "truncate" };
    yajl_gen json = yajl_gen_alloc(NULL);
    yajl_gen_map_open(json);
    put(json, "position");
    yajl_gen_array_open(json);
    yajl_gen_integer(json, (long long)change->commit_lsn);
    yajl_gen_integer(json, (long long)change->count);
    yajl_gen_array_close(json);
    put_field(json, "op", ops[change->kind]);
    put_field(json, "schema", change->schema);
    put_field(json, "table", change->table);
    put_row(json, "old", change->old);
    put_row(json, "new", change->new);
    yajl_gen_map_close(json);

    const unsigned char *text;
    size_t size;
    yajl_gen_get_buf(json, &text, &size);
    char *line = g_strndup((const char *)text, size);
    yajl_gen_free(json);
    return line;
}
