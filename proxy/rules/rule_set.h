/* rule_set.h: the rules of a proxy, in the order in which they apply.
 *
 * - The set owns its rules, and keeps those that were removed: queued data may still refer to them,
 *   and their counts are still wanted.
 * - Each rule draws from its own random sequence, so under one seed its choices depend on nothing
 *   but its place in the set and how often it has matched. */
#pragma once

#include "proxy/rules/rule.h"

enum { RULES_MAX = 10000 };

struct rule_set {
    GPtrArray *all;
    GPtrArray *for_messages;   /* those in force that target single messages */
    GPtrArray *for_txns;       /* those in force that target txn */
    event_types message_types; /* that a rule in `for_messages` targets */
    uint64_t seed;
    const struct tap *tap; /* borrowed; may be NULL */
};

struct rule_set *rule_set_new(uint64_t seed);
void rule_set_free(struct rule_set *rules);

typedef struct rule_set RuleSet;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RuleSet, rule_set_free)

/* Parses a rule and puts it last. Returns it, or NULL. */
struct rule *rule_set_add(struct rule_set *rules, const char *line, GError **error);

/* Adds a file's rules, one a line. Errors name the file and the line. */
bool rule_set_add_file(struct rule_set *rules, const char *path, GError **error);

/* Takes a rule out of force. Call proxy_resume afterwards, to release what it held. */
void rule_set_remove(struct rule_set *rules, struct rule *rule);
