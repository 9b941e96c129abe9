/* The stdout sink: a fresh pipe for each start. It is held by being filled with NUL bytes. */
#include "base/linux.h"
#include "harness/verify/system/sinks/lines.h"

#include <glib-unix.h>
#include <unistd.h>

/* While writes are counted the pipe is large, so that none has to wait and be cut short. One that
 * is longer than the usual pipe counts as several deliveries, as its reader would have seen it. */
enum { USUAL_PIPE_SIZE = 64 << 10, LARGE_PIPE_SIZE = 1 << 20, PAGE_BYTES = 4096 };
enum { SLOW_READ_SIZE = 256, DRAIN_READS_MAX = 64, CATCH_UP_US = 20000 };

struct pipe_sink {
    struct line_sink lines;
    struct event *readable; /* NULL while the pipe is closed */
    int read_fd;
    int write_fd;
    size_t size;
    struct event *timer;
    bool is_blocked;
    int64_t next_read_us;
};

/* Returns how many bytes it read, and adds the lines with tokens to `lines`. */
static size_t read_once(struct pipe_sink *pipe, size_t size, unsigned *lines)
{
    uint8_t buffer[USUAL_PIPE_SIZE];
    ssize_t count = pipe->readable ? read(pipe->read_fd, buffer, size) : 0;
    size_t kept = 0;
    for (ssize_t i = 0; i < count; i++) {
        buffer[kept] = buffer[i];
        kept += buffer[i] != '\0';
    }
    *lines += lines_take(&pipe->lines, (struct span){ buffer, kept });
    return (size_t)MAX(0, count);
}

/* As read_once, but until the pipe is empty. The reads are limited, in case of a flood. */
static size_t drain(struct pipe_sink *pipe, unsigned *lines)
{
    size_t total = 0;
    for (size_t i = 0, size;
         i < DRAIN_READS_MAX && (size = read_once(pipe, USUAL_PIPE_SIZE, lines)); i++)
        total += size;
    return total;
}

static void count_writes(struct pipe_sink *pipe, bool counts)
{
    lines_stop_writer(&pipe->lines, -1);
    drain(pipe, &(unsigned){ 0 });
    pipe->size = pipe_resize(pipe->read_fd, counts ? LARGE_PIPE_SIZE : USUAL_PIPE_SIZE);
    pipe->is_blocked = false;
    event_add(pipe->readable, NULL);
    lines_stop_writer(&pipe->lines, counts ? pipe->read_fd : -1);
}

static void close_pipe(struct pipe_sink *pipe)
{
    lines_stop_writer(&pipe->lines, -1);
    if (pipe->readable) {
        g_clear_pointer(&pipe->readable, event_free);
        close(pipe->read_fd);
        close(pipe->write_fd);
    }
}

/* To refuse, it closes the pipe. What was written before has been delivered, so it first makes sure
 * that the pipe holds nothing but the filling. */
static void block(struct pipe_sink *pipe)
{
    struct sink *sink = &pipe->lines.sink;
    bool refuses = sink->action == SINK_REFUSES;
    bool is_empty = false;
    for (int tries = 0; tries < (refuses ? DRAIN_READS_MAX : 1) && !is_empty; tries++) {
        count_writes(pipe, false);
        size_t filling = pipe_fill(pipe->write_fd);
        is_empty = pipe_unread_bytes(pipe->read_fd) == filling;
    }
    event_del(pipe->readable);
    pipe->is_blocked = true;
    if (!refuses || is_empty)
        sink_hit(sink);
    if (refuses && is_empty) {
        close_pipe(pipe);
        RECORD(sink->recorder, FACT_STDOUT_CLOSED);
    }
}

static void read_slowly(struct pipe_sink *pipe)
{
    unsigned lines = 0;
    read_once(pipe, SLOW_READ_SIZE, &lines);
    if (!lines)
        return;
    int64_t now_us = g_get_monotonic_time();
    pipe->next_read_us = MAX(pipe->next_read_us, now_us - CATCH_UP_US) +
                         lines * pipe->lines.sink.settings->sink_delay_us;
    const struct timeval pause = timeval_from_us(pipe->next_read_us - now_us);
    event_del(pipe->readable);
    evtimer_add(pipe->timer, &pause);
}

