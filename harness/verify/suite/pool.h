/* pool.h: the workers that play trials, each on servers of its own.
 *
 * A trial that has come to wait for a timer does not count as busy, so slow waits overlap and more
 * workers are started as they are needed. Free memory limits them. With -j, that number does. */
#pragma once

#include "harness/verify/report/result.h"

struct pool *pool_new(const struct trial_context *context);

/* Ends the trials that are still running. */
void pool_free(struct pool *pool);

typedef struct pool Pool;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pool, pool_free)

bool pool_has_room(const struct pool *pool);
unsigned pool_running(const struct pool *pool);

/* How many trials whose first fault is of this kind are waiting for a timer. */
unsigned pool_idling(const struct pool *pool, const struct fault_kind *kind);

/* Whether a few trials that wait for timers would take up all its workers. */
bool pool_is_narrow(const struct pool *pool);

/* For a consumer that cannot run beside a copy of itself. Returns false if it was so already. */
bool pool_make_serial(struct pool *pool);

/* Borrows the trial until its result has been collected. */
void pool_submit(struct pool *pool, const struct trial *trial);

/* Waits until a trial has ended, or there may be room, or the deadline. Returns a result and its
 * trial, or NULL. */
struct result *pool_collect(struct pool *pool, int64_t deadline_us, const struct trial **trial);

/* Ends the running trials, without results. */
void pool_abandon(struct pool *pool);

/* The most workers that a pool for these settings starts, unless the consumer starts slowly. */
unsigned pool_size_max(const struct settings *settings);
