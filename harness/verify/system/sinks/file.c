/* The file sink. The consumer may cut, rewrite or replace the file, so what counts is what it holds
 * in the end.
 *
 * Nothing makes a write to a file wait, so it is held by a limit on the size of the consumer's
 * files. That makes the write fail, and hits its other files too. */
#include "base/linux.h"
#include "harness/system/files.h"
#include "harness/verify/system/files/consumer_files.h"
#include "harness/verify/system/sinks/lines.h"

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
    struct event *written; /* NULL without a watch */
    pid_t limited_group;
    off_t limit;
    int64_t next_look_us;
};

static void on_written(evutil_socket_t fd, short what, void *data);

static int watch_fd(const struct file_sink *file)
{
    return file->written ? event_get_fd(file->written) : -1;
}

/* A user may have only so many watches. Without one, the file is still looked at now and then. */
static void watch(struct file_sink *file, const char *path)
{
    int fd = watch_fd(file);
    lines_stop_writer(&file->lines, -1);
    g_clear_pointer(&file->written, event_free);
    if (fd >= 0)
        close(fd);
    if (!path || (fd = watch_for_writes(path)) < 0)
        return;
    file->written =
        event_new(file->lines.sink.loop->base, fd, EV_READ | EV_PERSIST, on_written, file);
    event_add(file->written, NULL);
}

/* Returns how many lines with tokens it found, or -1 with errno set. */
static int catch_up(struct file_sink *file, bool from_start)
{
    int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status = { 0 };
    if (fd < 0)
        return -1;
    fstat(fd, &status);
    if (status.st_ino != file->inode)
        watch(file, file->path);
    from_start |= status.st_ino != file->inode || status.st_size < file->offset;
    if (from_start)
        lines_begin_reading_all(&file->lines);
    file->offset = from_start ? 0 : file->offset;
    file->inode = status.st_ino;
    unsigned lines = 0;
    uint8_t buffer[64 << 10];
    for (ssize_t count; file->offset < status.st_size &&
                        (count = pread(fd, buffer, sizeof buffer, file->offset)) > 0;
         file->offset += count)
        lines += lines_take(&file->lines, (struct span){ buffer, (size_t)count });
    close(fd);
    return from_start ? (int)lines_end_reading_all(&file->lines) : (int)lines;
}

/* The limit is the file's present size, so no line is torn. */
static void block(struct file_sink *file)
{
    struct sink *sink = &file->lines.sink;
    lines_stop_writer(&file->lines, -1);
    catch_up(file, false);
    file->limited_group = sink->group;
    file->limit = file->offset;
    group_limit_file_size(sink->group, (uint64_t)file->limit);
    RECORD(sink->recorder, FACT_FILE_LIMIT);
    sink_hit(sink);
}

static void look(struct file_sink *file, bool was_written)
{
    int found = catch_up(file, false);
    int lines = MAX(0, found);
    if ((lines || was_written) && lines_note_write(&file->lines, lines > 0, false))
        block(file);
    int64_t pause_us = file->lines.stopping_fd < 0
                           ? 0
                           : MIN(PAUSE_US_MAX, lines * file->lines.sink.settings->sink_delay_us);
    lines_resume_writer(&file->lines, pause_us);
    file->next_look_us = file->lines.resume_us > g_get_monotonic_time()
                             ? file->lines.resume_us
                             : deadline_in(LOOK_PAUSE_US);
}

static void on_written(evutil_socket_t fd, short what G_GNUC_UNUSED, void *data)
{
    char events[4096];
    if (read(fd, events, sizeof events) > 0)
        look(data, true);
}

static void poll_sink(struct sink *sink)
{
    struct file_sink *file = (struct file_sink *)sink;
    if (sink->settings->sink_delay_us && file->lines.stopping_fd < 0 && !sink->is_hit)
        lines_stop_writer(&file->lines, watch_fd(file));
    if (g_get_monotonic_time() >= file->next_look_us)
        look(file, false);
}

static bool read_all(struct sink *sink, GError **error)
{
    struct file_sink *file = (struct file_sink *)sink;
    return catch_up(file, true) >= 0 ||
           no_verdict(error, "cannot read the sink %s: %s", file->path, g_strerror(errno));
}

static bool attach(struct sink *sink, int *stdout_fd G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    lines_start((struct line_sink *)sink);
    read_all(sink, NULL);
    return true;
}

static void set_breakpoint(struct sink *sink)
{
    struct file_sink *file = (struct file_sink *)sink;
    catch_up(file, false);
    if (sink->action != SINK_STOPS_AFTER && sink->countdown == 1)
        block(file);
    else
        lines_stop_writer(&file->lines, watch_fd(file));
}

/* A write that the limit has cut short leaves a file of just that size, or a torn line. */
static void release(struct sink *sink, bool finishes G_GNUC_UNUSED)
{
    struct file_sink *file = (struct file_sink *)sink;
    lines_stop_writer(&file->lines, -1);
    if (file->limited_group && file->limit && catch_up(file, true) >= 0 &&
        (file->lines.partial->len ||
         files_include_size(consumer_env_get(sink->env, "state_dir"), file->limit)))
        RECORD(sink->recorder, FACT_WRITE_CUT);
    group_limit_file_size(file->limited_group, UINT64_MAX);
    file->limited_group = 0;
    lines_resume_writer(&file->lines, 0);
}

/* To hold is to fail a write, which a consumer that is run without sink-error need not survive. */
static unsigned abilities(const struct sink *sink)
{
    bool may_fail = !words_include(sink->settings->without, "sink-error");
    return CAN_COUNT |
           (sink->settings->kill ? 0 : CAN_STOP_AFTER | (may_fail ? CAN_HOLD | CAN_REFUSE : 0));
}

static bool open_sink(struct sink *sink, GError **error)
{
    struct file_sink *file = (struct file_sink *)sink;
    lines_start(&file->lines);
    file->path = g_build_filename(sink->env->directory, "sink", NULL);
    consumer_env_set(sink->env, "sink", file->path);
    return write_private_file(file->path, "", NULL, error) && read_all(sink, error);
}

static void close_sink(struct sink *sink)
{
    struct file_sink *file = (struct file_sink *)sink;
    watch(file, NULL);
    g_string_free(file->lines.partial, true);
    g_free(file->path);
}

const struct sink_kind sink_file = {
    .name = "file",
    .hint = "It has to append complete lines to the file in WALFAULT_SINK, or {sink}.",
    .size = sizeof(struct file_sink),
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
