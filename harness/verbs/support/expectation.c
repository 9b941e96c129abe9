#include "harness/verbs/support/expectation.h"

#include "base/units.h"
#include "harness/scenario/stage/history.h"

void expectation_clear(struct expectation *expectation)
{
    pattern_clear(&expectation->pattern);
    g_clear_pointer(&expectation->filter_texts, g_ptr_array_unref);
    g_free(expectation->code);
    g_free(expectation->tag);
}

static bool has_key(const struct word *word, const char *key)
{
    return word->value && g_ascii_strcasecmp(word->key, key) == 0;
}

static bool parse_close(struct expectation *expectation, struct words *words, GError **error)
{
    for (const struct word *word; (word = words_take(words));) {
        if (has_key(word, "tag") && !expectation->tag) {
            expectation->tag = g_strdup(word->value);
        } else if (!has_key(word, "code") || expectation->code) {
            return words_reject(words, word, error, "\"closed\" takes only code= and tag=");
        } else if (is_sqlstate(word->value) || g_ascii_strcasecmp(word->value, "none") == 0) {
            expectation->code = g_strdup(word->value);
        } else {
            return words_reject_value(words, word, error, SQLSTATE_EXPECTED ", or none");
        }
    }
    return true;
}

static bool parse_event(struct expectation *expectation, struct words *words, GError **error)
{
    if (!parse_received_target(&expectation->pattern, words, error))
        return false;
    g_autoptr(GPtrArray) own_keys = g_ptr_array_new();
    g_ptr_array_add(own_keys, "count");
    expectation->count = 1;
    expectation->filter_texts = g_ptr_array_new_with_free_func(g_free);
    for (const struct word *word; (word = words_take(words));) {
        if (!has_key(word, "count")) {
            if (!pattern_parse_filter(&expectation->pattern, words, word, own_keys, error))
                return false;
            g_ptr_array_add(expectation->filter_texts,
                            g_strndup(words->line + word->start, word->end - word->start));
        } else if (!parse_count(word->value, &expectation->count) || expectation->count == 0) {
            return words_reject_value(words, word, error, "a whole number from 1");
        }
    }
    return true;
}

bool expectation_parse(struct expectation *expectation, const char *text, GError **error)
{
    static const char *const keywords[] = {
        [EXPECT_NOTHING] = "nothing", [EXPECT_CLOSED] = "closed", [EXPECT_SKIP] = "..."
    };
    g_autoptr(Words) words = words_split(text, error);
    if (!words)
        return false;
    const struct word *first = words_peek(words);
    g_autoptr(GPtrArray) names = pattern_target_names();
    bool is_event = !first || first->value;
    for (guint i = 0; i < names->len; i++)
        is_event |= word_is(first, names->pdata[i]);
    if (is_event)
        return parse_event(expectation, words, error);

    words_take(words);
    for (enum expectation_kind kind = EXPECT_NOTHING; kind <= EXPECT_SKIP; kind++) {
        g_ptr_array_add(names, (char *)keywords[kind]);
        if (!word_is(first, keywords[kind]))
            continue;
        expectation->kind = kind;
        if (kind == EXPECT_CLOSED)
            return parse_close(expectation, words, error);
        return !words_peek(words) ||
               words_reject(words, words_peek(words), error, "\"%s\" stands alone", keywords[kind]);
    }
    return words_reject_unknown(words, first, error, "event", names);
}
