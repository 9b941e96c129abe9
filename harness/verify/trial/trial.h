/* trial.h: one trial as plain data: parts of the workload, and faults addressed by what they hit.
 *
 *     KIND after|inside|inside-header MESSAGE N in PART
 *     KIND at ack N|at delivery N|holding delivery N|at start in PART [patiently]
 *
 * Messages, commits and deliveries are counted from 1, from where the part begins on a connection.
 * Faults strike in their order. A trial borrows its parts from the workload. */
#pragma once

#include "harness/verify/workload/workload.h"

enum { FAULTS_MAX = 16 };

enum place {
    PLACE_START,    /* before the part's first message */
    PLACE_AFTER,    /* a message, with the next one withheld */
    PLACE_INSIDE,   /* half way through a message */
    PLACE_HEADER,   /* inside its length */
    PLACE_ACK,      /* as a commit is acknowledged, with the next message withheld */
    PLACE_DELIVERY, /* just after one, before the consumer can do anything else */
    PLACE_HOLDING,  /* while the sink keeps one from finishing */
    PLACE_COUNT
};

#define PLACES(name) (1U << PLACE_##name)
#define PLACES_IN_MESSAGE (PLACES(INSIDE) | PLACES(HEADER))
#define PLACES_OF_MESSAGE (PLACES(AFTER) | PLACES_IN_MESSAGE)
#define PLACES_AT_SINK (PLACES(DELIVERY) | PLACES(HOLDING))
#define PLACES_ALL ((1U << PLACE_COUNT) - 1)

static inline bool places_include(unsigned set, enum place place)
{
    return (set >> place) & 1;
}

struct fault {
    const struct fault_kind *kind;
    enum place place;
    enum event_type message; /* EVENT_RAW is any, and is written "data" */
    unsigned nth;
    const struct part *part; /* NULL for the copy of existing rows */
    bool is_patient;         /* it waits for slow timers too */
};

struct trial {
    GPtrArray *parts; /* in the workload's order */
    GArray *faults;
    bool is_live; /* the parts are written while the consumer runs, rather than before it starts */
};

struct trial *trial_new(void);
struct trial *trial_copy(const struct trial *trial);
void trial_free(struct trial *trial);

typedef struct trial Trial;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trial, trial_free)

static inline const struct fault *trial_fault(const struct trial *trial, guint index)
{
    return &g_array_index(trial->faults, struct fault, index);
}

/* Puts the part in its place, unless it is there. A user's part brings all earlier ones with it. */
void trial_add_part(struct trial *trial, const struct workload *workload, const struct part *part);

void trial_drop_parts_left_out(struct trial *trial);

bool trial_has_fault_in(const struct trial *trial, const struct part *part);

/* The union of its faults' traits, and of its parts'. */
unsigned trial_fault_traits(const struct trial *trial);
unsigned trial_part_traits(const struct trial *trial);

void fault_append(GString *out, const struct fault *fault);
bool fault_parse(struct fault *fault, const char *text, const struct workload *workload,
                 GError **error);

/* Returns its faults in a line, or words for having none. */
char *trial_title(const struct trial *trial);

/* For the way to a worker. */
GVariant *trial_pack(const struct trial *trial);
struct trial *trial_unpack(GVariant *packed);
