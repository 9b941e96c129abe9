/* chain.h: the toxics that one direction of a connection passes through, in order.
 *
 * - Bytes keep their order, and the end of the input comes after them.
 * - Each toxic has a bounded queue, so a slow one pushes back on the sender.
 * - With no toxic and nothing queued, a write goes straight to the writer.
 * - It knows no socket and no clock: the owner supplies the writer and the time. */
#pragma once

#include "proxy/relay/outbox.h"
#include "proxy/toxics/toxic.h"

/* One toxic at work, and what waits for it. */
struct chain_stage {
    const struct toxic *toxic; /* NULL for the exit, where bytes wait for the writer */
    bool active;
    struct exposure exposure;
    GQueue chunks;
    size_t size;
    bool planned;
    struct piece piece;
    enum ending ending; /* of its input */
    int64_t ended_us;
};

struct chain {
    outbox_writer write;
    void *context;
    GQueue stages;
    struct chain_stage exit;
    int64_t wake_us; /* when to run it again, or NEVER */
};

void chain_init(struct chain *chain, outbox_writer write, void *context);
void chain_clear(struct chain *chain);

/* The chain borrows `toxic` and `random` until chain_detach. Run it after each of these three. */
void chain_attach(struct chain *chain, const struct toxic *toxic, GRand *random, int64_t now_us);
void chain_update(struct chain *chain, const struct toxic *toxic, int64_t now_us);
void chain_detach(struct chain *chain, const struct toxic *toxic, int64_t now_us);

/* Returns how many bytes it took. Fewer than offered means that it is full. */
size_t chain_write(struct chain *chain, const struct iovec *pieces, int count, int64_t now_us);

/* Says that nothing more will be written. It may be said again. */
void chain_end(struct chain *chain, int64_t now_us);

/* Passes on what is due, and updates `wake_us`. */
void chain_run(struct chain *chain, int64_t now_us);

/* Returns how the direction ends, once everything before that has been written. */
static inline enum ending chain_ending(const struct chain *chain)
{
    return chain->exit.size ? ENDING_NONE : chain->exit.ending;
}

static inline bool chain_is_bypassed(const struct chain *chain)
{
    return !chain->stages.length && !chain->exit.size && !chain->exit.ending;
}

/* Whether the writer has to take more before the chain can go on. */
static inline bool chain_is_blocked(const struct chain *chain)
{
    return chain->exit.size != 0;
}

bool chain_holds_bytes(const struct chain *chain);
