/* source_tap.h: what the files of the source's proxy share. All of it runs inside the relay. */
#pragma once

#include "harness/verify/system/source/source_state.h"

struct tap source_tap(struct source_proxy *source);
void source_tap_end_stream(struct source_proxy *source);

/* For a WAL message at `lsn`, or 0 if it has no position. Returns how much of it may pass. */
size_t source_tap_admit_wal(struct source_proxy *source, uint64_t lsn, enum event_type type,
                            size_t size);
void source_tap_note_wal(struct source_proxy *source, struct span message,
                         const struct wal_event *event);
void source_tap_note_ack_at_breakpoint(struct source_proxy *source);

/* Returns the part's entry in `messages`. */
unsigned *source_tap_counts(const struct source_proxy *source, const struct part_range *part);

/* In source_polls.c. The three that note are given every frame outside a stream, or every end. */
bool polls_admit_request(struct source_proxy *source, const struct relay *relay,
                         const struct frame *frame);
bool polls_is_result(const struct source_proxy *source, const struct relay *relay);
size_t polls_admit_result(struct source_proxy *source, const struct flow *flow,
                          const struct frame *frame);
void polls_note_request(struct source_proxy *source, const struct relay *relay,
                        const struct frame *frame);
void polls_note_reply(struct source_proxy *source, const struct relay *relay,
                      const struct frame *frame);
void polls_note_close(struct source_proxy *source, const struct relay *relay);
