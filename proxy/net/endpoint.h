/* endpoint.h: one non-blocking socket of a proxied connection, and the events that watch it.
 *
 * - A failed write is not reported. The peer's last words, often an error message, may still be
 *   waiting to be read, and the read that follows them finds the end.
 * - With a TLS channel, reads and writes are of plaintext. What a write took may then still wait
 *   for the socket, but it leaves before a FIN or a close does. */
#pragma once

#include "proxy/net/closer.h"
#include "proxy/tls/channel.h"

#include <stdbool.h>
#include <sys/uio.h>

struct endpoint {
    int fd;                  /* -1 before it is opened and after it is closed */
    struct tls_channel *tls; /* owned; NULL for plaintext */
    struct event *readable;
    struct event *writable;
    bool reading;
    bool writing;
    bool broken;    /* what is written is thrown away */
    bool was_reset; /* by the peer */
    bool shut;      /* FIN follows what has been written */
};

/* Takes `fd` over. `callback` runs with EV_READ or EV_WRITE. */
void endpoint_open(struct endpoint *endpoint, struct event_base *base, int fd,
                   event_callback_fn callback, void *context);

/* Does nothing if it is not open, and neither do the next two. */
void endpoint_close(struct endpoint *endpoint, struct closer *closer, enum farewell farewell);
void endpoint_shut(struct endpoint *endpoint);
void endpoint_watch(struct endpoint *endpoint, bool reading, bool writing);

/* Call it when the socket is writable. */
void endpoint_flush(struct endpoint *endpoint);

enum { ENDPOINT_ENDED = -1 };

/* Returns the next byte on the socket without taking it, or -1. */
int endpoint_peek(const struct endpoint *endpoint);

/* Returns the number of bytes read, which may be 0, or ENDPOINT_ENDED. `size` must be well over
 * TLS_RECORD_SIZE_MAX. */
ssize_t endpoint_read(struct endpoint *endpoint, void *buffer, size_t size);

/* Returns the number of bytes taken. */
size_t endpoint_write(struct endpoint *endpoint, const struct iovec *pieces, int count);
