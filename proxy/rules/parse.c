#include "proxy/rules/action.h"
#include "proxy/rules/options.h"

static const char *const positions[] = {
    [POSITION_BEFORE] = "before", [POSITION_INSIDE] = "inside", [POSITION_AFTER] = "after"
};

struct parser {
    struct rule *rule;
    struct words *words;
    const struct action_spec *spec;
    const struct word *position; /* NULL if none was given */
    GHashTable *option_words;    /* the word that gave each option */
    GHashTable *filter_keys;
};

static bool parse_action(struct parser *parser, GError **error)
{
    const struct word *word = words_take(parser->words);
    if (!word)
        return bad_input(error, "the rule is empty; write one such as \"drop ack\"");
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (enum action action = 0; action < ACTION_COUNT; action++) {
        if (word_is(word, actions[action]->name)) {
            parser->spec = actions[action];
            parser->rule->action = action;
            parser->rule->position = actions[action]->default_position;
            return true;
        }
        g_ptr_array_add(names, (char *)actions[action]->name);
    }
    return words_reject_unknown(parser->words, word, error, "action", names);
}

/* A word that is no target, and is followed by one, was meant as a position. */
static bool looks_like_position(const struct words *words)
{
    struct words ahead = *words;
    const struct word *first = words_take(&ahead);
    const struct word *second = words_take(&ahead);
    g_autoptr(GPtrArray) targets = pattern_target_names();
    bool target_follows = false;
    for (guint i = 0; i < targets->len; i++) {
        if (word_is(first, targets->pdata[i]))
            return false;
        target_follows |= word_is(second, targets->pdata[i]);
    }
    return target_follows && !first->value;
}

static bool parse_position_word(struct parser *parser, GError **error)
{
    const struct word *word = words_peek(parser->words);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (enum position position = 0; position < G_N_ELEMENTS(positions); position++) {
        if (word_is(word, positions[position])) {
            parser->position = words_take(parser->words);
            parser->rule->position = position;
            return parser->spec->takes_position ||
                   words_reject(parser->words, word, error,
                                "%s acts on the whole of its target, so leave out \"%s\"",
                                parser->spec->name, word->key);
        }
        g_ptr_array_add(names, (char *)positions[position]);
    }
    if (parser->spec->takes_position && looks_like_position(parser->words))
        return words_reject_unknown(parser->words, word, error, "position", names);
    return true;
}

static bool parse_target(struct parser *parser, GError **error)
{
    const struct action_spec *spec = parser->spec;
    struct rule *rule = parser->rule;
    const struct word *word = words_peek(parser->words);
    if (!pattern_parse_target(&rule->pattern, parser->words, error))
        return false;
    if (rule->pattern.is_txn && spec->refuses_txn)
        return words_reject(parser->words, word, error,
                            "%s changes single messages; use row, begin, commit or data",
                            spec->name);
    if (spec->types && !(rule->pattern.types &= spec->types))
        return words_reject(parser->words, word, error, "%s needs %s, so it cannot act on %s",
                            spec->name, spec->types_reason, rule->pattern.target);
    if (spec->speak && rule->position == POSITION_INSIDE && !rule->pattern.is_txn)
        return words_reject(parser->words, parser->position, error,
                            "%s sends a message, which cannot stand inside another; use before or "
                            "after",
                            spec->name);
    return true;
}

/* Only a regular expression, or a field that is a list, can be satisfied in two ways at once. */
static bool may_repeat(const struct word *word)
{
    const struct field *field = term_find_field(word, EVENTS_ALL);
    return field ? !field_is_scalar(field) && field->kind != FIELD_ROW
                 : g_ascii_strcasecmp(word->key, "match") == 0;
}

static bool parse_filter(struct parser *parser, const struct word *word, GError **error)
{
    struct rule *rule = parser->rule;
    g_autoptr(GPtrArray) others = rule_option_names(rule->action);
    if (parser->spec->takes_assignments)
        g_ptr_array_add(others, "to");
    if (!pattern_parse_filter(&rule->pattern, parser->words, word, others, error))
        return false;
    return g_hash_table_add(parser->filter_keys, word->key) || may_repeat(word) ||
           words_reject(parser->words, word, error,
                        "%s is given twice, and both must hold, so this would never match; write "
                        "a rule for each",
                        word->key);
}

static bool parse_key(struct parser *parser, const struct word *word, GError **error)
{
    struct rule *rule = parser->rule;
    const struct rule_option *option = rule_option_find(word->key);
    if (!option)
        return parse_filter(parser, word, error);
    if (!rule_option_suits(option, rule->action))
        return words_reject(parser->words, word, error, "%s takes no %s=", parser->spec->name,
                            word->key);
    if (!g_hash_table_insert(parser->option_words, (void *)option, (void *)word))
        return words_reject(parser->words, word, error, "%s is given twice", word->key);
    return rule_option_parse(option, rule, parser->words, word, error);
}

