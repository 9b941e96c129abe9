#include "harness/verify/system/sinks/lines.h"

#include "base/linux.h"

#include <signal.h>

enum { PARTIAL_SIZE_MAX = 32 << 20, STOPPING_US = 200 };

void lines_start(struct line_sink *lines)
{
    if (lines->partial)
        lines_stop_writer(lines, -1);
    lines->partial = lines->partial ? g_string_truncate(lines->partial, 0) : g_string_new(NULL);
    lines->stopping_fd = -1;
    lines->has_stopped_it = lines->may_have_cut_write = false;
}

/* Of an endless line, only the tokens and a possible start of one are worth keeping. */
static void squeeze(struct line_sink *lines)
{
    GString *tokens = g_string_new(NULL);
    struct span whole = span_of_string(lines->partial);
    struct span rest = whole;
    for (unsigned token = 0; tokens->len < PARTIAL_SIZE_MAX / 2 &&
                             recorder_find_token(lines->sink.recorder, &rest, &token);)
        g_string_append(tokens, recorder_token(lines->sink.recorder, token).text);
    append_span(g_string_append_c(tokens, ' '), span_skip(whole, whole.size - (TOKEN_SIZE - 1)));
    g_string_free(lines->partial, true);
    lines->partial = tokens;
}

unsigned lines_take(struct line_sink *lines, struct span bytes)
{
    unsigned count = 0;
    for (const uint8_t *end; bytes.size && (end = memchr(bytes.at, '\n', bytes.size));) {
        struct span line = span_first(bytes, (size_t)(end - bytes.at) + 1);
        bytes = span_skip(bytes, line.size);
        if (lines->partial->len) {
            append_span(lines->partial, line);
            line = span_of_string(lines->partial);
        }
        if (lines->all)
            sink_append_tokens(&lines->sink, lines->all, line);
        else
            count += sink_record(&lines->sink, line);
        g_string_truncate(lines->partial, 0);
    }
    append_span(lines->partial, bytes);
    if (lines->partial->len > PARTIAL_SIZE_MAX)
        squeeze(lines);
    return count;
}

void lines_begin_reading_all(struct line_sink *lines)
{
    g_string_truncate(lines->partial, 0);
    lines->all = g_array_new(false, false, sizeof(unsigned));
}

bool lines_end_reading_all(struct line_sink *lines)
{
    bool has_grown = lines->all->len > lines->sink.held->len;
    sink_record_contents(&lines->sink, g_steal_pointer(&lines->all));
    return has_grown;
}

void lines_stop_writer(struct line_sink *lines, int fd)
{
    if (lines->stopping_fd >= 0)
        stop_group_on_input(lines->stopping_fd, 0);
    lines->stopping_fd = lines->sink.group ? fd : -1;
    if (lines->stopping_fd >= 0)
        stop_group_on_input(fd, lines->sink.group);
    lines->has_stopped_it |= lines->stopping_fd >= 0;
}

bool lines_note_write(struct line_sink *lines, size_t deliveries, bool has_filled_pipe)
{
    struct sink *sink = &lines->sink;
    int64_t deadline_us = deadline_in(REACTION_US);
    while (lines->stopping_fd >= 0 && !group_is_asleep(sink->group) &&
           g_get_monotonic_time() < deadline_us)
        g_usleep(STOPPING_US);
    if (lines->stopping_fd >= 0)
        lines->may_have_cut_write |=
            has_filled_pipe || group_is_in_long_write(sink->group, lines->stopping_fd);
    bool blocks = false;
    /* A write cannot be seen coming, so it is blocked as soon as the one before has ended. */
    for (; deliveries && !blocks; deliveries--) {
        bool is_before =
            sink->action != SINK_PASSES && sink->action != SINK_STOPS_AFTER && sink->countdown > 1;
        sink_counts_down(sink, is_before ? sink->action : SINK_STOPS_AFTER);
        blocks = is_before && sink->countdown == 1;
    }
    return blocks;
}

/* The signal that stops it can come after we have read what it wrote, so this is done again and
 * again. */
void lines_resume_writer(struct line_sink *lines, int64_t pause_us)
{
    const struct sink *sink = &lines->sink;
    lines->resume_us = MAX(lines->resume_us, deadline_in(pause_us));
    if (!lines->has_stopped_it || !sink->group ||
        (sink->action == SINK_STOPS_AFTER && sink->is_hit) ||
        g_get_monotonic_time() < lines->resume_us)
        return;
    if (lines->may_have_cut_write)
        RECORD(sink->recorder, FACT_WRITE_CUT);
    lines->may_have_cut_write = false;
    kill(-sink->group, SIGCONT);
}
