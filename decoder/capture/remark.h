/* remark.h: what there is to say about a connection in a capture, besides its events. */
#pragma once

#include "decoder/capture/conversation.h"

#define ENCRYPTION_ADVICE                                                                          \
    "connect with sslmode=disable gssencmode=disable, or record with walfault proxy --capture"
#define SNAPSHOT_ADVICE "capture whole packets, with tcpdump -s 0"

void remark_encrypted(struct conversation *conversation, const char *how);
void remark_joined(struct conversation *conversation);
void remark_missed(struct conversation *conversation, enum side from, uint64_t size);
void remark_cut_off(struct conversation *conversation, enum side from, size_t size);
void remark_bad_frame(struct conversation *conversation, enum side from, struct span header);
void remark_unfinished(struct conversation *conversation, enum side from, struct span part);

/* Remarks on a server's error, a message that cannot be parsed, or a row of an unknown table. */
void remark_on_event(struct conversation *conversation, const struct frame *frame,
                     const struct wal_event *event);
