/* words.h: cuts a rule or an expectation into words, and points at the one that is wrong.
 *
 * A word is KEY or KEY=VALUE. A value, or the part of a key after a dot, may stand in single or
 * double quotes, with the quote doubled inside it. A backslash is an ordinary character, so regular
 * expressions need no second layer of escapes. A word that starts with # begins a comment. */
#pragma once

#include "base/status.h"

struct word {
    char *key;
    char *value; /* NULL if there was no "=" */
    bool quoted; /* the value stood in quotes */
    size_t start;
    size_t end;
};

struct words {
    char *line; /* without its comment and outer space */
    GArray *list;
    guint next;
};

struct words *words_split(const char *line, GError **error);
void words_free(struct words *words);

typedef struct words Words;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Words, words_free)

/* Each returns NULL after the last word. */
const struct word *words_peek(const struct words *words);
const struct word *words_take(struct words *words);

/* Whether `word` is this keyword, in any letter case and without a value. */
bool word_is(const struct word *word, const char *keyword);

/* Sets `error` to the message, then the line with `word` marked; NULL marks its end. */
void words_set_error(const struct words *words, const struct word *word, GError **error,
                     const char *format, ...) G_GNUC_PRINTF(4, 5);
void words_set_unknown(const struct words *words, const struct word *word, GError **error,
                       const char *kind, const GPtrArray *valid);

/* Each sets `error` and is false. */
#define words_reject(...) (words_set_error(__VA_ARGS__), false)
#define words_reject_unknown(...) (words_set_unknown(__VA_ARGS__), false)
#define words_reject_value(words, word, error, expected)                                           \
    words_reject(words, word, error, "\"%s\" is no value for %s; expected %s", (word)->value,      \
                 (word)->key, expected)
#define words_reject_bare(words, word, error)                                                      \
    words_reject(words, word, error,                                                               \
                 "%s needs a value: %s=VALUE, with no space round the =", (word)->key,             \
                 (word)->key)
