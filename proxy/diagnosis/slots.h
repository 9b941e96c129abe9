/* slots.h: what is remembered of each slot across its connections, and the causes that show only
 * there: refusals and loops.
 *
 * slots.c writes a history. conclusion.c turns it into a diagnosis or a doubt. */
#pragma once

#include "proxy/diagnosis/observer.h"

struct diagnoser {
    int64_t sender_timeout_us;
    bool draws;
    GQueue observers;
    GPtrArray *slots;  /* of struct slot_history, in the order in which they were first seen */
    GHashTable *named; /* those that have a name, by server and name */
    guint sweep_length;
    unsigned streams;
    unsigned encrypted_streams;
    int64_t now_us; /* of the last tick */
    bool is_finished;
};

/* Streams in a row that ended alike, with the slot at one place. */
struct streak {
    unsigned count;
    uint64_t place;
    int64_t first_us;
    int64_t last_us;
    unsigned first_connection;
    unsigned last_connection;
};

struct slot_history {
    char *name; /* NULL if the start of the stream was missed, or is encrypted */
    char *server;
    char *client_host;
    bool is_encrypted;
    bool was_created; /* in sight, so it is none that an earlier stream read */
    bool was_held;    /* a start was refused, so an earlier stream was reading it */
    int64_t first_us;
    uint64_t first_position;
    uint64_t settled;
    struct chart *chart; /* NULL unless the diagnoser draws */

    unsigned open_streams;
    struct observer *holder; /* of the newest stream, while that has not been judged */
    int64_t closed_us;       /* when the last stream's client closed */

    struct diagnosis *first_cause; /* NULL while there is none */
    int64_t trouble_us;            /* when trouble was last seen */
    unsigned causes;               /* a bit for each that was established */
    unsigned announced;            /* likewise */
    struct streak timeouts;
    struct streak suspect_closes;
    struct streak failures;
    struct {
        struct streak streak;
        struct diagnosis *diagnosis; /* made at the first */
        bool is_race;                /* the holder's client had only just closed */
        bool is_settled;             /* a later stream does not excuse them */
    } refusals;
    struct {
        int64_t at_us;
        uint64_t position;
        unsigned connection;
    } advance;

    char *doubt; /* what is left open about the last stream, or NULL */
    bool is_doubt_slight;
    bool does_doubt_last; /* a close may have been a timeout, so no later stream replaces it */
};

/* `session` is NULL under TLS. */
struct slot_history *slot_start_stream(struct observer *observer, const struct session *session);

/* The observer's error answered a START_REPLICATION. */
void slot_refuse_stream(const struct observer *observer, const struct session *session);

/* Each takes the diagnosis over. */
void slot_establish(struct slot_history *slot, const struct observer *observer,
                    struct judgement judgement);
void slot_end_stream(struct slot_history *slot, const struct observer *observer,
                     struct judgement judgement, int64_t patience_us);

/* Whether the refusals so far are trouble. */
bool slot_is_refused(const struct diagnoser *diagnoser, const struct slot_history *slot);

void observer_tick(struct observer *observer, int64_t now_us);

/* Whether it is closed, or anything about it is suspect. */
bool observer_is_unwell(const struct observer *observer);
