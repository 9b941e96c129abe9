/* commits.h: the proxy in front of a postgres sink. It finds the consumer's commits, and springs
 * the sink's snare just before or just after one.
 *
 * Statements are told apart by their words alone. A wrong guess only moves a fault: the verdict
 * comes from the tables. */
#pragma once

#include "harness/verify/sinks/sink.h"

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
    bool has_news; /* a transaction has ended since this was cleared */
};

/* Returns NULL, or listens on `*port`. */
struct commits *commits_new(struct sink *sink, uint16_t *port, GError **error);
void commits_free(struct commits *commits);

void commits_release(struct commits *commits, bool finishes);