static void on_readable(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    struct pipe_sink *pipe = data;
    bool is_slow = pipe->lines.sink.settings->sink_delay_us && pipe->lines.stopping_fd < 0;
    unsigned lines = 0;
    size_t size = is_slow ? 0 : drain(pipe, &lines);
    if (is_slow)
        read_slowly(pipe);
    else if (lines_note_write(&pipe->lines, lines ? 1 + (size - 1) / USUAL_PIPE_SIZE : 0,
                              size + PAGE_BYTES >= pipe->size))
        block(pipe);
    lines_resume_writer(&pipe->lines, 0);
}

static void on_timer(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    struct pipe_sink *pipe = data;
    if (pipe->readable && !pipe->is_blocked)
        event_add(pipe->readable, NULL);
}

static bool attach(struct sink *sink, int *stdout_fd, GError **error)
{
    struct pipe_sink *pipe = (struct pipe_sink *)sink;
    drain(pipe, &(unsigned){ 0 });
    close_pipe(pipe);
    lines_start(&pipe->lines);
    int fds[2];
    if (!g_unix_open_pipe(fds, FD_CLOEXEC, error))
        return false;
    evutil_make_socket_nonblocking(fds[0]);
    pipe->read_fd = fds[0];
    *stdout_fd = pipe->write_fd = fds[1];
    pipe->readable = event_new(sink->loop->base, fds[0], EV_READ | EV_PERSIST, on_readable, pipe);
    count_writes(pipe, false);
    return true;
}

static bool read_all(struct sink *sink, GError **error G_GNUC_UNUSED)
{
    struct pipe_sink *pipe = (struct pipe_sink *)sink;
    if (!pipe->is_blocked && pipe->lines.stopping_fd < 0)
        drain(pipe, &(unsigned){ 0 });
    return true;
}

static void poll_sink(struct sink *sink)
{
    struct pipe_sink *pipe = (struct pipe_sink *)sink;
    if (pipe->lines.stopping_fd < 0 || pipe_unread_bytes(pipe->read_fd) == 0)
        lines_resume_writer(&pipe->lines, 0);
}

static void set_breakpoint(struct sink *sink)
{
    struct pipe_sink *pipe = (struct pipe_sink *)sink;
    if (pipe->readable && sink->action != SINK_STOPS_AFTER &&
        (sink->countdown == 1 || !sink->group))
        block(pipe);
    else if (pipe->readable)
        count_writes(pipe, true);
}

static void release(struct sink *sink, bool finishes G_GNUC_UNUSED)
{
    struct pipe_sink *pipe = (struct pipe_sink *)sink;
    if (pipe->readable)
        count_writes(pipe, false);
    lines_resume_writer(&pipe->lines, 0);
}

/* What stands in for the consumer passes its output on, and would lose some to a closed pipe. */
static unsigned abilities(const struct sink *sink)
{
    return CAN_HOLD | CAN_STALL | CAN_COUNT |
           (sink->settings->kill ? 0 : CAN_STOP_AFTER | CAN_REFUSE);
}

static bool open_sink(struct sink *sink, GError **error G_GNUC_UNUSED)
{
    struct pipe_sink *pipe = (struct pipe_sink *)sink;
    lines_start(&pipe->lines);
    pipe->timer = evtimer_new(sink->loop->base, on_timer, pipe);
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
    .hint = "Only complete lines count. If it delivers elsewhere, say so with --sink.",
    .size = sizeof(struct pipe_sink),
    .keeps_order = true,
    .abilities = abilities,
    .open = open_sink,
    .close = close_sink,
    .attach = attach,
    .read = read_all,
    .poll = poll_sink,
    .set = set_breakpoint,
    .release = release,
};
