/* wire.h: what the mock walsender and its client share: blocking socket calls, and the stream.
 *
 * - Any failure ends the program, so that a broken run never yields a figure.
 * - The stream is one block of transactions, repeated. Both ends build it, so the client can check
 *   every byte at the speed of memcmp. */
#pragma once

#include "decoder/wire/frame.h"

#include <netinet/in.h>

enum { INSERT_FRAME_SIZE = 100, INSERTS_PER_TXN = 100, TXNS_PER_BLOCK = 100 };
enum { BLOCK_MESSAGE_COUNT = 1 + TXNS_PER_BLOCK * (INSERTS_PER_TXN + 2) };

/* Ends the program unless `holds`. */
void require(bool holds, const char *claim);

struct sockaddr_in loopback_address(uint16_t port);

/* Turns Nagle's algorithm off, as PostgreSQL and libpq do. */
void send_at_once(int fd);

void send_all(int fd, struct span bytes);
void send_frame(int fd, uint8_t type, struct span body);

/* Reads one frame's body into `body`, and no byte more. Returns its type, or EOF. */
int receive_frame(int fd, GByteArray *body);
void receive_first_packet(int fd, GByteArray *body);

/* Returns the frames of a relation message and TXNS_PER_BLOCK transactions. */
GByteArray *block_new(void);
