#include "harness/system/ports.h"

#include <errno.h>
#include <event2/util.h>
#include <netdb.h>
#include <stdbool.h>
#include <unistd.h>

int reserve_port(const char *host)
{
    const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM };
    struct addrinfo *address = NULL;
    if (getaddrinfo(host, "0", &hints, &address) != 0) {
        errno = EINVAL;
        return -1;
    }
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool bound = fd >= 0 && evutil_make_listen_socket_reuseable(fd) == 0 &&
                 bind(fd, address->ai_addr, address->ai_addrlen) == 0;
    int failure = errno;
    freeaddrinfo(address);
    if (fd >= 0 && !bound)
        close(fd);
    errno = failure;
    return bound ? fd : -1;
}
