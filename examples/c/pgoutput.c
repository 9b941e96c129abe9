#include "pgoutput.h"

#include <err.h>
#include <libpq-fe.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

enum { PING_SECONDS = 5, SILENCE_SECONDS = 15 };

#define MICROSECONDS_TO_2000 INT64_C(946684800000000)

struct cursor {
    const char *at, *end;
};

struct stream {
    PGconn *connection;
    uint64_t received_lsn, acknowledged_lsn; /* Equal while no commit is pending. */
    int64_t reported_at;
    char *message;
    struct cursor unread;  /* Within `message`. */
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
    /* The server prints values by the settings of this connection. */
    const char *options = "-c datestyle=ISO -c intervalstyle=postgres -c extra_float_digits=3";
    const char *names[] = { "dbname",          "replication", "client_encoding",
                            "connect_timeout", "options",     NULL };
    const char *values[] = { setting("WALFAULT_DSN"), "database", "UTF8", "15", options, NULL };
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
    g_autoptr(GString) status = g_string_new("r");
    g_string_append_len(status, (const char *)fields, sizeof fields);
    g_string_append_c(status, want_reply);
    if (PQputCopyData(stream->connection, status->str, (int)status->len) != 1 ||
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
    stream->unread = (struct cursor){ stream->message, stream->message + size };
}

/* The messages */

static const char *take(struct cursor *cursor, size_t size)
{
    if (size > (size_t)(cursor->end - cursor->at))
        errx(1, "a message is too short");
    cursor->at += size;
    return cursor->at - size;
}

static uint64_t take_number(struct cursor *cursor, size_t size)
{
    const char *bytes = take(cursor, size);
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | (uint8_t)bytes[i];
    return value;
}

static const char *take_string(struct cursor *cursor)
{
    return take(cursor, strnlen(cursor->at, cursor->end - cursor->at) + 1);
}

static void read_row(struct stream *stream, struct cursor columns)
{
    bool is_old = take_number(&stream->unread, 1) != 'N';
    for (uint64_t left = take_number(&stream->unread, 2); left > 0; left--) {
        struct column column = { .is_key = take_number(&columns, 1) };
        column.name = take_string(&columns);
        take(&columns, 8); /* its type */
        uint64_t form = take_number(&stream->unread, 1);
        if (form == 't') {
            size_t size = take_number(&stream->unread, 4);
            const char *value = take(&stream->unread, size);
            column.value = g_string_chunk_insert_len(stream->values, value, (gssize)size);
        }
        /* The other columns of an old key are blanks, not NULLs. */
        if (form != 'u' && (column.is_key || !is_old))
            g_array_append_val(is_old ? stream->event.old : stream->event.new, column);
    }
}

static void read_change(struct stream *stream, enum kind kind)
{
    void *oid = GUINT_TO_POINTER(take_number(&stream->unread, 4));
    GBytes *relation = g_hash_table_lookup(stream->relations, oid);
    if (!relation)
        errx(1, "a change to an unknown table");
    const char *start = g_bytes_get_data(relation, NULL);
    struct cursor table = { start, start + g_bytes_get_size(relation) };

    struct event *event = &stream->event;
    event->kind = kind;
    event->count++;
    event->schema = take_string(&table);
    event->table = take_string(&table);
    take(&table, 3); /* replica identity and the number of columns */
    g_string_chunk_clear(stream->values);
    g_array_set_size(event->old, 0);
    g_array_set_size(event->new, 0);
    while (kind != TRUNCATE && stream->unread.at < stream->unread.end)
        read_row(stream, table);
}

/* Returns whether the message made an event. */
static bool read_data(struct stream *stream)
{
    take(&stream->unread, 24); /* two positions and the time */
    char tag = (char)take_number(&stream->unread, 1);
    switch (tag) {
    case 'B':
        stream->event.kind = BEGIN;
        stream->event.commit_lsn = take_number(&stream->unread, 8);
        stream->event.count = 0;
        return true;
    case 'C':
        take(&stream->unread, 9); /* flags, and where the commit record starts */
        stream->event.kind = COMMIT;
        stream->event.end_lsn = stream->received_lsn = take_number(&stream->unread, 8);
        return true;
    case 'I':
    case 'U':
    case 'D':
        read_change(stream, tag == 'I' ? INSERT : tag == 'U' ? UPDATE : DELETE);
        return true;
    case 'T':
        stream->truncates_left = take_number(&stream->unread, 4);
        take(&stream->unread, 1); /* flags */
        return false;
    case 'R': {
        void *oid = GUINT_TO_POINTER(take_number(&stream->unread, 4));
        g_hash_table_insert(stream->relations, oid,
                            g_bytes_new(stream->unread.at, stream->unread.end - stream->unread.at));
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
    uint64_t lsn = take_number(&stream->unread, 8);
    take(&stream->unread, 8); /* the time */
    bool advance = stream->acknowledged_lsn == stream->received_lsn && lsn > stream->received_lsn;
    if (advance)
        stream->acknowledged_lsn = stream->received_lsn = lsn;
    if (take_number(&stream->unread, 1) || advance)
        send_status(stream, false);
}

const struct event *stream_next(struct stream *stream)
{
    while (stream->truncates_left == 0) {
        receive(stream);
        if (take_number(&stream->unread, 1) == 'k')
            read_keepalive(stream);
        else if (read_data(stream))
            return &stream->event;
    }
    stream->truncates_left--;
    read_change(stream, TRUNCATE);
    return &stream->event;
}
