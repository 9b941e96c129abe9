/* ports.h: free TCP ports. */
#pragma once

/* Returns a socket that is bound to a free port of a numeric address, or -1 with errno set.
 *
 * While it does not listen, it keeps the port from being given to anyone else, and yet does not
 * stand in the way of a server that asks for that port by its number. */
int reserve_port(const char *host);
