/* lines.h: what the stdout and file sinks share. A delivery is a complete line.
 *
 * Their traps have the kernel stop the consumer in the very call that writes, so that it cannot get
 * to its next one first. */
#pragma once

#include "harness/verify/sinks/sink.h"

struct line_sink {
    struct sink sink;
    GString *partial;
    int stopping_fd; /* input on which stops the consumer; or 0 */
    bool has_stopped_it;
    int64_t resume_us;
};

/* Records the lines that these bytes complete. Returns how many of those hold a token. */
unsigned lines_take(struct line_sink *lines, struct span bytes);

/* With 0, the consumer is no longer stopped when it writes. */
void lines_stop_writer(struct line_sink *lines, int fd);

/* Counts one write that delivered against the snare. Returns whether the writes that follow have to
 * be blocked. */
bool lines_count_write(struct line_sink *lines);

/* Lets the consumer run on, unless a trap has sprung or `resume_us` has yet to come. */
void lines_resume_writer(struct line_sink *lines);
