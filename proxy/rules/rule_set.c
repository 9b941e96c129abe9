#include "proxy/rules/rule_set.h"

#include "base/text.h"

struct rule_set *rule_set_new(uint64_t seed)
{
    struct rule_set *rules = g_new0(struct rule_set, 1);
    rules->all = g_ptr_array_new_with_free_func((GDestroyNotify)rule_free);
    rules->for_messages = g_ptr_array_new();
    rules->for_txns = g_ptr_array_new();
    rules->seed = seed;
    return rules;
}

void rule_set_free(struct rule_set *rules)
{
    if (!rules)
        return;
    g_ptr_array_unref(rules->for_messages);
    g_ptr_array_unref(rules->for_txns);
    g_ptr_array_unref(rules->all);
    g_free(rules);
}

static GPtrArray *list_for(const struct rule_set *rules, const struct rule *rule)
{
    return rule->pattern.is_txn ? rules->for_txns : rules->for_messages;
}

struct rule *rule_set_add(struct rule_set *rules, const char *line, GError **error)
{
    if (rules->for_messages->len + rules->for_txns->len >= RULES_MAX) {
        set_error(error, STATUS_BAD_INPUT, "there are more rules than the limit of %d", RULES_MAX);
        return NULL;
    }
    struct rule *rule = rule_parse(line, error);
    if (!rule)
        return NULL;
    g_ptr_array_add(rules->all, rule);
    rule->id = rules->all->len;
    const guint32 seed[] = { (guint32)rules->seed, (guint32)(rules->seed >> 32), rule->id };
    g_rand_set_seed_array(rule->random, seed, G_N_ELEMENTS(seed));

    g_ptr_array_add(list_for(rules, rule), rule);
    if (!rule->pattern.is_txn)
        rules->message_types |= rule->pattern.types;
    return rule;
}

static bool has_no_words(const char *line)
{
    g_autoptr(Words) words = words_split(line, NULL);
    return words && !words_peek(words);
}

bool rule_set_add_file(struct rule_set *rules, const char *path, GError **error)
{
    g_autofree char *text = text_file_read(path, error);
    if (!text)
        return false;
    char *rest = text;
    for (unsigned number = 1; rest; number++) {
        const char *line = strsep(&rest, "\n");
        if (*line && !has_no_words(line) && !rule_set_add(rules, line, error)) {
            g_prefix_error(error, "%s:%u: ", path, number);
            return false;
        }
    }
    return true;
}

void rule_set_remove(struct rule_set *rules, struct rule *rule)
{
    rule->removed = true;
    g_clear_pointer(&rule->random, g_rand_free);
    g_ptr_array_remove(list_for(rules, rule), rule);
    rules->message_types = 0;
    for (guint i = 0; i < rules->for_messages->len; i++)
        rules->message_types |= ((struct rule *)rules->for_messages->pdata[i])->pattern.types;
}