static bool reject_unsettable(struct parser *parser, const struct word *word, GError **error)
{
    const struct pattern *pattern = &parser->rule->pattern;
    if (term_find_field(word, EVENTS_ALL))
        return words_reject(parser->words, word, error, "%s has no %s that can be set",
                            pattern->target, word->key);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const struct field *field = event_fields; field->name; field++) {
        if (field->encoded_in & pattern->types)
            g_ptr_array_add(names, term_key_like(field, word));
    }
    return words_reject_unknown(parser->words, word, error, "field", names);
}

static bool parse_assignment(struct parser *parser, const struct word *word, GError **error)
{
    const struct field *field = term_find_field(word, EVENTS_ALL);
    if (!field && rule_option_find(word->key))
        return parse_key(parser, word, error);
    if (!field || !(field->encoded_in & parser->rule->pattern.types))
        return reject_unsettable(parser, word, error);
    if (!word->value)
        return words_reject_bare(parser->words, word, error);
    struct term term;
    if (!term_parse(&term, field, parser->words, word, error))
        return false;
    g_array_append_val(parser->rule->assignments, term);
    return true;
}

/* Without a "to", the last word was probably meant as the change and not as a filter. */
static bool check_for_to(const struct parser *parser, GError **error)
{
    struct words ahead = *parser->words;
    const struct word *last = NULL;
    for (const struct word *word; (word = words_take(&ahead)); last = word) {
        if (word_is(word, "to"))
            return true;
    }
    const struct field *field = last ? term_find_field(last, EVENTS_ALL) : NULL;
    return !field || !(field->encoded_in & parser->rule->pattern.types) ||
           words_reject(parser->words, last, error, "what set changes stands after \"to\"");
}

static bool parse_keys(struct parser *parser, GError **error)
{
    if (parser->spec->takes_assignments && !check_for_to(parser, error))
        return false;
    bool assigning = false;
    for (const struct word *word; (word = words_take(parser->words));) {
        if (word->value && !*word->value && !word->quoted)
            return words_reject(parser->words, word, error,
                                "%s needs a value straight after the =; empty text is ''",
                                word->key);
        if (!word_is(word, "to") || assigning) {
            if (!(assigning ? parse_assignment : parse_key)(parser, word, error))
                return false;
        } else if (parser->spec->takes_assignments) {
            assigning = true;
        } else {
            return words_reject(parser->words, word, error, "only set takes \"to\"");
        }
    }
    return true;
}

static const struct word *given(const struct parser *parser, const char *option)
{
    return g_hash_table_lookup(parser->option_words, rule_option_find(option));
}

static bool check_combination(const struct parser *parser, GError **error)
{
    const struct rule *rule = parser->rule;
    const struct words *words = parser->words;
    struct objection objection = { 0 };
    if (parser->spec->object)
        objection = parser->spec->object(rule);
    if (objection.reason)
        return words_reject(words, objection.setting ? given(parser, objection.setting) : NULL,
                            error, "%s", objection.reason);
    if (rule->nth && rule->every)
        return words_reject(words, given(parser, "every"), error,
                            "nth picks one match, so every has no meaning; use skip= with every=");
    if (rule->nth && rule->times > 1)
        return words_reject(words, given(parser, "times"), error,
                            "nth picks one match, so times has no meaning; use skip= with times=");
    return true;
}

static struct rule *rule_new(const char *text)
{
    struct rule *rule = g_new0(struct rule, 1);
    rule->text = g_strdup(text);
    rule->assignments = g_array_new(false, false, sizeof(struct term));
    g_array_set_clear_func(rule->assignments, term_clear);
    rule->random = g_rand_new_with_seed(0);
    rule_options_set_defaults(rule);
    return rule;
}

struct rule *rule_parse(const char *line, GError **error)
{
    if (!g_utf8_validate(line, -1, NULL)) {
        set_error(error, STATUS_BAD_INPUT, "the rule is not UTF-8 text");
        return NULL;
    }
    g_autoptr(Words) words = words_split(line, error);
    if (!words)
        return NULL;
    g_autoptr(Rule) rule = rule_new(words->line);
    g_autoptr(GHashTable) option_words = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) filter_keys = g_hash_table_new(g_str_hash, g_str_equal);
    struct parser parser = {
        .rule = rule, .words = words, .option_words = option_words, .filter_keys = filter_keys
    };
    bool parsed = parse_action(&parser, error) && parse_position_word(&parser, error) &&
                  parse_target(&parser, error) && parse_keys(&parser, error) &&
                  check_combination(&parser, error);
    return parsed ? g_steal_pointer(&rule) : NULL;
}
