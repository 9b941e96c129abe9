/* upstream.h: gets a link its server, as the sslmode says, and sees the log-in across.
 *
 * - As libpq does, "allow" and "prefer" try the other way if the server rejects the first. The
 *   start-up packet is sent again, and the client sees only the second answer.
 * - A client in plaintext is not offered channel binding. One that chooses it where it cannot work
 *   is told what to change. */
#pragma once

#include "proxy/tls/negotiation.h"

#include "decoder/events/event.h"

#include <sys/uio.h>

struct link;

enum login_stage { LOGIN_OVER, LOGIN_AWAITING_SERVER, LOGIN_AWAITING_CHOICE };

struct upstream {
    bool dialled;
    struct negotiation *negotiation;
    enum login_stage stage;
    GByteArray *heard; /* from the side that is awaited; NULL if nothing yet */
    GByteArray *sent;  /* kept for as long as it may have to be sent again */
    bool is_retry;
};

/* Does nothing the second time. The link is advanced when the dial has ended. */
void upstream_dial(struct link *link);

/* Nothing is dialled after this. */
void upstream_clear(struct upstream *upstream);

/* Notes that the first `size` bytes of `pieces` have gone to the server. */
void upstream_note_sent(struct upstream *upstream, const struct iovec *pieces, size_t size);

static inline bool upstream_awaits(const struct upstream *upstream, enum side from)
{
    return upstream->stage == (from == SIDE_SERVER ? LOGIN_AWAITING_SERVER : LOGIN_AWAITING_CHOICE);
}

/* Takes what the awaited side has sent, and feeds the relay what is the relay's. Empty input is the
 * end of that side's. */
void upstream_take(struct link *link, enum side from, struct span input, int64_t now_us);
