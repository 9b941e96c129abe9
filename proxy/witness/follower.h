/* follower.h: turns the bytes that were delivered on a connection into messages for its watch
 * and its observer.
 *
 * It holds no more of a message than the session has to read, so a long row costs no memory. */
#pragma once

#include "proxy/diagnosis/diagnoser.h"

struct follower_half {
    GByteArray *start; /* of a message that cannot be read yet */
    size_t to_skip;    /* everything, once the framing is lost */
};

struct follower {
    struct watch *watch; /* borrowed, like the next; either may be NULL */
    struct observer *observer;
    struct session session;
    struct follower_half halves[2];
};

void follower_init(struct follower *follower, struct watch *watch, struct observer *observer);
void follower_clear(struct follower *follower);

void follower_take(struct follower *follower, enum side from, struct span bytes, int64_t unix_us);
