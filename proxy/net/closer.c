#include "proxy/net/closer.h"

#include "base/linux.h"

#include <unistd.h>

enum { LINGER_US_MAX = 60 * G_USEC_PER_SEC, CHECK_US_MIN = 500, CHECK_US_MAX = 50000 };

struct lingering {
    struct closer *closer;
    GList node;
    int fd;
    GByteArray *unsent; /* NULL once it has all been written */
    enum farewell farewell;
    struct event *timer;
    int check_us;
    int64_t deadline_us;
};

static void close_now(struct lingering *socket)
{
    const struct linger abort = { .l_onoff = 1, .l_linger = 0 };
    if (socket->farewell == FAREWELL_RST)
        setsockopt(socket->fd, SOL_SOCKET, SO_LINGER, &abort, sizeof abort);
    close(socket->fd);
    event_free(socket->timer);
    g_clear_pointer(&socket->unsent, g_byte_array_unref);
    g_queue_unlink(&socket->closer->lingering, &socket->node);
    g_free(socket);
}

/* Throws input away, so that a peer which is blocked writing gets back to reading. Returns whether
 * the connection is still there. */
static bool discard_input(int fd)
{
    char scrap[1 << 16];
    for (int i = 0; i < 16 && recv(fd, scrap, sizeof scrap, 0) > 0; i++)
        continue;
    struct sockaddr_storage peer;
    return getpeername(fd, (struct sockaddr *)&peer, &(socklen_t){ sizeof peer }) == 0;
}

static void send_rest(struct lingering *socket)
{
    GByteArray *unsent = socket->unsent;
    ssize_t sent = unsent->len ? send(socket->fd, unsent->data, unsent->len, MSG_NOSIGNAL) : 0;
    if (sent > 0)
        g_byte_array_remove_range(unsent, 0, (guint)sent);
    if (unsent->len)
        return;
    g_clear_pointer(&socket->unsent, g_byte_array_unref);
    if (socket->farewell == FAREWELL_FIN)
        shutdown(socket->fd, SHUT_WR);
}

/* No event says that the send queue is empty, so it is polled. */
static void check(evutil_socket_t unused G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    struct lingering *socket = context;
    if (socket->unsent)
        send_rest(socket);
    if (!discard_input(socket->fd) || (!socket->unsent && socket_unsent_bytes(socket->fd) == 0) ||
        g_get_monotonic_time() > socket->deadline_us) {
        close_now(socket);
        return;
    }
    evtimer_add(socket->timer, (&(struct timeval){ .tv_usec = socket->check_us }));
    socket->check_us = MIN(socket->check_us * 2, CHECK_US_MAX);
}

void closer_close(struct closer *closer, int fd, struct span unsent, enum farewell farewell)
{
    struct lingering *socket = g_new(struct lingering, 1);
    *socket = (struct lingering){
        .closer = closer,
        .node.data = socket,
        .fd = fd,
        .unsent = g_byte_array_new(),
        .farewell = farewell,
        .timer = evtimer_new(closer->base, check, socket),
        .check_us = CHECK_US_MIN,
        .deadline_us = g_get_monotonic_time() + LINGER_US_MAX,
    };
    g_queue_push_tail_link(&closer->lingering, &socket->node);
    put_span(socket->unsent, unsent);
    check(-1, 0, socket);
}

void closer_clear(struct closer *closer)
{
    for (GList *next, *node = closer->lingering.head; node; node = next) {
        next = node->next;
        close_now(node->data);
    }
}
