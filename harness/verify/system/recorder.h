/* recorder.h: how the parts of a running trial add to its history, and read its state.
 *
 * It gives each fact its time, keeps passwords out of its text, and hands out the tokens. */
#pragma once

#include "harness/verify/check/checker.h"
#include "harness/verify/model/tokens.h"

struct recorder {
    struct history *history; /* borrowed */
    struct checker *checker;
    unsigned tokens;     /* how many have been handed out */
    int64_t activity_us; /* when anything last happened, which need not be a fact */
};

struct recorder *recorder_new(struct history *history);
void recorder_free(struct recorder *recorder);

typedef struct recorder Recorder;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recorder, recorder_free)

/* Takes the members of a struct fact, the kind first. */
#define RECORD(recorder, ...) record_fact(recorder, (struct fact){ .kind = __VA_ARGS__ })
void record_fact(struct recorder *recorder, struct fact fact);

/* Records a fact of that kind for each token in the text, and returns how many there are. */
unsigned record_tokens(struct recorder *recorder, enum fact_kind kind, struct span text);

/* Records the FACT_WRITTEN for a new token, and returns that token. */
struct token_text record_new_token(struct recorder *recorder, struct fact written);

void recorder_note_activity(struct recorder *recorder);

static inline bool recorder_find_token(const struct recorder *recorder, struct span *text,
                                       unsigned *token)
{
    return token_find(recorder->history->terms.nonce, recorder->tokens, text, token);
}

static inline struct token_text recorder_token(const struct recorder *recorder, unsigned token)
{
    return token_text(recorder->history->terms.nonce, token);
}

/* Up to date until the next fact. */
static inline const struct state *recorder_state(const struct recorder *recorder)
{
    checker_update(recorder->checker);
    return recorder->checker->state;
}
