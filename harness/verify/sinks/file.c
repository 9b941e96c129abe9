/* The file sink. The consumer may cut, rewrite or replace the file, so what counts is what it holds
 * in the end. It is held by a limit on the size of the consumer's files. */
#include "base/linux.h"
#include "harness/system/files.h"
#include "harness/verify/sinks/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* A pause stops every thread of the consumer, so it must stay well under any timeout. */
enum { PAUSE_US_MAX = 250000, LOOK_PAUSE_US = 20000 };

struct file_sink {
    struct line_sink lines;
    char *path;
    ino_t inode;
    off_t offset;
    int watch_fd; /* 0 if there is none */
    struct event *written;
    pid_t limited_group;
    int64_t next_look_us;
};

static void on_written(evutil_socket_t fd, short what, void *context);

static void stop_watching(struct file_sink *file)
{
    lines_stop_writer(&file->lines, 0);
    g_clear_pointer(&file->written, event_free);
    if (file->watch_fd)
        close(file->watch_fd);
    file->watch_fd = 0;
}

/* A user may have only so many watches. Without one, the file is still looked at now and then. */
static void watch(struct file_sink *file)
{
    stop_watching(file);
    int fd = watch_for_writes(file->path);
    if (fd < 0)
        return;
    file->watch_fd = fd;
    file->written =
        event_new(file->lines.sink.loop->base, fd, EV_READ | EV_PERSIST, on_written, file);
    event_add(file->written, NULL);
}

static void start_over(struct file_sink *file)
{
    ledger_forget_deliveries(file->lines.sink.ledger);
    g_string_truncate(file->lines.partial, 0);
    file->offset = 0;
}

/* Returns how many lines with tokens it found, or -1 with errno set. */
static int catch_up(struct file_sink *file)
{
    int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status = { 0 };
    if (fd < 0)
        return -1;
    fstat(fd, &status);
    if (status.st_ino != file->inode || status.st_size < file->offset)
        start_over(file);
    if (status.st_ino != file->inode)
        watch(file);
    file->inode = status.st_ino;
    unsigned lines = 0;
    uint8_t buffer[64 << 10];
    for (ssize_t count; file->offset < status.st_size &&
                        (count = pread(fd, buffer, sizeof buffer, file->offset)) > 0;
         file->offset += count)
        lines += lines_take(&file->lines, (struct span){ buffer, (size_t)count });
    close(fd);
    return (int)lines;
}

/* The limit is the file's present size, so no line is torn. */
static void block(struct file_sink *file)
{
    struct sink *sink = &file->lines.sink;
    lines_stop_writer(&file->lines, 0);
    catch_up(file);
    file->limited_group = sink->group;
    group_limit_file_size(sink->group, (uint64_t)file->offset);
    sink->is_sprung = sink->has_hampered = true;
}

static void look(struct file_sink *file)
{
    int lines = catch_up(file);
    if (lines > 0 && lines_count_write(&file->lines))
        block(file);
    if (lines > 0 && file->lines.stopping_fd)
        file->lines.resume_us =
            deadline_in(MIN(PAUSE_US_MAX, lines * file->lines.sink.settings->sink_delay_us));
    file->next_look_us = file->lines.resume_us > g_get_monotonic_time()
                             ? file->lines.resume_us
                             : deadline_in(LOOK_PAUSE_US);
    lines_resume_writer(&file->lines);
}

static void on_written(evutil_socket_t fd, short what G_GNUC_UNUSED, void *context)
{
    char events[4096];
    if (read(fd, events, sizeof events) > 0)
        look(context);
}

static void tend(struct sink *sink)
{
    struct file_sink *file = (struct file_sink *)sink;
    if (sink->settings->sink_delay_us && !file->lines.stopping_fd && !sink->is_sprung)
        lines_stop_writer(&file->lines, file->watch_fd);
    if (g_get_monotonic_time() >= file->next_look_us)
        look(file);
}

static bool attach(struct sink *sink, int *stdout_fd G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    lines_stop_writer((struct line_sink *)sink, 0);
    return true;
}

static bool read_all(struct sink *sink, GError **error)
{
    struct file_sink *file = (struct file_sink *)sink;
    start_over(file);
    return catch_up(file) >= 0 ||
           no_verdict(error, "cannot read the sink %s: %s", file->path, g_strerror(errno));
}

static void arm(struct sink *sink)
{
    struct file_sink *file = (struct file_sink *)sink;
    catch_up(file);
    if (sink->snare != SNARE_TRAP && sink->countdown == 1)
        block(file);
    else
        lines_stop_writer(&file->lines, file->watch_fd);
}

static void release(struct sink *sink, bool finishes G_GNUC_UNUSED)
{
    struct file_sink *file = (struct file_sink *)sink;
    lines_stop_writer(&file->lines, 0);
    group_limit_file_size(file->limited_group, UINT64_MAX);
    file->limited_group = 0;
    lines_resume_writer(&file->lines);
}

static bool open_sink(struct sink *sink, GError **error)
{
    struct file_sink *file = (struct file_sink *)sink;
    file->lines.partial = g_string_new(NULL);
    file->path = g_build_filename(sink->handout->directory, "sink", NULL);
    handout_set(sink->handout, "sink", file->path);
    sink->abilities = sink->settings->kill ? 0 : CAN_HOLD | CAN_TRAP | CAN_REFUSE;
    sink->hint =
        g_strdup("It has to append complete lines to the file in WALFAULT_SINK, or {sink}.");
    return write_private_file(file->path, "", NULL, error) && read_all(sink, error);
}

static void close_sink(struct sink *sink)
{
    struct file_sink *file = (struct file_sink *)sink;
    stop_watching(file);
    g_string_free(file->lines.partial, true);
    g_free(file->path);
}

const struct sink_kind sink_file = {
    .name = "file",
    .size = sizeof(struct file_sink),
    .keeps_order = true,
    .open = open_sink,
    .close = close_sink,
    .attach = attach,
    .read = read_all,
    .tend = tend,
    .arm = arm,
    .release = release,
};
