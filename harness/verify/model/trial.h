/* trial.h: one trial as plain data: parts of the workload, and faults in their order.
 *
 * A trial borrows its parts from the workload. Only its maker writes to it. */
#pragma once

#include "harness/verify/model/faults.h"

/* A set of a trial's faults has a bit for each. */
enum { FAULTS_MAX = 16 };
G_STATIC_ASSERT((int)CHAIN_SIZE_MAX <= FAULTS_MAX && FAULTS_MAX < 31);

struct trial {
    GPtrArray *parts; /* in the workload's order */
    GArray *faults;
    bool is_live;  /* the parts are written while the consumer runs, rather than before it starts */
    bool is_brief; /* it does not watch for late repeats, since earlier trials have done so */
    bool is_patient;    /* it confirms a standstill, with SECOND_PATIENCES times the patience */
    bool is_chain;      /* its faults are meant to be independent of one another */
    bool awaits_places; /* an ACK or a delivery that is a fault's place may take a slow timer */
};

struct trial *trial_new(void);

/* Copies what a replay holds: the parts, the faults and `is_live`. The other flags are false. */
struct trial *trial_copy(const struct trial *trial);

/* Every part that the consumer is to be sent. */
struct trial *trial_of_whole_workload(const struct workload *workload);
void trial_free(struct trial *trial);

typedef struct trial Trial;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trial, trial_free)

/* An array that owns its trials. */
GPtrArray *trial_array_new(void);

static inline const struct fault *trial_fault(const struct trial *trial, guint index)
{
    return &g_array_index(trial->faults, struct fault, index);
}

static inline const struct part *trial_part(const struct trial *trial, guint index)
{
    return trial->parts->pdata[index];
}

/* Puts the part in its place, unless it is there. A user's part brings all earlier ones with it. */
void trial_add_part(struct trial *trial, const struct workload *workload, const struct part *part);

/* Adds the fault's part, and the other parts that a trial with that fault needs. */
void trial_add_parts_for(struct trial *trial, const struct workload *workload,
                         const struct fault *fault);

void trial_drop_parts_left_out(struct trial *trial);

/* Returns 0 for one that it does not have. */
guint trial_part_index(const struct trial *trial, const struct part *part);

/* Returns a part in which a finding is only advice, or NULL. */
const struct part *trial_advised_part(const struct trial *trial);

bool trial_has_fault_in(const struct trial *trial, const struct part *part);

/* The union of the traits of its faults, of those in one part, and of its parts. */
unsigned trial_fault_traits(const struct trial *trial);
unsigned trial_fault_traits_in(const struct trial *trial, const struct part *part);
unsigned trial_part_traits(const struct trial *trial);

/* Returns its faults in a line, or words for having none. */
char *trial_title(const struct trial *trial);

/* For the way to a worker. `awaits_places` is left out, since only replays set it. */
GVariant *trial_pack(const struct trial *trial);
struct trial *trial_unpack(GVariant *packed, const struct workload *workload);
