/* lines.h: what the stdout and file sinks share. A delivery is a complete line.
 *
 * To count writes, they have the kernel stop the consumer in the very call that writes, so that it
 * cannot get to its next one first. A stop can cut a long write to a pipe or a socket short, which
 * no fault would. So if the consumer runs on after one that may have, that is recorded. */
#pragma once

#include "harness/verify/system/sinks/sink.h"

struct line_sink {
    struct sink sink;
    GString *partial;
    GArray *all;     /* the tokens so far, while all that the sink holds is read anew; else NULL */
    int stopping_fd; /* input on which stops the consumer; or -1 */
    bool has_stopped_it;
    bool may_have_cut_write;
    int64_t resume_us;
};

/* For a new sink, and before each start of the consumer. */
void lines_start(struct line_sink *lines);

/* Records the lines that these bytes complete. Returns how many of those hold a token. */
unsigned lines_take(struct line_sink *lines, struct span bytes);

/* The lines taken between these two are all that the sink holds. The second says if any are new. */
void lines_begin_reading_all(struct line_sink *lines);
bool lines_end_reading_all(struct line_sink *lines);

/* With -1, the consumer is no longer stopped when it writes. */
void lines_stop_writer(struct line_sink *lines, int fd);

/* Call it after each write. `deliveries` count against the breakpoint. Returns whether the writes
 * that follow have to be blocked. */
bool lines_note_write(struct line_sink *lines, size_t deliveries, bool has_filled_pipe);

/* Lets the consumer run on, unless it has hit the breakpoint or the pause is not over. */
void lines_resume_writer(struct line_sink *lines, int64_t pause_us);
