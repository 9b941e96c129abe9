#include "proxy/net/endpoint.h"

#include "base/linux.h"
#include "proxy/net/address.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

enum { CIPHERTEXT_READ_SIZE = 128 << 10, PLAINTEXT_WRITE_SIZE = 60 << 10 };

static struct span unsent_ciphertext(const struct endpoint *endpoint)
{
    return endpoint->tls ? tls_output(endpoint->tls) : (struct span){ 0 };
}

void endpoint_open(struct endpoint *endpoint, struct event_base *base, int fd,
                   event_callback_fn callback, void *context)
{
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    /* Loopback has no congestion to control, so pacing there only costs timers. */
    if (socket_peer_is_loopback(fd))
        socket_stop_pacing(fd);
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
        closer_close(closer, endpoint->fd, unsent_ciphertext(endpoint), farewell);
        tls_channel_free(endpoint->tls);
    }
    *endpoint = (struct endpoint){ .fd = -1, .broken = true };
}

void endpoint_shut(struct endpoint *endpoint)
{
    if (endpoint->shut)
        return;
    endpoint->shut = true;
    if (endpoint->tls) {
        tls_say_goodbye(endpoint->tls);
        endpoint_flush(endpoint);
    } else if (endpoint->fd >= 0) {
        shutdown(endpoint->fd, SHUT_WR);
    }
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
    toggle(endpoint->writable, &endpoint->writing, writing || unsent_ciphertext(endpoint).size);
}

static bool would_block(void)
{
    return errno == EAGAIN || errno == EINTR;
}

int endpoint_peek(const struct endpoint *endpoint)
{
    uint8_t byte = 0;
    return recv(endpoint->fd, &byte, 1, MSG_PEEK) == 1 ? byte : -1;
}

static ssize_t receive(struct endpoint *endpoint, void *buffer, size_t size)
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

ssize_t endpoint_read(struct endpoint *endpoint, void *buffer, size_t size)
{
    if (!endpoint->tls)
        return receive(endpoint, buffer, size);
    if (tls_has_ended(endpoint->tls))
        return ENDPOINT_ENDED;
    static uint8_t ciphertext[CIPHERTEXT_READ_SIZE];
    ssize_t count =
        receive(endpoint, ciphertext, MIN(sizeof ciphertext, size - TLS_RECORD_SIZE_MAX));
    if (count <= 0)
        return count;
    size = tls_decrypt(endpoint->tls, (struct span){ ciphertext, (size_t)count }, buffer, size);
    endpoint_flush(endpoint);
    /* The end is for the next read to report, so the socket is made to stay readable. */
    if (tls_has_ended(endpoint->tls))
        shutdown(endpoint->fd, SHUT_RD);
    return (ssize_t)size;
}

static size_t transmit(struct endpoint *endpoint, const struct iovec *pieces, int count)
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

void endpoint_flush(struct endpoint *endpoint)
{
    if (!endpoint->tls)
        return;
    struct span unsent = tls_output(endpoint->tls);
    size_t sent =
        unsent.size ? transmit(endpoint, &(struct iovec){ (void *)unsent.at, unsent.size }, 1) : 0;
    tls_consume_output(endpoint->tls, sent);
    if (endpoint->shut && sent == unsent.size)
        shutdown(endpoint->fd, SHUT_WR);
}

size_t endpoint_write(struct endpoint *endpoint, const struct iovec *pieces, int count)
{
    if (!endpoint->tls)
        return transmit(endpoint, pieces, count);
    size_t taken = 0;
    for (int i = 0; i < count; i++) {
        for (struct span rest = { pieces[i].iov_base, pieces[i].iov_len }; rest.size;) {
            if (tls_output(endpoint->tls).size)
                return taken;
            struct span part = span_first(rest, PLAINTEXT_WRITE_SIZE);
            tls_encrypt(endpoint->tls, part);
            endpoint_flush(endpoint);
            rest = span_skip(rest, part.size);
            taken += part.size;
        }
    }
    return taken;
}
