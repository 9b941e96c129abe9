/* replay.h: a trial as a scenario file, and the `trial` step that plays one. */
#pragma once

#include "harness/verify/report/verification.h"

/* Writes the replay, the history and the log under --out, and returns their path up to KIND-NUMBER.
 * `is_sure` is false for a finding that did not come again, whose replay may well pass. */
char *replay_save(const struct trial_context *context, const struct trial *trial,
                  const struct result *result, const struct story *story, unsigned number,
                  bool is_sure, GError **error);

/* What a `trial` step holds. The context has neither a loop nor a source yet. */
struct replay {
    struct settings *settings;
    struct trial_context *context;
    struct trial *trial;
    char *history_path; /* may be NULL */
};

bool replay_read(struct replay *replay, const struct node *map, bool is_given_server,
                 GError **error);
void replay_clear(struct replay *replay);

typedef struct replay Replay;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Replay, replay_clear)

/* Plays its parts without faults, to learn the consumer's ways, and then the trial itself. */
struct result *replay_play(const struct replay *replay);

/* Returns the finding or the advice that fails the step, if there is any. */
enum problem replay_problem(const struct replay *replay, const struct result *result);
