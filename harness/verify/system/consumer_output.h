/* consumer_output.h: all that the consumer prints in one trial, through all its starts.
 *
 * - A line that is unlike all before it is recorded as a fact.
 * - The log is kept in memory, and loses its middle if it grows too large.
 * - No text leaves it with a password in it. */
#pragma once

#include "base/loop.h"
#include "harness/verify/system/recorder.h"

/* A line that has one of these is taken to tell of an error. */
#define ERROR_WORDS "error|fatal|exception|panic"

struct consumer_output {
    struct recorder *recorder;
    int write_fd; /* the consumer's stderr, and its stdout unless that is the sink */
    int read_fd;
    struct event *readable;
    GString *log;
    size_t unfinished;  /* the size of the log's last line, while that has no end */
    GHashTable *shapes; /* of the lines so far */
};

struct consumer_output *consumer_output_new(struct loop *loop, struct recorder *recorder,
                                            GError **error);

/* Frees it, and returns the log. */
char *consumer_output_finish(struct consumer_output *output);

/* Records what has been printed up to now, an unfinished line too. */
void consumer_output_read(struct consumer_output *output);

/* Returns the first few errors and the last lines, each under a title. */
char *consumer_output_tail(struct consumer_output *output);
