/* proxy_ready.h: the line of JSON with which `walfault proxy --ready` tells a program where it is.
 *
 * A regular file appears whole, and only its owner may read it, since it can hold a password. */
#pragma once

#include "harness/servers/server.h"

/* What a client needs. Each is NULL if there is no such thing. */
struct readiness {
    const struct address *listen;
    const struct address *control;
    const struct server *publisher;
};

/* Returns the URI that leads through the proxy. It has a login only for a publisher of our own. */
char *ready_dsn(const struct readiness *readiness);

/* `path` may be "-", or name a pipe, whose reader is waited for. */
bool ready_write(const char *path, const struct readiness *readiness, struct loop *loop,
                 GError **error);

/* Removes what ready_write has written, if that is a regular file. */
void ready_remove(const char *path);
