/* settings.h: what `verify` was asked to do, from flags, a walfault.yaml or a `trial` step.
 *
 * - One table of options serves all three. Each value remembers where it was given, for messages.
 * - The typed members are set by settings_finish, and borrow from those values. */
#pragma once

#include "base/shard.h"
#include "harness/verify/model/problems.h"
#include "harness/yaml/schema.h"

#include <stdint.h>

enum promise { AT_LEAST_ONCE, EXACTLY_ONCE, AT_MOST_ONCE };

extern const char *const promise_names[];

/* Text that was not given is NULL. Lists end with NULL, and are never NULL themselves. */
struct settings {
    GHashTable *given; /* struct given, by the option's name */

    const char *const *consumer;
    const char *directory; /* where the consumer and the hooks run */
    const char *sink;
    const char *promise_name;
    enum promise promise;
    const char *plugin;
    const char *slot;
    const char *publication;
    bool batch;
    bool own_slot;
    bool no_copy;
    bool copies_rows; /* follows from those two */
    bool require_scram;
    bool require_tls;
    const char *listen;
    const char *advertise;

    const char *template;
    const char *setup;
    const char *teardown;
    const char *kill;

    const char *schema;
    const char *workload;
    const char *const *without;
    uint64_t large_rows;
    const char *const *server_settings; /* NAME=VALUE */

    const char *compare;
    const char *dedupe;
    const char *sink_reply;
    const char *sink_refusal;
    const char *sink_read;
    const char *sink_holds;
    bool holds_rows;                  /* follows from that */
    const char *const *sink_settings; /* NAME=VALUE */
    const char *sink_upstream;
    int64_t sink_delay_us;

    int64_t budget_us;
    int64_t explore_us;
    int64_t patience_us;
    int64_t grace_us; /* 0 leaves it to us */
    uint64_t jobs;    /* 0 leaves it to us */
    uint64_t seed;
    const char *shard_text;
    struct shard shard; /* follows from that */
    const char *const *only;
    bool failover;
    bool fail_fast;
    const char *const *strict; /* "true", "false" or kinds of advice */
    bool verbose;
    const char *out;
    const char *json;
    const char *junit;
    const char *html;

    const char *const *installations;
    const char *const *images;
    const char *publisher;
    const char *subscriber;
};

enum option_type {
    OPTION_FLAG,
    OPTION_TEXT,
    OPTION_PATH,
    OPTION_DURATION,
    OPTION_LIMIT, /* a duration, or "none" for NEVER */
    OPTION_COUNT,
    OPTION_WORDS, /* a list, whose items may also be joined by commas */
    OPTION_TEXTS,
    OPTION_PAIRS,
    OPTION_COMMAND,
};

enum option_trait {
    OPTION_IN_TRIAL = 1 << 0, /* it bears on a single trial, so a replay holds it */
    OPTION_NO_FLAG = 1 << 1,  /* the command line has another way to give it */
};

struct verify_option {
    const char *name;
    enum option_type type;
    unsigned traits;
    size_t offset;
    const char *operand;
    const char *help;
    const char *example; /* as YAML */
    const char *fallback;
    text_check check;
    const char *sink; /* the only one that it suits, or NULL */
};

/* Ends with one that has no name. */
extern const struct verify_option verify_options[];

struct given {
    char **texts;
    char *origin; /* "--sink" or "walfault.yaml:3: sink" */
};

struct settings *settings_new(void);
void settings_free(struct settings *settings);

typedef struct settings Settings;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Settings, settings_free)

const struct verify_option *option_find(const char *name);

/* Replaces the option's value. Copies everything. */
void settings_give(struct settings *settings, const struct verify_option *option,
                   const char *const *texts, const char *origin);

void settings_forget(struct settings *settings, const char *name);

/* Returns NULL if the option was not given. */
const struct given *settings_given(const struct settings *settings, const char *name);

/* Puts where the option was given before the message of an error that is set. Is false. */
bool settings_locate(const struct settings *settings, const char *name, GError **error);

/* Sets an error that is the user's, and names where the option was given. Is false. */
#define settings_reject(...) (settings_set_error(__VA_ARGS__), false)
void settings_set_error(const struct settings *settings, const char *name, GError **error,
                        const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Checks the values, alone and together, and fills in the typed members. */
bool settings_finish(struct settings *settings, GError **error);

/* Whether it fails the run: a finding does, and advice that --strict names. */
bool settings_fail_on(const struct settings *settings, enum problem problem);

/* Whether one of `words` is `name`, or the start of it up to a dash: "sink" names "sink-stall". */
bool words_include(const char *const *words, const char *name);

/* Refuses a word of the option that includes none of `names`. */
bool settings_check_words(const struct settings *settings, const char *option, const char *noun,
                          const GPtrArray *names, GError **error);
