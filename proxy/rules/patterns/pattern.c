#include "proxy/rules/patterns/pattern.h"

#include "proxy/rules/patterns/filter.h"

static const struct pattern groups[] = {
    { .target = "row", .types = EVENTS_ROW },
    { "txn", EVENTS_TXN_START | EVENTS_TXN_BODY | EVENTS_TXN_END, .is_txn = true },
    { .target = "data", .types = EVENTS_DATA },
    { .target = "any", .types = EVENTS_ALL },
};

enum { TARGET_COUNT = EVENT_OTHER + G_N_ELEMENTS(groups) };

/* The targets are the event types but the last, and then the groups. */
static struct pattern target_at(size_t index)
{
    if (index >= EVENT_OTHER)
        return groups[index - EVENT_OTHER];
    return (struct pattern){ .target = event_type_name(index), .types = EVENT_BIT(index) };
}

GPtrArray *pattern_target_names(void)
{
    GPtrArray *names = g_ptr_array_new();
    for (size_t i = 0; i < TARGET_COUNT; i++)
        g_ptr_array_add(names, (char *)target_at(i).target);
    return names;
}

/* What people call a target, where its spelling gives no hint of the right word. */
static const char *const synonyms[][2] = {
    { "transaction", "txn" }, { "feedback", "ack" },        { "status", "ack" },
    { "change", "row" },      { "heartbeat", "keepalive" }, { "all", "any" },
};

static bool reject_target(const struct words *words, const struct word *word, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(synonyms); i++) {
        if (word_is(word, synonyms[i][0]))
            return words_reject(words, word, error, "unknown target \"%s\"; did you mean \"%s\"?",
                                word->key, synonyms[i][1]);
    }
    g_autoptr(GPtrArray) names = pattern_target_names();
    return words_reject_unknown(words, word, error, "target", names);
}

bool pattern_parse_target(struct pattern *pattern, struct words *words, GError **error)
{
    const struct word *word = words_take(words);
    if (!word || word->value)
        return words_reject(words, word, error,
                            "a target is missing, such as insert, commit, txn, ack or any");
    for (size_t i = 0; i < TARGET_COUNT; i++) {
        if (word_is(word, target_at(i).target)) {
            *pattern = target_at(i);
            pattern->filters = g_array_new(false, false, sizeof(struct filter));
            g_array_set_clear_func(pattern->filters, filter_clear);
            return true;
        }
    }
    return reject_target(words, word, error);
}

bool pattern_parse_filter(struct pattern *pattern, const struct words *words,
                          const struct word *word, const GPtrArray *other_keys, GError **error)
{
    struct filter filter;
    bool parsed = filter_parse(&filter, pattern, words, word, other_keys, error);
    g_array_append_val(pattern->filters, filter);
    return parsed;
}

void pattern_clear(struct pattern *pattern)
{
    g_clear_pointer(&pattern->filters, g_array_unref);
}

/* Tries the filters that can be judged with `known`. */
static enum prospect judge(const struct pattern *pattern, const struct origin *origin,
                           const struct wal_event *event, enum filter_scope known)
{
    if (!types_include(pattern->types, event->type))
        return CANNOT_MATCH;
    enum prospect prospect = MATCHES;
    for (guint i = 0; i < pattern->filters->len; i++) {
        const struct filter *filter = &g_array_index(pattern->filters, struct filter, i);
        if (filter->scope > known)
            prospect = DEPENDS_ON_REST;
        else if (!filter->holds(filter, origin, event))
            return CANNOT_MATCH;
    }
    return prospect;
}

bool pattern_matches(const struct pattern *pattern, const struct origin *origin,
                     const struct wal_event *event)
{
    return judge(pattern, origin, event, SCOPE_WHOLE) == MATCHES;
}

enum prospect pattern_judge_head(const struct pattern *pattern, const struct origin *origin,
                                 const struct wal_event *head)
{
    return judge(pattern, origin, head, SCOPE_HEAD);
}

enum prospect pattern_judge_begin(const struct pattern *pattern, const struct origin *origin,
                                  const struct wal_event *begin)
{
    if (pattern_matches(pattern, origin, begin))
        return MATCHES;
    return judge(pattern, origin, begin, SCOPE_TRANSACTION);
}

bool pattern_may_match_table(const struct pattern *pattern, const struct origin *origin,
                             const struct relation *relation)
{
    for (guint i = 0; i < pattern->filters->len; i++) {
        if (filter_excludes_table(&g_array_index(pattern->filters, struct filter, i), origin,
                                  relation))
            return false;
    }
    return true;
}

bool pattern_tests_binary_value(const struct pattern *pattern, const struct wal_event *event)
{
    for (guint i = 0; i < pattern->filters->len; i++) {
        const struct term *term = &g_array_index(pattern->filters, struct filter, i).term;
        const struct value *value = term->column && term->text ? term_value(term, event) : NULL;
        if (value && value->kind == VALUE_BINARY)
            return true;
    }
    return false;
}
