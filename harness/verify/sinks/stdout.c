/* The stdout sink: a fresh pipe for each start. It is held by being filled with NUL bytes. */
#include "base/linux.h"
#include "harness/verify/sinks/lines.h"

#include <glib-unix.h>
#include <unistd.h>

enum { READ_SIZE_MAX = 64 << 10, SLOW_READ_SIZE = 256, DRAIN_READS_MAX = 64, CATCH_UP_US = 20000 };

struct pipe_sink {
    struct line_sink lines;
    int read_fd; /* each is 0 while it is closed */
    int write_fd;
    struct event *readable;
    struct event *timer;
    bool is_blocked;
    int64_t next_read_us;
};

/* Returns how many lines with tokens one read gave, or -1 if there was nothing to read. */
static int read_once(struct pipe_sink *pipe, size_t size)
{
    uint8_t buffer[READ_SIZE_MAX];
    ssize_t count = pipe->read_fd ? read(pipe->read_fd, buffer, size) : 0;
    size_t kept = 0;
    for (ssize_t i = 0; i < count; i++) {
        buffer[kept] = buffer[i];
        kept += buffer[i] != '\0';
    }
    return count > 0 ? (int)lines_take(&pipe->lines, (struct span){ buffer, kept }) : -1;
}

/* Returns whether it found a delivery. A flood cannot keep it here. */
static bool drain(struct pipe_sink *pipe)
{
    bool delivered = false;
    for (int i = 0, lines; i < DRAIN_READS_MAX && (lines = read_once(pipe, READ_SIZE_MAX)) >= 0;
         i++)
        delivered |= lines > 0;
    return delivered;
}

/* Returns whether the pipe holds nothing but the filling. */
static bool block(struct pipe_sink *pipe)
{
    lines_stop_writer(&pipe->lines, 0);
    drain(pipe);
    event_del(pipe->readable);
    pipe->is_blocked = pipe->lines.sink.is_sprung = true;
    size_t filling = pipe_fill(pipe->write_fd);
    return pipe_unread_bytes(pipe->read_fd) == filling;
}

static void read_slowly(struct pipe_sink *pipe)
{
    int lines = read_once(pipe, SLOW_READ_SIZE);
    if (lines <= 0)
        return;
    int64_t now_us = g_get_monotonic_time();
    pipe->next_read_us = MAX(pipe->next_read_us, now_us - CATCH_UP_US) +
                         lines * pipe->lines.sink.settings->sink_delay_us;
    const struct timeval pause = timeval_from_us(pipe->next_read_us - now_us);
    event_del(pipe->readable);
    evtimer_add(pipe->timer, &pause);
}

static void on_readable(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    struct pipe_sink *pipe = context;
    if (pipe->lines.sink.settings->sink_delay_us && !pipe->lines.stopping_fd)
        read_slowly(pipe);
    else if (drain(pipe) && lines_count_write(&pipe->lines))
        block(pipe);
    lines_resume_writer(&pipe->lines);
}

static void on_timer(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    struct pipe_sink *pipe = context;
    if (pipe->read_fd && !pipe->is_blocked)
        event_add(pipe->readable, NULL);
}

static void close_pipe(struct pipe_sink *pipe)
{
    lines_stop_writer(&pipe->lines, 0);
    g_clear_pointer(&pipe->readable, event_free);
    if (pipe->read_fd) {
        close(pipe->read_fd);
        close(pipe->write_fd);
    }
    pipe->read_fd = pipe->write_fd = 0;
    pipe->is_blocked = false;
    g_string_truncate(pipe->lines.partial, 0);
}

static bool attach(struct sink *sink, int *stdout_fd, GError **error)
{
    struct pipe_sink *pipe = (struct pipe_sink *)sink;
    drain(pipe);
    close_pipe(pipe);
    int fds[2];
    if (!g_unix_open_pipe(fds, FD_CLOEXEC, error))
        return false;
    evutil_make_socket_nonblocking(fds[0]);
    pipe->read_fd = fds[0];
    *stdout_fd = pipe->write_fd = fds[1];
    pipe->readable = event_new(sink->loop->base, fds[0], EV_READ | EV_PERSIST, on_readable, pipe);
    event_add(pipe->readable, NULL);
    sink->is_cut_off = false;
    return true;
}

static bool read_all(struct sink *sink, GError **error G_GNUC_UNUSED)
{
    struct pipe_sink *pipe = (struct pipe_sink *)sink;
    if (!pipe->is_blocked)
        drain(pipe);
    return true;
}

static void tend(struct sink *sink)
{
    struct pipe_sink *pipe = (struct pipe_sink *)sink;
    if (!pipe->lines.stopping_fd || pipe_unread_bytes(pipe->read_fd) == 0)
        lines_resume_writer(&pipe->lines);
}

static void arm(struct sink *sink)
{
    struct pipe_sink *pipe = (struct pipe_sink *)sink;
    if (!pipe->read_fd)
        return;
    if (sink->snare == SNARE_REFUSE) {
        /* What was written before the close has been delivered, so none of it may be left unread.
         */
        for (int tries = 0; tries < DRAIN_READS_MAX && !sink->is_cut_off; tries++)
            sink->is_cut_off = block(pipe);
        if (sink->is_cut_off)
            close_pipe(pipe);
    } else if (sink->snare == SNARE_HOLD && (sink->countdown == 1 || !sink->group)) {
        block(pipe);
    } else {
        drain(pipe);
        event_add(pipe->readable, NULL);
        lines_stop_writer(&pipe->lines, pipe->read_fd);
    }
}

static void release(struct sink *sink, bool finishes G_GNUC_UNUSED)
{
    struct pipe_sink *pipe = (struct pipe_sink *)sink;
    lines_stop_writer(&pipe->lines, 0);
    pipe->is_blocked = false;
    if (pipe->read_fd)
        event_add(pipe->readable, NULL);
    lines_resume_writer(&pipe->lines);
}

static bool open_sink(struct sink *sink, GError **error G_GNUC_UNUSED)
{
    struct pipe_sink *pipe = (struct pipe_sink *)sink;
    pipe->lines.partial = g_string_new(NULL);
    pipe->timer = evtimer_new(sink->loop->base, on_timer, pipe);
    /* What stands in for the consumer passes its output on, and would lose some to a closed pipe.
     */
    sink->abilities = CAN_HOLD | CAN_STALL | (sink->settings->kill ? 0 : CAN_TRAP | CAN_REFUSE);
    sink->hint =
        g_strdup("Only complete lines count. If it delivers elsewhere, say so with --sink.");
    return true;
}

static void close_sink(struct sink *sink)
{
    struct pipe_sink *pipe = (struct pipe_sink *)sink;
    close_pipe(pipe);
    event_free(pipe->timer);
    g_string_free(pipe->lines.partial, true);
}

const struct sink_kind sink_stdout = {
    .name = "stdout",
    .size = sizeof(struct pipe_sink),
    .keeps_order = true,
    .open = open_sink,
    .close = close_sink,
    .attach = attach,
    .read = read_all,
    .tend = tend,
    .arm = arm,
    .release = release,
};
