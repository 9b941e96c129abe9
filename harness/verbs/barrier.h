/* barrier.h: proves that everything committed so far has had its chance to arrive, without waiting
 * for a fixed time.
 *
 * A walsender works through the WAL in order. Once it reports a position, it has sent all that lies
 * before it. The requests for that report are made by the proxy itself, so rules neither see nor
 * count them. */
#pragma once

#include "harness/verbs/verb.h"

/* Finds a position after all the WAL written so far, and sees to it that the WAL gets flushed. */
bool barrier_position(struct stage *stage, uint64_t *position, GError **error);

/* Has the proxy send the server a status update that changes nothing. `link` may be gone after. */
bool probe_server(struct link *link, int64_t timestamp, bool wants_reply);

/* Asks for a keepalive. `link` may be gone afterwards. */
void ask_for_position(struct link *link);
