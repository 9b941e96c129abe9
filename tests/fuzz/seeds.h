/* seeds.h: inputs to start from, taken from the project's captures, scenarios and manual. */
#pragma once

#include "decoder/session.h"
#include "tests/fuzz/target.h"

/* `seeds` takes a copy. */
void add_seed(GPtrArray *seeds, struct span bytes);

/* Each takes the files that match `pattern`, which starts at the top of the project. */
void for_each_file(const char *pattern, void (*add)(GPtrArray *seeds, const char *path),
                   GPtrArray *seeds);
void add_files(GPtrArray *seeds, const char *pattern);

/* Adds a seed for each capture. Its parts are what the client and the server said, in turn. */
void add_conversations(GPtrArray *seeds);

typedef void (*event_visitor)(const struct session *session, const struct frame *frame,
                              const struct wal_event *event, void *context);

/* Shows every message of every capture to `visit`. */
void visit_captured_events(event_visitor visit, void *context);
