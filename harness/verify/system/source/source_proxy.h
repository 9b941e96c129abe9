/* source_proxy.h: the proxy between the consumer and the publisher, in one trial. It records every
 * message, holds some back, and never drops, reorders or changes one on a connection that lives on.
 *
 * source_tap.c and source_polls.c follow the messages, inside the relay. source_proxy.c acts, from
 * outside it. */
#pragma once

#include "harness/verify/system/source/source_state.h"

struct source_proxy *source_proxy_new(const struct consumer_env *env, struct recorder *recorder);
void source_proxy_free(struct source_proxy *source);

/* Asks for TLS from now on, and writes the root certificate. */
bool source_proxy_demand_tls(struct source_proxy *source, const char *root_path, GError **error);

/* Relays to `publisher`. A second call closes every connection, and keeps the port. */
bool source_proxy_listen(struct source_proxy *source, const struct server *publisher,
                         GError **error);

/* Does what the tap could not do from inside the relay. */
void source_proxy_poll(struct source_proxy *source, struct server *publisher);

void source_proxy_set_breakpoint(struct source_proxy *source, struct stream_breakpoint breakpoint);
/* Keeps a poller's next query waiting, so that it finds all that is written meanwhile at once. */
void source_proxy_hold_polls(struct source_proxy *source, bool holds);
void source_proxy_pace_acks(struct source_proxy *source, int64_t pause_us);

/* Lets the reply that waits go, and says whether the next has to wait too. */
void source_proxy_let_reply_go(struct source_proxy *source, bool holds_next);

/* Whether the consumer has copied nothing for a while: a short one if it has a lasting stream. Its
 * queries and restarts do not count, since it may go on with those for good. */
bool source_proxy_handover_is_over(const struct source_proxy *source);

/* Whether the consumer streams or polls. */
static inline bool source_proxy_is_read(const struct source_proxy *source)
{
    return source->stream || source->polls.id;
}

/* Returns the slot's confirmed position, or 0. */
uint64_t source_proxy_read_slot(const struct source_proxy *source, struct server *publisher);

/* Sends the consumer a keepalive that asks for a reply, if the stream is between transactions. A
 * batch job gets none, since it may be waiting for silence. */
void source_proxy_request_ack(struct source_proxy *source);
void source_proxy_request_keepalive(const struct source_proxy *source);

/* Returns the id of the connection at the breakpoint, or else of the stream or the polls, or else
 * 0. */
unsigned source_proxy_target(const struct source_proxy *source);

/* Ends that connection, with a fatal error unless `sqlstate` is NULL. */
void source_proxy_end(struct source_proxy *source, enum closure closure, const char *sqlstate,
                      const char *message);

/* Closes both sides of a connection, if it is still open. */
void source_proxy_close(struct source_proxy *source, unsigned id);
