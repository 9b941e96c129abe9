/* story.h: tells a finding or a piece of advice: what happened, which changes show it, the likely
 * cause and its fix. It is told from the saved form of the history alone, as --recheck tells it. */
#pragma once

#include "harness/verify/report/result.h"

/* Owns its strings, but for the cause's name. */
struct story {
    enum problem problem;
    char *title;    /* of the trial */
    char *summary;  /* one sentence, or for advice two */
    char *text;     /* ends with the cause */
    char *brief;    /* only the key events, and without the cause */
    char *evidence; /* the text without its events and its cause; may be empty */
    char *cause;    /* the likely one and its fix; empty if the history shows none */
    const char *cause_name;
    unsigned transactions;
    unsigned faults;
};

/* The result has to have that problem. */
struct story *story_tell(const struct result *result, enum problem problem);

/* Returns the first sentence of its summary. */
char *story_headline(const struct story *story);

/* For a finding that did not come again, and so may have been the machine's doing. */
void story_drop_cause(struct story *story);
void story_free(struct story *story);

typedef struct story Story;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Story, story_free)
