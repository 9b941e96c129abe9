/* reader.h: the built-in consumer: one replication connection through libpq.
 *
 * - It keeps everything that it takes in, so events can be looked at later, in order.
 * - It never moves the slot by itself. It answers only keepalives that ask for it, and with zeros:
 *   answering every one with an old position would make both sides spin. */
#pragma once

#include "decoder/stream.h"
#include "harness/clients/sql.h"

struct received {
    GBytes *body;
    uint64_t passed; /* its number among the events that `expect` has passed, or 0 */
    bool continues;  /* it stands for a further event of the message before */
};

/* `stream` has to have read all that was received before it. */
void received_read(const struct received *message, struct stream *stream, struct wal_event *event);

/* How a reader falls short of a perfect one. All zeros is prompt, and speaks only when asked. */
struct reader_habits {
    bool silent;         /* it answers no keepalive */
    int64_t per_row_us;  /* it reads nothing for this long after each row */
    int64_t feedback_us; /* it sends a status update this often, even while it is busy */
};

struct reader {
    char *slot;
    struct sql *sql;
    struct event *readable;
    uint32_t backend_pid;
    struct reader_habits habits;
    struct event *row_timer;
    struct event *feedback_timer;
    uint64_t acks_sent;

    GArray *received;
    guint taken;
    struct stream *stream;   /* has read the messages that were taken */
    struct stream *arrivals; /* has read them all, if that is needed to count their events */
    GHashTable *searches;    /* what look-ups among them keep; may be NULL */

    bool closed;
    char *close_code; /* NULL if the server sent no error */
    char *close_tag;  /* NULL if it sent no CommandComplete */
    char *close_text;
};

/* Connects and starts the stream. The error of a refusal holds its SQLSTATE. */
struct reader *reader_start(struct loop *loop, const struct login *login,
                            const struct command *start, struct reader_habits habits,
                            int64_t deadline_us, GError **error);
void reader_free(struct reader *reader);

/* Takes in whatever has reached the socket, without waiting. */
void reader_catch_up(struct reader *reader);

/* Whether it is at work on a row, so that more may be waiting in the socket. */
bool reader_is_busy(const struct reader *reader);

void reader_disconnect(struct reader *reader);

/* A condition: a message is waiting, or none will ever come. */
bool reader_has_news(void *reader);

/* Reads the next message into `event`, which is valid until the next call. Returns NULL if none is
 * waiting. The result is valid until the loop runs. */
struct received *reader_take(struct reader *reader, struct wal_event *event);

/* Sends a status update with the event's positions. Returns false if the stream has ended. */
bool reader_acknowledge(struct reader *reader, struct wal_event ack);
