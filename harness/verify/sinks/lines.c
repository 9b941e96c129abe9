#include "harness/verify/sinks/lines.h"

#include "base/linux.h"

#include <signal.h>

enum { PARTIAL_SIZE_MAX = 32 << 20 };

/* Of an endless line, only the tokens and a possible start of one are worth keeping. */
static void squeeze(struct line_sink *lines)
{
    GString *tokens = g_string_new(NULL);
    struct span whole = span_of_string(lines->partial);
    struct span rest = whole;
    for (const struct change *change; (change = ledger_next(lines->sink.ledger, &rest));) {
        if (tokens->len < PARTIAL_SIZE_MAX / 2)
            g_string_append(tokens, token_of(lines->sink.ledger, change).text);
    }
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
        count += sink_record(&lines->sink, line);
        g_string_truncate(lines->partial, 0);
    }
    append_span(lines->partial, bytes);
    if (lines->partial->len > PARTIAL_SIZE_MAX)
        squeeze(lines);
    return count;
}

void lines_stop_writer(struct line_sink *lines, int fd)
{
    if (lines->stopping_fd)
        stop_group_on_input(lines->stopping_fd, 0);
    lines->stopping_fd = lines->sink.group ? fd : 0;
    if (lines->stopping_fd)
        stop_group_on_input(fd, lines->sink.group);
    lines->has_stopped_it |= lines->stopping_fd != 0;
}

bool lines_count_write(struct line_sink *lines)
{
    struct sink *sink = &lines->sink;
    sink_springs(sink, SNARE_TRAP);
    /* A write cannot be seen coming, so the one to hold is blocked once the one before has ended.
     */
    if (sink->snare == SNARE_HOLD && sink->countdown > 1)
        return --sink->countdown == 1;
    return false;
}

/* The signal that stops it can come after we have read what it wrote, so this is done again and
 * again. */
void lines_resume_writer(struct line_sink *lines)
{
    const struct sink *sink = &lines->sink;
    bool is_trapped = sink->snare == SNARE_TRAP && sink->is_sprung;
    if (lines->has_stopped_it && sink->group && !is_trapped &&
        g_get_monotonic_time() >= lines->resume_us)
        kill(-sink->group, SIGCONT);
}
