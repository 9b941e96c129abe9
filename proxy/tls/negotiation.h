/* negotiation.h: dials a PostgreSQL server, and agrees on TLS with it before anything else is said.
 *
 * The callback runs once, from the loop, unless the negotiation is cancelled first. */
#pragma once

#include "proxy/net/dialer.h"
#include "proxy/tls/channel.h"

enum encryption {
    ENCRYPTION_NONE,
    ENCRYPTION_IF_POSSIBLE, /* plaintext if the server declines, or if the handshake fails */
    ENCRYPTION_REQUIRED,
};

/* Gets a socket and its channel to own, or -1 and the reason. The channel is NULL for plaintext,
 * and then a reason says how a handshake failed. The negotiation is gone by then. */
typedef void (*negotiation_callback)(void *context, int fd, struct tls_channel *channel,
                                     const char *reason);

/* `tls` may be NULL for ENCRYPTION_NONE. */
struct negotiation *negotiation_start(struct dialer *dialer, const struct upstream_tls *tls,
                                      enum encryption encryption, negotiation_callback callback,
                                      void *context);
void negotiation_cancel(struct negotiation *negotiation);
