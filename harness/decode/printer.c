#include "harness/decode/printer.h"

#include "base/terminal.h"
#include "decoder/events/json.h"
#include "decoder/events/scalars.h"
#include "decoder/events/text.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

void printer_init(struct printer *printer, bool as_text, event_types shown)
{
    struct stat status;
    *printer = (struct printer){
        .buffer = g_string_new(NULL),
        .shown = shown,
        .as_text = as_text,
        .in_colour = terminal_wants_colour(STDOUT_FILENO),
        .is_file = fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode),
    };
}

void printer_clear(struct printer *printer)
{
    if (printer->buffer)
        g_string_free(printer->buffer, true);
}

void printer_add_captured(struct printer *printer, const struct wal_event *event,
                          unsigned connection, int64_t unix_us)
{
    GString *out = printer->buffer;
    if (!types_include(printer->shown, event->type) || printer->failure)
        return;
    if (printer->as_text) {
        if (printer->with_times) {
            timestamp_append(out, timestamp_from_unix(unix_us));
            g_string_append(out, "  ");
        }
        if (connection)
            g_string_append_printf(out, "conn %-2u ", connection);
        text_append_event(out, event, printer->in_colour);
    } else {
        json_append_event_members(g_string_append_c(out, '{'), event);
        if (connection)
            json_put_count(out, "conn", connection);
        if (printer->with_times)
            json_put_time(out, "at", unix_us);
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, '\n');
}

void printer_add(struct printer *printer, const struct wal_event *event)
{
    printer_add_captured(printer, event, 0, 0);
}

static bool can_write(int timeout_ms)
{
    return poll(&(struct pollfd){ STDOUT_FILENO, POLLOUT, 0 }, 1, timeout_ms) > 0;
}

/* Stops at the end of a line if it can, so that an interrupted run leaves whole ones. */
static void write_some(struct printer *printer, size_t size_max)
{
    struct span rest = span_skip(span_of_string(printer->buffer), printer->written);
    const uint8_t *last = rest.size > size_max ? memrchr(rest.at, '\n', size_max) : NULL;
    ssize_t size = write(STDOUT_FILENO, rest.at,
                         last ? (size_t)(last - rest.at) + 1 : MIN(rest.size, size_max));
    if (size < 0 && errno != EINTR && errno != EAGAIN)
        printer->failure = errno;
    printer->written += (size_t)MAX(size, 0);
    if (printer->written == printer->buffer->len) {
        g_string_truncate(printer->buffer, 0);
        printer->written = 0;
    }
}

bool printer_flush(struct printer *printer)
{
    while (printer->buffer->len && !printer->failure) {
        can_write(-1);
        write_some(printer, SIZE_MAX);
    }
    return !printer->failure;
}

/* Others share stdout's open file, so it has to stay blocking. But a pipe that is ready at all
 * takes PIPE_BUF bytes at once. */
bool printer_flush_by(struct printer *printer, struct loop *loop, int64_t deadline_us)
{
    if (printer->is_file)
        return printer_flush(printer);
    while (printer->buffer->len && !printer->failure) {
        if (!can_write(0) && !loop_wait_for_fd(loop, STDOUT_FILENO, EV_WRITE, deadline_us))
            return false;
        write_some(printer, PIPE_BUF);
    }
    return !printer->failure;
}

bool printer_check(const struct printer *printer, GError **error)
{
    return !printer->failure ||
           no_verdict(error, "cannot write to stdout: %s", g_strerror(printer->failure));
}
