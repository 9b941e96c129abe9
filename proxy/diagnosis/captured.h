/* captured.h: diagnoses the connections of a packet capture. Its calls fit a capture's sink. */
#pragma once

#include "decoder/capture/conversation.h"
#include "proxy/diagnosis/diagnoser.h"

struct capture_diagnosis {
    struct diagnoser *diagnoser; /* borrowed */
    GHashTable *observers;       /* by conversation */
    /* Sentences about connections that are stuck or retry, but that nothing shows to be
     * replication. */
    GPtrArray *notes;
    uint16_t server_port; /* of the last connection that was observed, or the usual one */
    /* Encrypted connections in a row that got an error and no stream, and what each client sent. */
    unsigned like_attempts;
    uint64_t attempt_size;
};

void capture_diagnosis_init(struct capture_diagnosis *diagnosis, struct diagnoser *diagnoser);
void capture_diagnosis_clear(struct capture_diagnosis *diagnosis);

void capture_diagnosis_packet(struct capture_diagnosis *diagnosis,
                              const struct conversation *conversation);
void capture_diagnosis_event(struct capture_diagnosis *diagnosis,
                             const struct conversation *conversation, const struct frame *frame,
                             const struct wal_event *event);
void capture_diagnosis_record(struct capture_diagnosis *diagnosis,
                              const struct conversation *conversation, enum side from,
                              enum record_kind kind);
void capture_diagnosis_close(struct capture_diagnosis *diagnosis,
                             const struct conversation *conversation);
