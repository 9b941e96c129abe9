/* faults.h: the kinds of fault, the places where one is injected, and a fault as a line of text:
 *
 *     KIND after|inside|inside-header MESSAGE N in PART
 *     KIND before write|truncate|rename|unlink|sync N in PART
 *     KIND at ack N|at delivery N|holding delivery N|at start in PART [patiently]
 *
 * - Messages, commits and deliveries are counted from 1, from where the part begins on a
 *   connection.
 * - The part "recovery" is all that the consumer does after the fault before.
 * - For a consumer that polls, `after query 1` is after the result that holds the part.
 * - Every kind is something that really happens. None drops, reorders or changes a message on a
 *   connection that lives on, since no consumer could be expected to survive that. */
#pragma once

#include "harness/verify/model/workload/workload.h"

/* For --only: the trial without a fault whose workload is written before the consumer starts. */
#define BACKLOG_TRIAL "backlog"

enum place {
    PLACE_START,    /* before the part's first message */
    PLACE_AFTER,    /* a message, with the next one withheld */
    PLACE_INSIDE,   /* half way through a message */
    PLACE_HEADER,   /* inside its length */
    PLACE_ACK,      /* as a commit is acknowledged, with the next message withheld */
    PLACE_DELIVERY, /* just after one, before the consumer can do anything else */
    PLACE_HOLDING,  /* while the sink keeps one from finishing */
    PLACE_WRITE,    /* before a call on the consumer's files, as are the rest */
    PLACE_TRUNCATE,
    PLACE_RENAME,
    PLACE_UNLINK,
    PLACE_SYNC,
    PLACE_COUNT
};

#define PLACES(name) (1U << PLACE_##name)
#define PLACES_IN_MESSAGE (PLACES(INSIDE) | PLACES(HEADER))
#define PLACES_OF_MESSAGE (PLACES(AFTER) | PLACES_IN_MESSAGE)
#define PLACES_AT_SINK (PLACES(DELIVERY) | PLACES(HOLDING))
#define PLACES_AT_FILE (PLACES(COUNT) - PLACES(WRITE))

static inline bool places_include(unsigned set, enum place place)
{
    return (set >> place) & 1;
}

extern const char *const place_names[PLACE_COUNT];

enum fault_trait {
    FAULT_KILLS = 1 << 0,
    FAULT_LOSES_ACKS = 1 << 1,
    FAULT_REFUSES = 1 << 2,  /* the sink fails the delivery, rather than holds it */
    FAULT_AT_SINK = 1 << 3,  /* the consumer may try the delivery again after a pause */
    FAULT_IS_PROBE = 1 << 4, /* it watches for a habit, and may take the patience to do so */
    FAULT_DISCONNECTS = 1 << 5,
    FAULT_NEEDS_OWN_SERVER = 1 << 6,
    FAULT_NEEDS_STANDBY = 1 << 7,
    FAULT_CROSSES_BOUNDARY = 1 << 8,
    FAULT_LEAVES_GAP = 1 << 9, /* in the slot's history; it is tried only on request */
    FAULT_ASKS_TO_STOP = 1 << 10,
    FAULT_GIVES_FINDING = 1 << 11, /* a probe whose result is a finding, not advice */
    FAULT_NEEDS_STREAM = 1 << 12,  /* a lasting stream, which pollers and batch jobs do not have */
    FAULT_NEEDS_DAEMON = 1 << 13,
    FAULT_NEEDS_BATCH = 1 << 14,
    FAULT_KEEPS_OPEN = 1 << 15, /* a transaction of its own, across a restart */
    FAULT_WATCHES_FILES = 1 << 16,
    FAULT_IS_SURVEY = 1 << 17, /* it only records the steps at which later trials aim */
    FAULT_CRASHES_SINK = 1 << 18,
    FAULT_LANDS_LATE = 1 << 19,
    FAULT_NEEDS_INSERT = 1 << 20, /* an insert of the workload that can be repeated */
};

/* What a sink can do to a delivery. */
enum sink_ability {
    CAN_HOLD = 1 << 0,
    CAN_STALL = 1 << 1, /* what it holds waits, rather than fails */
    CAN_STOP_AFTER = 1 << 2,
    CAN_REFUSE = 1 << 3,
    CAN_CUT = 1 << 4,
    CAN_COUNT = 1 << 5, /* it can tell one delivery from the next */
    CAN_ANSWER_HTTP = 1 << 6,
    CAN_ANSWER_BODY = 1 << 7, /* with the body of --sink-refusal */
    CAN_RAISE_ERROR = 1 << 8,
    CAN_LAND_LATE = 1 << 9,
    CAN_CRASH = 1 << 10,
};

/* To count deliveries across a start of the consumer, the sink has to be a server. */
#define STEP_SINK_NEEDS (CAN_STOP_AFTER | CAN_CUT | CAN_COUNT)

/* What a sink says as it refuses a delivery: an HTTP status or a SQLSTATE, and its text. */
struct sink_refusal {
    const char *code;
    const char *message;
};

extern const struct part recovery_part;

struct fault_kind {
    const char *name;
    const char *sentence; /* for the story, without its full stop; or NULL */
    unsigned places;
    unsigned traits;
    unsigned sink_needs;
    enum problem advice; /* a finding under this fault becomes this advice, if it is set */
    int failure;         /* the errno of a call on a file */
    struct sink_refusal refusal;
};

/* Ends with one that has no name. */
extern const struct fault_kind fault_kinds[];

const struct fault_kind *fault_kind_find(const char *name, GError **error);
GPtrArray *fault_kind_names(void);

struct fault {
    const struct fault_kind *kind;
    enum place place;
    enum event_type message; /* EVENT_RAW is any, and is written "data" */
    unsigned nth;
    const struct part *part; /* NULL for the copy of existing rows */
    bool is_patient;         /* it waits for slow timers too */
};

static inline const char *fault_part_name(const struct fault *fault)
{
    return fault->part ? fault->part->name : EXISTING_ROWS;
}

static inline unsigned count_of_types(const unsigned counts[EVENT_TYPE_COUNT], event_types types)
{
    unsigned count = 0;
    for (enum event_type type = EVENT_BEGIN; type < EVENT_TYPE_COUNT; type++)
        count += types_include(types, type) ? counts[type] : 0;
    return count;
}

/* A probe that can give only advice may be left out or put off, since it takes long. */
static inline bool is_optional_probe(const struct fault_kind *kind)
{
    return (kind->traits & FAULT_IS_PROBE) && !(kind->traits & FAULT_GIVES_FINDING);
}

/* The abilities that the sink has to have for it. */
unsigned fault_sink_needs(const struct fault *fault);

/* Whether it can share a trial with any other such fault. */
bool fault_can_be_combined(const struct fault *fault);

void fault_append(GString *out, const struct fault *fault);
bool fault_parse(struct fault *fault, const char *text, const struct workload *workload,
                 GError **error);
