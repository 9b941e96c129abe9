/* verification.h: what one run of `verify` has found and counted, from which every report is made.
 *
 * It passes only if no trial was left without a verdict. Only the functions here change it. */
#pragma once

#include "harness/report/outcome.h"
#include "harness/verify/report/grid.h"
#include "harness/verify/report/story.h"

/* A finding or a piece of advice, as it is reported. It owns its story and strings. */
struct reported {
    struct story *story;
    unsigned reproduced;
    unsigned reruns;   /* 0 if it was not run again */
    int64_t found_us;  /* from the start of the run */
    unsigned found_in; /* the trial's number, in the order of their starts */
    char *stem;    /* the path of its saved files, without their endings; NULL if there are none */
    char *without; /* the part that fails without any fault, or NULL */
    struct outcome *outcome; /* is set when it is reported, and borrowed */
};

#define REPLAY_ENDING ".yaml"
#define HISTORY_ENDING ".history.jsonl"
#define LOG_ENDING ".log"

struct verification {
    const struct settings *settings;
    enum promise promise;
    char *sink;            /* its name; NULL if that is not known */
    const char *rechecked; /* the path of the history, for --recheck; borrowed */
    int64_t started_us;
    int64_t duration_us;
    char *postgres;      /* the version that is being tried */
    bool names_postgres; /* there are several */
    GPtrArray *findings; /* struct reported, as is the advice */
    GPtrArray *advice;
    GPtrArray *outcomes; /* for the JUnit and HTML reports */
    struct grid *grid;
    GString *coverage; /* what was tried and what was not, as lines for people */
    GString *notes;    /* those lines of it that are shown without --verbose too */
    GString *tried;    /* how much was tried, in a line for each source of servers */
    unsigned trials;
    unsigned faults;
    unsigned duplicates;
    unsigned planned; /* trials, if there were no budget */
    unsigned not_run;
    bool walk_finished; /* all that was planned for this budget was run */
    GError *error;      /* the gravest thing that left a trial without a verdict */
};

struct verification *verification_new(const struct settings *settings, enum promise promise,
                                      const char *sink);
void verification_free(struct verification *verification);

typedef struct verification Verification;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Verification, verification_free)

void verification_set_postgres(struct verification *verification, const char *version,
                               bool is_one_of_several);
void verification_count(struct verification *verification, const struct result *result);
void verification_count_plan(struct verification *verification, unsigned planned, unsigned not_run,
                             bool is_finished);

/* Takes it over. `result` is the one that its story was told from. */
void verification_report(struct verification *verification, struct reported reported,
                         const struct result *result);

/* Adds an entry that has passed to the JUnit and HTML reports. `drawn` may be NULL. */
struct outcome *verification_add_outcome(struct verification *verification, const char *name,
                                         int64_t duration_us, const struct result *drawn);

/* Each adds a paragraph to the coverage. A detail is shown only with --verbose. A note is always
 * shown, so it is for what limits the verdict or what the user should change. */
void verification_note(struct verification *verification, const char *format, ...)
    G_GNUC_PRINTF(2, 3);
void verification_detail(struct verification *verification, const char *format, ...)
    G_GNUC_PRINTF(2, 3);

void verification_count_tried(struct verification *verification, unsigned kinds,
                              unsigned kinds_left_out, unsigned parts_left_out);

/* Keeps the error unless there is a graver one. */
void verification_note_error(struct verification *verification, enum status status,
                             const char *message);

void verification_finish(struct verification *verification);

unsigned verification_count_of(const struct verification *verification, enum problem problem);
enum status verification_status(const struct verification *verification);

enum detail { DETAIL_NO_STORY, DETAIL_BRIEF_STORY, DETAIL_WHOLE_STORY };

/* Returns its story, and how to replay it. */
char *reported_details(const struct reported *reported, enum detail detail);
