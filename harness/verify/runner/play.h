/* play.h: plays a trial, and plays it again where the first try cannot count. What comes of it
 * is a history, which has been drained until the checker could decide. */
#pragma once

#include "harness/verify/runner/runner.h"

struct played {
    struct history *history;
    char *log;          /* all that the consumer printed; may be NULL */
    GError *error;      /* if it is set, the history has no verdict */
    bool never_started; /* the error is that the consumer got nowhere */
};

void played_clear(struct played *played);

typedef struct played Played;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Played, played_clear)

/* Without a baseline in the servers' context, it is judged as a fault-free trial. */
struct played trial_play(struct servers *servers, const struct trial *trial,
                         struct idle_listener listener);

/* Runs a live trial without faults. If that passes, `context` gets its baseline. Parts that the
 * consumer is not sent are taken out of the trial, and are left out of the workload. */
struct played trial_calibrate(struct trial_context *context, struct servers *servers,
                              struct trial *trial);
