/* options.h: the KEY=VALUE words of a rule that are not filters: counters, and the settings of its
 * action. */
#pragma once

#include "proxy/rules/rule.h"

struct rule_option;

/* Finds an option of any action, in any letter case. Returns NULL if there is none. */
const struct rule_option *rule_option_find(const char *name);

/* Returns the names of the options that `action` takes. The strings are static. */
GPtrArray *rule_option_names(enum action action);

bool rule_option_suits(const struct rule_option *option, enum action action);

bool rule_option_parse(const struct rule_option *option, struct rule *rule,
                       const struct words *words, const struct word *word, GError **error);

void rule_options_set_defaults(struct rule *rule);
