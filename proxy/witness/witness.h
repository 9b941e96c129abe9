/* witness.h: captures, audits and diagnoses a proxy's connections. It changes nothing that passes.
 *
 * - The capture is the client's view: what it sent, and what it was sent after every rule.
 * - The audit and the diagnosis see what is delivered to each side, so a rule's fault is judged
 *   like a real one. A proxy that keeps bytes back is judged as the network. */
#pragma once

#include "proxy/diagnosis/diagnoser.h"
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

/* Returns NULL if the setup asks for nothing. Findings and diagnoses go to `journal`. */
struct witness *witness_new(struct event_base *base, struct journal *journal,
                            const struct witness_setup *setup);

/* Free its testimonies first. It notes how many findings and diagnoses there were. */
void witness_free(struct witness *witness);

/* Returns a new array of struct diagnosis: one for each slot that has been in trouble so far. It is
 * empty if `witness` is NULL or does not diagnose. A proxy's witness is in its proxy_pool. */
GPtrArray *witness_diagnoses(struct witness *witness);

/* What is seen of one connection. `client` names its peer, and `server` the upstream. */
struct testimony *testimony_new(struct witness *witness, unsigned connection, int client_fd,
                                const char *client, const char *server);

/* NULL unless the connection is audited, or diagnosed. */
struct watch *testimony_watch(const struct testimony *testimony);
struct observer *testimony_observer(const struct testimony *testimony);

/* Whether the proxy has bytes from a side that are yet to be passed on. A delivery says no by
 * itself. It takes NULL. */
void testimony_withholds(struct testimony *testimony, enum side from, bool withholds);

void testimony_client_sent(struct testimony *testimony, struct span bytes);

/* The first `size` bytes of `pieces` have been written to a side. */
void testimony_delivered(struct testimony *testimony, enum side to, const struct iovec *pieces,
                         int count, size_t size);

/* These three take NULL, and the first two may be repeated. */
void testimony_peer_closed(struct testimony *testimony, enum side side, bool is_reset);
void testimony_proxy_closes(struct testimony *testimony, enum side side, bool is_reset);
void testimony_free(struct testimony *testimony);
