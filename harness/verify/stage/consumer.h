/* consumer.h: the program under test, through all its starts in one trial.
 *
 * It leads a process group, which gets every signal. With --kill it only stands in for the real
 * consumer, and signals go through that hook instead. */
#pragma once

#include "harness/verify/stage/handout.h"

struct consumer {
    struct handout *handout;
    GArray *trace;
    struct process process;
    pid_t group; /* 0 while it is down */
    bool end_is_ours;
    bool is_stopping; /* it was last sent SIGTERM */
    unsigned starts;
    unsigned exits; /* of its own accord */
    int last_status;

    int output_fds[2]; /* its stderr, and its stdout unless that is the sink */
    struct event *readable;
    GString *output; /* the end of that */
    size_t output_size;
};

struct consumer *consumer_new(struct handout *handout, GArray *trace, GError **error);

/* Kills whatever is left. */
void consumer_free(struct consumer *consumer);

/* With -1, its stdout joins its stderr. */
bool consumer_start(struct consumer *consumer, int stdout_fd, GError **error);

/* A condition. Once the leader has exited, the rest of the group is killed, unless it is stopping.
 */
bool consumer_is_down(void *consumer);

/* The group that may be stopped, limited and watched; 0 if there is none. */
pid_t consumer_own_group(const struct consumer *consumer);

/* Stops it where it stands, for a kill that is to follow. */
void consumer_freeze(const struct consumer *consumer);

/* SIGKILL or SIGTERM. Does not wait, except for the hook. */
bool consumer_signal(struct consumer *consumer, int signal_number, GError **error);

/* Appends the last lines that it has printed, under a title, without the password. */
void consumer_append_output(struct consumer *consumer, GString *out);
