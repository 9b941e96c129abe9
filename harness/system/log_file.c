#include "harness/system/log_file.h"

#include "base/text.h"
#include "decoder/events/scalars.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SHOWN_LINES = 16, SHOWN_LINE_SIZE_MAX = 300 };
enum { LINE_SIZE_MAX = 1 << 20, TAIL_SIZE_MAX = 2 << 20 };

struct log_file *log_file_new(const char *path, GError **error)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0) {
        set_error(error, STATUS_NO_VERDICT, "cannot create %s: %s", path, g_strerror(errno));
        return NULL;
    }
    struct log_file *log = g_new(struct log_file, 1);
    *log = (struct log_file){ .path = g_strdup(path), .fd = fd };
    return log;
}

void log_file_free(struct log_file *log)
{
    if (!log)
        return;
    g_clear_pointer(&log->guard, event_free);
    close(log->fd);
    g_free(log->path);
    g_free(log);
}

static void check_size(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    struct log_file *log = context;
    if (lseek(log->fd, 0, SEEK_END) <= LOG_SIZE_MAX)
        return;
    log->overflowed = true;
    if (*log->writers > 0)
        kill(-*log->writers, SIGKILL);
}

void log_file_guard(struct log_file *log, struct loop *loop, const pid_t *writers)
{
    const struct timeval interval = timeval_from_us(SECONDS(1) / 20);
    log->writers = writers;
    if (!log->guard)
        log->guard = event_new(loop->base, -1, EV_PERSIST, check_size, log);
    event_add(log->guard, &interval);
}

void log_file_mark(struct log_file *log)
{
    log->mark = lseek(log->fd, 0, SEEK_END);
}

static void append_to_line(GString *line, const char *at, const char *end)
{
    while (at < end && line->len < LINE_SIZE_MAX) {
        size_t size = strnlen(at, MIN((size_t)(end - at), LINE_SIZE_MAX - line->len));
        g_string_append_len(line, at, (gssize)size);
        if (size == 0)
            g_string_append(line, "\\x00");
        at += MAX(size, 1);
    }
}

off_t log_file_visit(const struct log_file *log, off_t offset,
                     void (*visit)(const char *line, void *context), void *context)
{
    offset = MAX(offset, log->mark);
    int fd = open(log->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return offset;
    /* A writer may be faster than we are. */
    off_t end = lseek(fd, 0, SEEK_END);
    g_autoptr(GString) line = g_string_new(NULL);
    char block[1 << 16];
    ssize_t size = 0;
    for (off_t start = offset; start < end && (size = pread(fd, block, sizeof block, start)) > 0;
         start += size) {
        for (const char *at = block; at < block + size;) {
            const char *newline = memchr(at, '\n', (size_t)(block + size - at));
            const char *stop = newline ? newline : block + size;
            append_to_line(line, at, stop);
            if (!newline)
                break;
            visit(line->str, context);
            g_string_truncate(line, 0);
            at = newline + 1;
            offset = start + (at - block);
        }
    }
    close(fd);
    return offset;
}

static void ignore_line(const char *line G_GNUC_UNUSED, void *context G_GNUC_UNUSED)
{
}

off_t log_file_end(const struct log_file *log)
{
    return log_file_visit(log, lseek(log->fd, 0, SEEK_END) - LINE_SIZE_MAX, ignore_line, NULL);
}

static void count_if_matching(const char *line, void *context)
{
    struct log_search *search = context;
    g_autofree char *valid = g_utf8_make_valid(line, -1);
    line = valid;
    g_autofree char *unpadded = lsn_unpad_all(line);
    if (unpadded && g_regex_match(search->regex, unpadded, 0, NULL))
        line = unpadded;
    else if (!g_regex_match(search->regex, line, 0, NULL))
        return;
    search->matches++;
    if (search->last_match)
        g_string_assign(search->last_match, line);
}

size_t log_file_count(const struct log_file *log, struct log_search *search)
{
    search->offset = log_file_visit(log, search->offset, count_if_matching, search);
    return search->matches;
}

struct tail {
    GString *lines[SHOWN_LINES];
    size_t count;
};

static void keep_line(const char *line, void *context)
{
    struct tail *tail = context;
    GString **slot = &tail->lines[tail->count++ % SHOWN_LINES];
    *slot = *slot ? g_string_truncate(*slot, 0) : g_string_new(NULL);
    append_shortened(*slot, line, SHOWN_LINE_SIZE_MAX);
}

void log_file_append_section(const struct log_file *log, const char *title, GString *out)
{
    struct tail tail = { 0 };
    off_t start = lseek(log->fd, 0, SEEK_END) - TAIL_SIZE_MAX;
    log_file_visit(log, start, keep_line, &tail);
    if (tail.count && start > log->mark)
        g_string_append_printf(out, "%s, last lines:\n", title);
    else if (tail.count > SHOWN_LINES)
        g_string_append_printf(out, "%s, last %d of %zu lines:\n", title, SHOWN_LINES, tail.count);
    else if (tail.count)
        g_string_append_printf(out, "%s:\n", title);
    for (size_t i = tail.count - MIN(tail.count, SHOWN_LINES); i < tail.count; i++) {
        append_indented(out, "  ", tail.lines[i % SHOWN_LINES]->str);
        g_string_free(tail.lines[i % SHOWN_LINES], true);
    }
}
