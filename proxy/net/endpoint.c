#include "proxy/net/endpoint.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

void endpoint_open(struct endpoint *endpoint, struct event_base *base, int fd,
                   event_callback_fn callback, void *context)
{
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    *endpoint = (struct endpoint){
        .fd = fd,
        .readable = event_new(base, fd, EV_READ | EV_PERSIST, callback, context),
        .writable = event_new(base, fd, EV_WRITE | EV_PERSIST, callback, context),
    };
}

void endpoint_close(struct endpoint *endpoint, struct closer *closer, enum farewell farewell)
{
    if (endpoint->fd >= 0) {
        event_free(endpoint->readable);
        event_free(endpoint->writable);
        closer_close(closer, endpoint->fd, farewell);
    }
    *endpoint = (struct endpoint){ .fd = -1, .broken = true };
}

void endpoint_shut(struct endpoint *endpoint)
{
    if (endpoint->fd >= 0 && !endpoint->shut)
        shutdown(endpoint->fd, SHUT_WR);
    endpoint->shut = true;
}

static void toggle(struct event *event, bool *state, bool wanted)
{
    if (wanted && !*state)
        event_add(event, NULL);
    else if (!wanted && *state)
        event_del(event);
    *state = wanted;
}

void endpoint_watch(struct endpoint *endpoint, bool reading, bool writing)
{
    if (endpoint->fd < 0)
        return;
    toggle(endpoint->readable, &endpoint->reading, reading);
    toggle(endpoint->writable, &endpoint->writing, writing);
}

static bool would_block(void)
{
    return errno == EAGAIN || errno == EINTR;
}

ssize_t endpoint_read(struct endpoint *endpoint, void *buffer, size_t size)
{
    ssize_t count = recv(endpoint->fd, buffer, size, 0);
    if (count > 0)
        return count;
    if (count < 0 && would_block())
        return 0;
    /* EPIPE is a reset that came after an orderly close. */
    endpoint->was_reset |= count < 0 && errno != EPIPE;
    return ENDPOINT_ENDED;
}

size_t endpoint_write(struct endpoint *endpoint, const struct iovec *pieces, int count)
{
    if (!endpoint->broken) {
        const struct msghdr message = { .msg_iov = (struct iovec *)pieces,
                                        .msg_iovlen = (size_t)count };
        ssize_t sent = sendmsg(endpoint->fd, &message, MSG_NOSIGNAL);
        if (sent >= 0 || would_block())
            return (size_t)MAX(sent, 0);
        endpoint->broken = true;
        endpoint->was_reset |= errno == ECONNRESET;
    }
    size_t size = 0;
    for (int i = 0; i < count; i++)
        size += pieces[i].iov_len;
    return size;
}
