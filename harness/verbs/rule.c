/* rule and clear: add rules to the proxy, and remove them. */
#include "base/suggest.h"
#include "harness/verbs/verb.h"

static bool check_rule(const char *text, GError **error)
{
    g_autoptr(Rule) rule = rule_parse(text, error);
    return rule != NULL;
}

static const struct key rule_keys[] = {
    { "rule", SHAPE_TEXTS, check_rule, .about = "Adds rules to the proxy. Each has to fire." },
    { 0 },
};

static bool run_rule(struct stage *stage, const struct step *step, GError **error)
{
    for (guint i = 0; i < node_count(step->value); i++) {
        if (!rule_set_add(stage->rules, node_item(step->value, i)->text, error))
            return false;
        g_ptr_array_add(stage->rule_steps, (void *)step->written);
    }
    return true;
}

const struct verb verb_rule = { rule_keys, .run = run_rule };

static bool means_all(const char *text)
{
    bool flag = false;
    return g_ascii_strcasecmp(text, "all") == 0 || g_ascii_strcasecmp(text, "rules") == 0 ||
           (parse_boolean(text, &flag) && flag);
}

static bool check_cleared(const char *text, GError **error)
{
    if (means_all(text) || check_rule(text, error))
        return true;
    g_prefix_error(error, "clear takes \"all\", or a rule as it was added: ");
    return false;
}

static const struct key clear_keys[] = {
    { "clear", SHAPE_TEXTS, check_cleared, KEY_MAY_BE_EMPTY,
      .about = "Removes all rules, or those given as they were added." },
    { 0 },
};

static bool remove_rules(struct rule_set *rules, const char *text, GError **error)
{
    g_autoptr(Rule) wanted = means_all(text) ? NULL : rule_parse(text, NULL);
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    bool found = !wanted;
    for (guint i = 0; i < rules->all->len; i++) {
        struct rule *rule = rules->all->pdata[i];
        if (rule->removed)
            continue;
        if (wanted && strcmp(rule->text, wanted->text) != 0) {
            g_ptr_array_add(others, rule->text);
            continue;
        }
        rule_set_remove(rules, rule);
        found = true;
    }
    if (found)
        return true;
    g_autofree char *message = unknown_word_message("rule", text, others);
    return bad_input(error, "%s", message);
}

static bool run_clear(struct stage *stage, const struct step *step, GError **error)
{
    bool removed = node_count(step->value) || remove_rules(stage->rules, "all", error);
    for (guint i = 0; removed && i < node_count(step->value); i++)
        removed = remove_rules(stage->rules, node_item(step->value, i)->text, error);
    for (guint i = 0; i < stage->entrances->len; i++)
        proxy_resume(((struct entrance *)stage->entrances->pdata[i])->proxy);
    return removed;
}

const struct verb verb_clear = { clear_keys, .run = run_clear };
