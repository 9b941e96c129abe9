/* observer.h: what is known of one connection and its stream, and the checks that judge it.
 *
 * - observer.c writes the state. A check only reads it.
 * - The first close stops the observer's clock, so a check sees the state that led to the close.
 * - A time of 0 means that there is none. */
#pragma once

#include "base/clock.h"
#include "base/text.h"
#include "proxy/audit/phrases.h"
#include "proxy/diagnosis/diagnoser.h"

/* An idle server writes some WAL of its own, so a smaller distance means nothing. */
enum { FAR_BYTES = 1 << 20 };

/* Messages that are this close together were sent, or released, in one go. */
enum { BURST_US = 50000 };

/* Fewer requests for a reply that come straight after an answer may be chance. */
enum { REACTIONS_MIN = 3 };

/* A time in which one side sent nothing. */
struct silence {
    int64_t since_us;
    int64_t until_us;
    bool began_earlier;       /* `since_us` is only where the observing began */
    int64_t asked_us;         /* when the other side asked it for a reply */
    int64_t request_delay_us; /* how much longer than usual that request was under way */
    /* The longest time for which its window was closed, and how often it closed. */
    int64_t window_closed_us;
    int64_t window_closed_for_us;
    unsigned window_closings;
};

/* How far a stream has come. progress.c writes it. */
struct progress {
    uint64_t first_position; /* that the server named */
    uint64_t settled;        /* the furthest that the client may confirm */
    uint64_t flush;
    int64_t status_us;   /* the client's last status update */
    int64_t advanced_us; /* the last one that moved the slot */
    bool in_txn;
    uint64_t first_data;
    struct commit first_commit;
    struct mention first_change;
    uint64_t last_commit;
    unsigned commits_unconfirmed;
    int64_t lagging_us; /* since when the slot has stayed far behind `settled` */

    struct {
        int64_t since_us;
        int64_t last_us;
        uint64_t position;
        bool is_proven; /* the server itself has named a later position */
    } old_wal;
    struct {
        int64_t since_us; /* the first request for a reply at this position */
        int64_t until_us; /* when the client confirmed it */
        int64_t delay_us; /* from the client's last word to that request, or 0 if not seen */
        uint64_t position;
        uint64_t confirmed;
        unsigned reactions; /* requests that came straight after an answer */
    } requests;
};

/* The last keepalive or status update of one side. */
struct transit {
    int64_t sent_at; /* by its sender's clock */
    int64_t seen_us;
    int64_t delay_us; /* how much longer it was under way than the one before */
};

struct observer {
    struct diagnoser *diagnoser;
    GList node;
    unsigned connection;
    char *addresses[2]; /* this and the other pairs are by side */
    int64_t now_us;
    int64_t latest_us; /* goes on after the close */
    struct tcp_signs signs[2];

    enum parting parting;
    int64_t other_close_us;  /* when the second side closed */
    int64_t other_packet_us; /* its last packet, even after the first close */
    GString *error;          /* the server's, with its code in front */

    struct slot_history *slot; /* NULL between streams */
    int64_t replaced_us;       /* when a later stream got the slot */
    bool is_encrypted;
    bool is_diagnosed;
    bool client_is_done;    /* it has sent CopyDone */
    bool client_is_leaving; /* it has sent Terminate, or under TLS what may be that */
    struct silence silences[2];
    struct silence earlier_silences[2]; /* the last ones that were not brief */
    struct progress progress;

    int64_t given_timeout_us; /* wal_sender_timeout, as for audit_new */
    int64_t learnt_timeout_us;
    int64_t last_request_us;       /* the server's */
    int64_t last_request_after_us; /* from the client's last word to that */

    struct transit transit[2];

    int64_t withheld_us[2];
    GString *fault;
    int64_t fault_us;
    unsigned own_pings;
};

/* The server's wal_sender_timeout as it was given or learnt, or 0. */
static inline int64_t observer_timeout(const struct observer *observer)
{
    return observer->given_timeout_us == SENDER_TIMEOUT_UNKNOWN ? observer->learnt_timeout_us
                                                                : observer->given_timeout_us;
}

/* A timeout that was measured is taken to have been set in tenths of a second. */
static inline int64_t round_timeout(int64_t measured_us)
{
    enum { STEP_US = 100000 };
    return (measured_us + STEP_US / 2) / STEP_US * STEP_US;
}

/* If so, that a message was not seen proves nothing. */
static inline bool observer_lacks_packets(const struct observer *observer)
{
    return observer->signs[SIDE_CLIENT].missed_us || observer->signs[SIDE_SERVER].missed_us;
}

static inline int64_t silence_length(const struct silence *silence)
{
    return silence->until_us - silence->since_us;
}

/* A side asks at half of its timeout, so it waits at least as long again. */
static inline bool request_has_expired(const struct silence *silence, int64_t patience_us)
{
    int64_t ignored_us = silence->until_us - silence->asked_us;
    return silence->asked_us &&
           ignored_us >= MAX(patience_us, silence->asked_us - silence->since_us);
}

/* The silence of a side that is still going on, or that ended within `slack_us`. */
const struct silence *observer_silence(const struct observer *observer, enum side side,
                                       int64_t slack_us);

static inline uint64_t progress_position(const struct progress *progress)
{
    return MAX(progress->flush, progress->first_position);
}

void progress_take_in(struct progress *progress, const struct wal_event *event, int64_t now_us);

/* The server has asked for a reply, `delay_us` after the client's last word. */
void progress_note_request(struct progress *progress, uint64_t position, int64_t delay_us,
                           bool is_reaction, int64_t now_us);

enum certainty {
    CERTAINTY_SUSPECTED,
    CERTAINTY_STUCK,     /* it has gone on for too long */
    CERTAINTY_TIMED_OUT, /* a side has given up */
};

struct judgement {
    struct diagnosis *diagnosis; /* NULL if nothing is wrong */
    enum certainty certainty;
};

/* Keeps the first of two unless the second is surer, and frees the other. */
void keep_surer(struct judgement *best, struct judgement next);

/* A wait that is still going on is trouble after `patience_us`. */
typedef struct judgement stream_check(const struct observer *observer, int64_t patience_us);
stream_check check_network, check_shutdown_blocked, check_client, check_server, check_advance;

/* The client's silence that the server's close may have answered, or else its present one. */
const struct silence *client_silence(const struct observer *observer);

/* Whether the server closed the connection as it does at wal_sender_timeout. */
bool closed_at_sender_timeout(const struct observer *observer);

/* Whether the server too said nothing, or only its last words, while the client was silent. */
bool server_was_silent_too(const struct observer *observer);

/* Whether the close came at twice the time of an unanswered request. */
bool close_fits_request(const struct observer *observer);

/* Whether the client closed after it had waited for a reply. */
bool closed_at_receiver_timeout(const struct observer *observer);

/* Adds who closed the connection, and what the logs then say if it was a timeout. */
void add_ending(struct diagnosis *diagnosis, const struct observer *observer, bool is_timeout);

static inline double megabytes(uint64_t bytes)
{
    return (double)bytes / (1 << 20);
}
