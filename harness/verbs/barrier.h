/* barrier.h: proves that everything committed so far has had its chance to arrive, without waiting
 * for a fixed time.
 *
 * A walsender works through the WAL in order. Once it reports a position, it has sent all that lies
 * before it. The requests for that report are made by the proxy itself, so rules neither see nor
 * count them. */
#pragma once

#include "harness/verbs/verb.h"
#include "proxy/probe.h"

/* For a query whose first value is a position. */
bool query_position(struct server *server, const char *query, uint64_t *position, GError **error);

/* Finds a position after all the WAL written on `server` so far, and sees to it that the WAL gets
 * flushed. For a standby that is its primary's WAL, as far as the standby can get it. */
bool barrier_position(const struct stage *stage, struct server *server, uint64_t *position,
                      GError **error);

/* Asks for a keepalive on each idle stream from `server` that is not a built-in reader's. */
void ask_for_keepalives(const struct stage *stage, const struct server *server);
