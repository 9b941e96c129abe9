/* witness.h: captures and audits a proxy's connections. It changes nothing that passes.
 *
 * - The capture is the client's view: what it sent, and what it was sent after every rule.
 * - The audit sees what is delivered to each side, so a rule's fault is judged like a real one. */
#pragma once

#include "proxy/audit/audit.h"
#include "proxy/diagnosis/diagnosis.h"
#include "proxy/journal.h"
#include "proxy/witness/recording.h"

#include <event2/event.h>
#include <sys/uio.h>

struct witness_setup {
    struct recording *recording; /* borrowed, and may be shared; NULL for no capture */
    bool audits;
    int64_t sender_timeout_us; /* or SENDER_TIMEOUT_UNKNOWN */
    bool diagnoses;
};

/* Returns NULL if the setup asks for nothing. Findings go to `journal`. */
struct witness *witness_new(struct event_base *base, struct journal *journal,
                            const struct witness_setup *setup);

/* Free its testimonies first. It notes how many findings there were. */
void witness_free(struct witness *witness);

/* Returns a new array of struct diagnosis: one for each slot that has been in trouble so far. It is
 * empty if `witness` is NULL or does not diagnose. A proxy's witness is in its proxy_pool. */
GPtrArray *witness_diagnoses(struct witness *witness);

/* What is seen of one connection. `server` names the upstream. */
struct testimony *testimony_new(struct witness *witness, unsigned connection, int client_fd,
                                const char *server);

/* NULL unless the connection is audited. */
struct watch *testimony_watch(const struct testimony *testimony);

void testimony_client_sent(struct testimony *testimony, struct span bytes);

/* The first `size` bytes of `pieces` have been written to a side. */
void testimony_delivered(struct testimony *testimony, enum side to, const struct iovec *pieces,
                         int count, size_t size);

/* These three take NULL, and the first two may be repeated. */
void testimony_peer_closed(struct testimony *testimony, enum side side, bool is_reset);
void testimony_proxy_closes(struct testimony *testimony, enum side side, bool is_reset);
void testimony_free(struct testimony *testimony);
