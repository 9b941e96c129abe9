#include "proxy/rules/rule.h"

#include "proxy/rules/action.h"

#include <inttypes.h>

void rule_free(struct rule *rule)
{
    if (!rule)
        return;
    g_free(rule->text);
    pattern_clear(&rule->pattern);
    g_array_unref(rule->assignments);
    g_free(rule->code);
    g_free(rule->message);
    g_free(rule->obstacle);
    g_clear_pointer(&rule->random, g_rand_free);
    g_free(rule);
}

bool rule_is_spent(const struct rule *rule)
{
    bool past_nth = rule->nth && rule->matched >= rule->skip + rule->nth;
    return past_nth || (rule->times && rule->chosen >= rule->times);
}

GRand *rule_random(const struct rule *rule)
{
    static GRand *common;
    if (!rule->random && !common)
        common = g_rand_new_with_seed(0);
    return rule->random ? rule->random : common;
}

bool rule_count_match(struct rule *rule)
{
    bool spent = rule_is_spent(rule);
    rule->matched++;
    if (spent || rule->matched <= rule->skip)
        return false;
    uint64_t ordinal = rule->matched - rule->skip;
    if ((rule->nth && ordinal != rule->nth) || (rule->every && ordinal % rule->every != 0))
        return false;
    if (rule->chance < 1 && g_rand_double(rule_random(rule)) >= rule->chance)
        return false;
    rule->chosen++;
    return true;
}

bool rule_uses_chance(const struct rule *rule)
{
    return rule->chance < 1 || rule->jitter_us > 0 || action_of(rule)->uses_chance;
}

void rule_append_counts(GString *out, const struct rule *rule)
{
    g_string_append_printf(out, "rule %u \"%s\": matched %" PRIu64 ", fired %" PRIu64, rule->id,
                           rule->text, rule->matched, rule->fired);
}
