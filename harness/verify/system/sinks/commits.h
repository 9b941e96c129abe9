/* commits.h: the proxy in front of a postgres sink. It finds the consumer's commits, and hits
 * the sink's breakpoint just before or just after one.
 *
 * Statements are told apart by their words alone. A wrong guess only moves a fault: the verdict
 * comes from the tables. */
#pragma once

#include "harness/verify/system/sinks/sink.h"

struct commits {
    struct sink *sink;
    struct tap tap;
    struct rule_set *rules;
    struct proxy *proxy;
    GHashTable *clients; /* struct client, by the connection's id */
    GRegex *words;
    struct event *timer;
    unsigned held_id;
    unsigned busy; /* connections that wait for an answer */
    bool has_seen_one;
    bool has_triggers; /* set by the sink, until the consumer is seen to turn them off */
    unsigned endings;  /* of transactions and connections */
};

/* Returns NULL, or listens on `*port`. */
struct commits *commits_new(struct sink *sink, uint16_t *port, GError **error);
void commits_free(struct commits *commits);

void commits_release(struct commits *commits, bool finishes);
