/* verb.h: what a verb of the scenario language is. Each has a file here and a row in verb.c.
 *
 * A verb runs only on a step that has passed its keys' checks. It reports a claim that does not
 * hold with fail(), and a step that makes no sense with bad_input(). */
#pragma once

#include "base/units.h"
#include "harness/scenario/stage/stage.h"
#include "harness/yaml/schema.h"

struct step {
    const struct verb *verb;
    const struct node *written; /* as in the file; lives as long as the scenario */
    const struct node *map;     /* with its references replaced */
    const struct node *value;   /* the verb's own */
    int64_t within_us;
    int64_t deadline_us;
};

enum verb_trait {
    VERB_NEEDS_READER = 1 << 0,
    VERB_NEEDS_SUBSCRIBER = 1 << 1, /* unless `at:` names another server */
    VERB_NEEDS_OWN_SERVER = 1 << 2,
    VERB_NEEDS_NO_SERVER = 1 << 3, /* not even the publisher; it may use the stage's source */
    VERB_STARTS_READER = 1 << 4,
    VERB_NAMES_CONSUMER = 1 << 5, /* which its `run:` starts */
    VERB_NAMES_STANDBY = 1 << 6,
    VERB_NAMES_SESSION = 1 << 7, /* which an earlier step has opened */
    VERB_NEEDS_WITNESS = 1 << 8, /* the proxies audit and diagnose only for such a step */
};

struct verb {
    const struct key *keys; /* its own first, then its modifiers */
    bool (*run)(struct stage *stage, const struct step *step, GError **error);
    bool (*check)(const struct step *step, GError **error); /* how the keys combine; may be NULL */
    unsigned traits;
};

extern const struct verb verb_sql, verb_until, verb_slot, verb_read, verb_expect, verb_ack,
    verb_rule, verb_clear, verb_subscribe, verb_same, verb_log, verb_restart, verb_crash, verb_stop,
    verb_start, verb_exec, verb_consumer, verb_rebuild, verb_trial, verb_promote, verb_replayed,
    verb_caught_up, verb_stays, verb_close, verb_finding, verb_diagnosis;

/* Ends with NULL. */
extern const struct verb *const verbs[];

/* The server that `at:` names, or else the verb's usual one. */
struct server *step_server(const struct stage *stage, const struct step *step);

#define AT_KEY                                                                                     \
    {                                                                                              \
        "at", SHAPE_TEXT, .traits = KEY_NAMES_SERVER,                                              \
                          .about = "The server. By default, the publisher."                        \
    }

#define SINCE_KEY                                                                                  \
    {                                                                                              \
        "since", SHAPE_TEXT,                                                                       \
            .about = "Looks only at what has come since the step with this label began."           \
    }

#define READER_KEY                                                                                 \
    {                                                                                              \
        "reader", SHAPE_TEXT, .about = "The slot whose reader is meant. By default, the newest."   \
    }

/* The reader that `reader:` names, or else the newest. */
struct reader *step_reader(const struct stage *stage, const struct step *step, GError **error);

#define USER_KEY                                                                                   \
    {                                                                                              \
        "user", SHAPE_TEXT, .about = "A role without a password to connect as."                    \
    }

/* How to connect as the role that `user:` names, or else as the superuser. */
bool step_login(const struct step *step, struct server *server, struct login *login,
                GError **error);

/* Returns the command that streams `slot` with the step's `options:`. */
struct command *step_start_command(const struct step *step, const char *slot, bool is_pgoutput);

/* For messages: "10s". */
#define WITHIN(step) duration_text((step)->within_us).text

/* Fails with the two lines "expected:" and "got:". */
bool mismatch(GError **error, const char *expected, const char *got);
