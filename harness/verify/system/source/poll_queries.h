/* poll_queries.h: tells which of a consumer's queries read or move a slot by SQL. No I/O.
 *
 * - It follows simple queries, prepared statements, portals and cursors, on each connection.
 * - A query is known by the name of the function in its text. One that hides the call in a view or
 *   in a function of its own is not seen. */
#pragma once

#include "decoder/wire/frame.h"

/* What a query does; it may do several. */
enum poll_effect { POLL_PEEKS = 1 << 0, POLL_GETS = 1 << 1, POLL_ADVANCES = 1 << 2 };

#define POLL_READS (POLL_PEEKS | POLL_GETS)
#define POLL_MOVES (POLL_GETS | POLL_ADVANCES)

struct poll_queries *poll_queries_new(void);
void poll_queries_free(struct poll_queries *queries);

/* Returns what the server will do on getting the client's frame. `id` is the connection's. */
unsigned poll_queries_asked(struct poll_queries *queries, unsigned id, const struct frame *frame);

/* Every frame that passes goes through one of these two. */
void poll_queries_note_request(struct poll_queries *queries, unsigned id,
                               const struct frame *frame);
void poll_queries_note_reply(struct poll_queries *queries, unsigned id, const struct frame *frame);

/* Returns the effects of the query that the server is answering. */
unsigned poll_queries_answering(struct poll_queries *queries, unsigned id);

/* Whether the connection has logged in, waits for no answer and is in no transaction. */
bool poll_queries_is_idle(struct poll_queries *queries, unsigned id);

void poll_queries_forget(struct poll_queries *queries, unsigned id);
