/* recording.h: writes connections to a pcap file, as the TCP packets that could have carried them.
 *
 * - Every call has reached the file by the time it returns.
 * - The file holds whole packets at all times. The kernel may stop a write between two pages, for
 *   a kill or a full disk, so no packet crosses a page. That is why libpcap does not write it.
 * - After a failed write nothing more is written. */
#pragma once

#include "decoder/events/event.h"

#include <sys/socket.h>

struct recording {
    int fd;
    uint64_t size; /* with what is in `batch` */
    int failure;   /* errno of the write that failed, or 0 */
    GByteArray *batch;
    uint32_t connections;
    uint16_t first_port; /* that a client connected to */
    bool failure_noted;
};

/* One connection. Its arrays are by side. */
struct track {
    struct recording *recording;
    struct sockaddr_storage addresses[2];
    uint32_t sequences[2];
    bool client_is_full;
};

struct recording *recording_new(void);

/* Takes `fd` over, and writes the file's header. It comes before any track. */
void recording_start(struct recording *recording, int fd);

void recording_free(struct recording *recording);

/* Records the handshake. Both addresses are IPv4, or both IPv6. */
void track_open(struct track *track, struct recording *recording, int64_t unix_us);

void track_data(struct track *track, enum side from, struct span bytes, int64_t unix_us);

/* Closes or opens the client's window, with a packet if that is a change. */
void track_client_is_full(struct track *track, bool is_full, int64_t unix_us);

void track_close(struct track *track, enum side from, bool is_reset, int64_t unix_us);
