/* history.h: looks back at the events that `expect` has passed, for `ack` and ${event.field}.
 *
 * Readers keep their messages, so a look-up decodes them again: a row is always read with the
 * description that its table had at the time. One that is made again goes on from where it stopped.
 */
#pragma once

#include "harness/clients/reader.h"
#include "proxy/rules/patterns/pattern.h"

/* Parse TARGET, and TARGET [FILTER]..., for events that a reader can receive. Clear the pattern
 * afterwards. */
bool parse_received_target(struct pattern *pattern, struct words *words, GError **error);
bool parse_expectation(struct pattern *pattern, const char *text, GError **error);

bool reader_matches(const struct reader *reader, const struct pattern *pattern,
                    const struct wal_event *event);

/* Finds the position of the last passed event that matches, among the readers of one slot. */
bool history_find_lsn(const GPtrArray *readers, const char *slot, const char *text, uint64_t *lsn,
                      GError **error);

/* Appends the last events that `expect` has looked at, under a title, unless there are none. In a
 * long stream they lie far before the end of the proxy's log. */
void history_append_recent(const struct reader *reader, GString *out);

/* For a name such as "commit.end_lsn" or "insert.new.id". */
bool history_check_reference(const char *name, GError **error);
bool history_append_field(const GPtrArray *readers, const char *name, GString *out, GError **error);
