#include "harness/system/processes/worker.h"

#include "base/linux.h"
#include "harness/system/processes/strays.h"

#include <errno.h>
#include <event2/buffer.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

struct channel {
    struct loop *loop;
    int fd;
    struct event *readable;
    struct evbuffer *input;
    bool ended;
};

static void on_readable(evutil_socket_t fd, short what G_GNUC_UNUSED, void *context)
{
    struct channel *channel = context;
    int count = evbuffer_read(channel->input, fd, -1);
    if (count == 0 || (count < 0 && errno != EINTR)) {
        channel->ended = true;
        event_del(channel->readable);
    }
}

static struct channel *channel_new(struct loop *loop, int fd)
{
    struct channel *channel = g_new(struct channel, 1);
    *channel = (struct channel){
        .loop = loop,
        .fd = fd,
        .readable = event_new(loop->base, fd, EV_READ | EV_PERSIST, on_readable, channel),
        .input = evbuffer_new(),
    };
    event_add(channel->readable, NULL);
    return channel;
}

/* Workers forked later hold the descriptor too, so closing alone would not be noticed. */
static void channel_free(struct channel *channel)
{
    event_free(channel->readable);
    evbuffer_free(channel->input);
    shutdown(channel->fd, SHUT_RDWR);
    close(channel->fd);
    g_free(channel);
}

static bool send_all(int fd, const void *data, size_t size)
{
    for (size_t sent = 0; sent < size;) {
        ssize_t count = send(fd, (const char *)data + sent, size - sent, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR)
            return false;
        sent += (size_t)MAX(count, 0);
    }
    return true;
}

bool channel_send(struct channel *channel, GVariant *message)
{
    g_autoptr(GVariant) boxed = g_variant_ref_sink(g_variant_new_variant(message));
    size_t size = g_variant_get_size(boxed);
    return send_all(channel->fd, &size, sizeof size) &&
           send_all(channel->fd, g_variant_get_data(boxed), size);
}

/* Returns the size of the next message if all of it has arrived, and else 0. */
static size_t whole_message_size(const struct channel *channel)
{
    size_t size = 0;
    bool whole = evbuffer_copyout(channel->input, &size, sizeof size) == sizeof size &&
                 evbuffer_get_length(channel->input) >= sizeof size + size;
    return whole ? size : 0;
}

static bool has_news(void *context)
{
    const struct channel *channel = context;
    return channel->ended || whole_message_size(channel);
}

GVariant *channel_receive(struct channel *channel)
{
    loop_wait(channel->loop, has_news, channel, NEVER);
    size_t size = whole_message_size(channel);
    if (!size)
        return NULL;
    void *data = g_malloc(size);
    evbuffer_drain(channel->input, sizeof size);
    evbuffer_remove(channel->input, data, size);
    g_autoptr(GVariant) boxed = g_variant_ref_sink(
        g_variant_new_from_data(G_VARIANT_TYPE_VARIANT, data, size, false, g_free, data));
    return g_variant_get_variant(boxed);
}

struct worker *worker_start(struct loop *loop, void (*work)(struct channel *, void *context),
                            void *context, GError **error)
{
    int fds[2] = { -1, -1 };
    pid_t parent = getpid();
    pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds) == 0 ? loop_fork(loop) : -1;
    if (pid == 0) {
        signal_on_parent_death(parent, SIGTERM);
        close(fds[0]);
        struct channel *channel = channel_new(loop, fds[1]);
        work(channel, context);
        channel_free(channel);
        exit(EXIT_SUCCESS);
    }
    if (pid < 0) {
        set_error(error, STATUS_NO_VERDICT, "cannot start a worker: %s", g_strerror(errno));
        close(fds[0]);
        close(fds[1]);
        return NULL;
    }
    close(fds[1]);
    claim_child(pid);
    struct worker *worker = g_new(struct worker, 1);
    *worker = (struct worker){ { .pid = pid }, channel_new(loop, fds[0]) };
    return worker;
}

bool worker_has_news(const struct worker *worker)
{
    return has_news(worker->channel);
}

struct farewell {
    const struct loop *loop;
    struct process *process;
    enum haste told;
};

static bool has_left(void *context)
{
    struct farewell *farewell = context;
    if (process_has_exited(farewell->process))
        return true;
    if (farewell->told != farewell->loop->haste)
        loop_tell_child(farewell->loop, farewell->process->pid);
    farewell->told = farewell->loop->haste;
    return false;
}

char *worker_finish(struct worker *worker)
{
    struct loop *loop = worker->channel->loop;
    channel_free(worker->channel);
    loop_wait_regardless(loop, has_left, &(struct farewell){ loop, &worker->process, HASTE_NONE },
                         NEVER);
    int wait_status = worker->process.wait_status;
    g_free(worker);
    return wait_status ? describe_wait_status(wait_status) : NULL;
}
