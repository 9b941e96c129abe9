/* address.h: HOST:PORT as people write it, with IPv6 addresses in brackets. */
#pragma once

#include "base/status.h"

#include <netdb.h>
#include <stdint.h>
#include <sys/socket.h>

struct address {
    char *host;
    uint16_t port;
};

/* A bare port means `default_host`, unless that is NULL. Port 0 is allowed. */
bool address_parse(struct address *address, const char *text, const char *default_host,
                   GError **error);
struct address address_copy(const struct address *address);
void address_clear(struct address *address);

typedef struct address Address;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Address, address_clear)

char *address_format(const struct address *address);

bool address_equal(const struct address *a, const struct address *b);

/* Whether dialling `upstream` plainly leads to `listen`, as far as can be told without a look-up.
 */
bool address_leads_to(const struct address *upstream, const struct address *listen);

bool host_is_loopback(const char *host);
bool host_is_wildcard(const char *host);

/* Returns the numeric host of a socket's address, or NULL if it has none. */
char *socket_address_host(const struct sockaddr *address, socklen_t size);

/* Returns the first IPv4 host among the results of a look-up, or else the first. */
char *preferred_host(const struct addrinfo *entries);

/* Returns the numeric form of a socket's address. */
char *socket_address_format(const struct sockaddr *address, socklen_t size);

bool socket_peer_is_loopback(int fd);

/* Returns the port that a TCP socket is bound to. */
uint16_t socket_port(int fd);

void socket_address_set_port(struct sockaddr_storage *address, uint16_t port);
