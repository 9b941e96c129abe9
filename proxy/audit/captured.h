/* captured.h: audits the connections of a packet capture. Its calls fit a capture's sink. */
#pragma once

#include "decoder/capture/conversation.h"
#include "proxy/audit/audit.h"

struct capture_audit {
    struct audit *audit; /* borrowed */
    GHashTable *watches; /* by conversation; NULL while there are none */
};

void capture_audit_packet(struct capture_audit *audit, const struct conversation *conversation);
void capture_audit_event(struct capture_audit *audit, const struct conversation *conversation,
                         const struct frame *frame, const struct wal_event *event);
void capture_audit_close(struct capture_audit *audit, const struct conversation *conversation);
