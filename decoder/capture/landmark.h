/* landmark.h: finds a message of logical replication in bytes whose start was missed.
 *
 * A landmark is told by its first LANDMARK_SIZE_MAX bytes or fewer, of which enough are fixed that
 * other data will hardly be taken for one. */
#pragma once

#include "decoder/bytes.h"

enum { LANDMARK_SIZE_MAX = 39 };

enum landmark {
    LANDMARK_NONE,
    LANDMARK_COMMAND,  /* a client creates a slot or starts a stream */
    LANDMARK_FEEDBACK, /* a client's status update */
    LANDMARK_STREAM,   /* a server's keepalive, or its logical WAL data */
};

/* Moves `*bytes` on to the first landmark, or else to the tail in which one may yet begin. */
enum landmark landmark_seek(struct span *bytes);
