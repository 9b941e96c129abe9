/* toxic.h: Toxiproxy's faults, which act on bytes and know no protocol.
 *
 * A kind is a row of a table: its attributes, and when it lets a piece of a chunk go. chain.c does
 * the queueing for all of them. */
#pragma once

#include "base/clock.h"
#include "decoder/events/event.h"

enum { TOXIC_ATTRIBUTES_MAX = 3 };

struct toxic {
    const struct toxic_kind *kind;
    char *name;
    char *stream;    /* as the user spelled it */
    enum side from;  /* whose bytes it acts on */
    double toxicity; /* the chance that it acts on a connection */
    double attributes[TOXIC_ATTRIBUTES_MAX];
};

void toxic_free(struct toxic *toxic);

typedef struct toxic Toxic;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Toxic, toxic_free)

/* How a direction ends. The last two are a toxic's doing, and end the other direction too. */
enum ending { ENDING_NONE, ENDING_PASSED_ON, ENDING_CUT, ENDING_RESET };

/* What one toxic remembers about one connection. */
struct exposure {
    const double *attributes;
    GRand *random;
    int64_t last_due_us; /* of the piece before */
    uint64_t passed;     /* bytes */
    bool dropped_last;
    int64_t deadline_us; /* when it ends the connection, or NEVER */
};

/* What becomes of the start of a chunk. */
struct piece {
    size_t size;
    int64_t due_us;
    bool dropped;
    bool is_last; /* the connection is cut after it */
};

struct toxic_kind {
    const char *name;
    const char *attributes[TOXIC_ATTRIBUTES_MAX];
    bool takes_fractions;
    size_t queue_size; /* 0 for the usual */
    enum ending at_deadline;
    bool cuts_on_removal;

    /* Each may be NULL. `start` runs again after an update. `plan` gets the whole chunk, due when
     * it arrived. `close_due` says when the end of the input is passed on. */
    void (*start)(struct exposure *exposure, int64_t now_us);
    void (*plan)(struct exposure *exposure, struct piece *piece);
    int64_t (*close_due)(struct exposure *exposure, int64_t ended_us);
};

/* Returns NULL if there is no such kind. */
const struct toxic_kind *toxic_kind_named(const char *name);
