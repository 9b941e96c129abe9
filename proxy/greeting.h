/* greeting.h: the first packets of a link, which settle whether it is encrypted and whether the
 * relay gets to understand it.
 *
 * - A PostgreSQL proxy with a certificate takes TLS off here, so the relay sees only plaintext.
 * - A plain proxy changes nothing and holds nothing back. If what passes turns out to be
 *   PostgreSQL's plaintext, the relay follows it, so that a rule added later finds its place. */
#pragma once

#include "decoder/events/event.h"

struct link;

enum greeting_stage {
    GREETING_OVER,
    GREETING_OFFERING_TLS,
    GREETING_OVERHEARING_CLIENT,
    GREETING_OVERHEARING_ANSWER, /* to a request for encryption */
};

struct greeting {
    enum greeting_stage stage;
    GByteArray *heard; /* the start of a packet; NULL if there is none */
};

void greeting_start(struct link *link);
void greeting_clear(struct greeting *greeting);

/* Call it before each read from the client, until the greeting is over. */
void greeting_prepare_read(struct link *link);

/* Takes what a side has sent, and feeds the relay what is the relay's. */
void greeting_take(struct link *link, enum side from, struct span input, int64_t now_us);
