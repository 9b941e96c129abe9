/* consumer.h: the program under test, through all its starts in one trial.
 *
 * - It leads a process group, which gets every signal. With --kill it only stands in for the real
 *   consumer, and signals go through that hook instead.
 * - It is started again whenever it exits, as a supervisor would. */
#pragma once

#include "harness/verify/system/consumer_env.h"
#include "harness/verify/system/consumer_output.h"
#include "harness/verify/system/files/file_calls.h"

struct consumer {
    struct consumer_env *env;
    struct recorder *recorder;
    struct file_calls *files; /* NULL unless they are watched */
    struct consumer_output *output;
    struct process process;
    pid_t group; /* 0 while it is down */
    bool end_is_ours;
    bool is_stopping; /* it was last sent SIGTERM */
    bool may_start;
    int64_t start_us; /* not before this */
    int64_t pause_us;
};

struct consumer *consumer_new(struct consumer_env *env, struct recorder *recorder,
                              struct file_calls *files, GError **error);

/* Kills whatever is left. Returns all that it has printed, without the password. */
char *consumer_finish(struct consumer *consumer);

void consumer_allow_start(struct consumer *consumer, bool is_allowed);
bool consumer_start_is_due(const struct consumer *consumer);

/* With -1, its stdout joins its stderr. */
bool consumer_start(struct consumer *consumer, int stdout_fd, GError **error);

/* Once the leader has exited, the rest of the group is killed, unless it is stopping. */
bool consumer_is_down(struct consumer *consumer);

/* The group that may be stopped, limited and watched; 0 if there is none. */
pid_t consumer_own_group(const struct consumer *consumer);

/* Stops it where it stands, for a kill that is to follow. */
void consumer_freeze(const struct consumer *consumer);

/* Lets it go on, if that kill is called off. */
void consumer_resume(const struct consumer *consumer);

/* SIGKILL or SIGTERM. Does not wait, except for the hook. */
bool consumer_signal(struct consumer *consumer, int signal_number, GError **error);
