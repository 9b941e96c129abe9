/* replay.h: a trial as a scenario file, and the `trial` step that plays one. */
#pragma once

#include "harness/verify/record/result.h"
#include "harness/verify/trial/exam.h"
#include "harness/verify/trial/trial.h"

/* Writes KIND-NUMBER.yaml under --out, and returns its path. */
char *replay_save(const struct exam *exam, const struct trial *trial, const struct result *result,
                  unsigned number, GError **error);

/* What a `trial` step holds. The exam has neither a loop nor a source yet. */
struct replay {
    struct settings *settings;
    struct exam *exam;
    struct trial *trial;
};

bool replay_read(struct replay *replay, const struct node *map, bool is_given_server,
                 GError **error);
void replay_clear(struct replay *replay);

typedef struct replay Replay;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Replay, replay_clear)

/* Plays its parts without faults, to learn the consumer's ways, and then the trial itself. */
struct result *replay_play(const struct replay *replay);
