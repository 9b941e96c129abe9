/* outbox.h: the bytes that one direction has yet to send, and the waits between them.
 *
 * - Bytes leave in the order in which they were added, except for one swap at a time.
 * - While nothing is queued, adjacent spans are only borrowed, and go out in one write.
 * - A wait or a pace ends as soon as its rule is removed.
 * - It knows no socket and no clock: the owner supplies the writer and the time. */
#pragma once

#include "base/clock.h"
#include "proxy/rules/rule.h"

#include <sys/uio.h>

/* Returns how many bytes it took. Fewer than offered means that it is full. */
typedef size_t (*outbox_writer)(void *context, const struct iovec *pieces, int count);

/* The rules that slow bytes down. Either may be NULL. */
struct pace {
    const struct rule *split;
    const struct rule *throttle;
};

enum outbox_state {
    OUTBOX_EMPTY,
    OUTBOX_BLOCKED,  /* the writer is full */
    OUTBOX_PACING,   /* between two pieces, until wake_us */
    OUTBOX_HELD,     /* by a delay, until wake_us, which may be NEVER */
    OUTBOX_SWAPPING, /* what is left waits for a partner to swap with */
    OUTBOX_STOPPED,  /* at a stop, which outbox_take_stop returns */
};

struct lane {
    GQueue segments;
    size_t size;
};

struct outbox {
    outbox_writer write;
    void *context;
    enum outbox_state state;
    int64_t wake_us;

    struct span borrowed;
    struct lane ready;
    struct lane swapped; /* the first of a swap */
    struct lane between; /* what came between the first and its partner */
    struct lane *tail;   /* where bytes are added */
    unsigned stops;
    const struct rule *endless_hold; /* the rule of the last hold that had no end, or NULL */
    struct pace pace;
    bool starts_segment;
    double next_piece_us;
};

void outbox_init(struct outbox *outbox, outbox_writer write, void *context);
void outbox_clear(struct outbox *outbox);

/* Whether there is room for another message. */
bool outbox_accepts(const struct outbox *outbox);

/* Whether what is added next waits behind a stop, or until a rule is removed. */
bool outbox_is_holding(const struct outbox *outbox);

/* Whether any byte is still queued, rather than only waits and stops. */
bool outbox_holds_bytes(const struct outbox *outbox);

/* `bytes` must stay valid until the next outbox_send. */
void outbox_add(struct outbox *outbox, struct span bytes);
void outbox_add_copy(struct outbox *outbox, struct span bytes);

/* Adds `bytes` many times over, at the cost of one. */
void outbox_add_repeated(struct outbox *outbox, GBytes *bytes, uint64_t count);

/* Applies to the bytes added from now on. */
void outbox_set_pace(struct outbox *outbox, struct pace pace);

/* What is added next waits until `due_us`. */
void outbox_add_hold(struct outbox *outbox, const struct rule *rule, int64_t due_us);

/* Marks the place at which the connection is to freeze or close. A NULL rule is a plain close. */
void outbox_add_stop(struct outbox *outbox, const struct rule *rule);
const struct rule *outbox_take_stop(struct outbox *outbox);

/* A swap of A and B in "A between B" is: begin, A, seal, between, partner, B, settle. Settling
 * before the partner has come releases everything in its own order. */
void outbox_swap_begin(struct outbox *outbox);
void outbox_swap_seal(struct outbox *outbox);
void outbox_swap_partner(struct outbox *outbox);
void outbox_swap_settle(struct outbox *outbox);
size_t outbox_swap_size(const struct outbox *outbox);

/* Writes what is due, and updates `state` and `wake_us`. Nothing is borrowed afterwards. */
void outbox_send(struct outbox *outbox, int64_t now_us);
