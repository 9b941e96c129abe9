/* lookahead.h: finds which txn rules match a transaction before any of it is forwarded.
 *
 * It reads no further than it has to, each message once, and leaves the stream as it was. */
#pragma once

#include "decoder/stream.h"
#include "proxy/rules/rule.h"

struct lookahead *lookahead_new(const struct stream *stream, const GPtrArray *rules);
void lookahead_free(struct lookahead *lookahead);

/* `input` starts at the transaction's begin, and may have grown since the last call. Returns
 * whether every rule has been decided. */
bool lookahead_scan(struct lookahead *lookahead, const struct origin *origin, struct span input);

bool lookahead_matched(const struct lookahead *lookahead, const struct rule *rule);
