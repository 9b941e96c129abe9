/* kinds.h: the kinds of fault. Each is a row in kinds.c and a function that strikes.
 *
 * All are things that really happen. None drops, reorders or changes a message on a connection that
 * lives on, since no consumer could be expected to survive that. */
#pragma once

#include "harness/verify/trial/trial.h"

/* For --only: the trial without a fault whose workload is written before the consumer starts. */
#define BACKLOG_TRIAL "backlog"

struct scene;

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
    FAULT_ON_REQUEST = 1 << 9,
    FAULT_ASKS_TO_STOP = 1 << 10,
    FAULT_CONVICTS = 1 << 11, /* a probe that gives a finding rather than advice */
};

struct fault_kind {
    const char *name;
    const char *deed; /* a sentence without its full stop; NULL if it is no event */
    /* Is called with the stream held at the fault's place. */
    void (*strike)(struct scene *scene, const struct fault *fault);
    unsigned places;
    unsigned traits;
    unsigned sink_needs; /* see enum sink_ability */
    const char *cause;   /* of a loss or a stall that only this fault brings about; may be NULL */
    const char *fix;
};

/* Ends with one that has no name. */
extern const struct fault_kind fault_kinds[];

const struct fault_kind *fault_kind_find(const char *name, GError **error);
GPtrArray *fault_kind_names(void);
