/* worker.h: a forked copy of this process that does jobs and sends their results back.
 *
 * - Each job and each result is one GVariant, so a result arrives whole or not at all.
 * - A worker gets SIGTERM if its parent dies, and so cleans up after itself even then. */
#pragma once

#include "harness/system/processes/process.h"

/* One end of the conversation. */
struct channel;

/* Takes a floating reference. Returns false if the other end has gone. */
bool channel_send(struct channel *channel, GVariant *message);

/* Waits for the next message. Returns NULL if the other end has gone, or on an interrupt. */
GVariant *channel_receive(struct channel *channel);

struct worker {
    struct process process;
    struct channel *channel;
};

/* Runs `work` in the child, which exits when that returns. */
struct worker *worker_start(struct loop *loop, void (*work)(struct channel *, void *context),
                            void *context, GError **error);

/* Whether channel_receive would return at once. */
bool worker_has_news(const struct worker *worker);

/* Hangs up, waits for the worker to exit, and frees it. Returns NULL, or how it ended if that was
 * not a clean exit. */
char *worker_finish(struct worker *worker);
