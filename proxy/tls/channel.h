/* channel.h: one TLS session, without its socket: ciphertext in, plaintext out, and back.
 *
 * - All input is used up by the call that gets it, so nothing waits inside while the socket is
 *   silent.
 * - Whatever has to be sent, the handshake included, gathers in the output until it is consumed.
 * - A failure or the peer's goodbye is final. */
#pragma once

#include "decoder/bytes.h"
#include "proxy/tls/settings.h"

/* Decrypting yields at most this much more than it was given: the record that was unfinished. */
enum { TLS_RECORD_SIZE_MAX = 17 << 10 };

struct tls_channel *tls_channel_accept(const struct client_tls *tls);

/* The first flight of the handshake is in the output on return. */
struct tls_channel *tls_channel_connect(const struct upstream_tls *tls, const char *host);

void tls_channel_free(struct tls_channel *channel);

/* Returns the size of the plaintext. `room` must be TLS_RECORD_SIZE_MAX more than the input. */
size_t tls_decrypt(struct tls_channel *channel, struct span input, uint8_t *plaintext, size_t room);
void tls_encrypt(struct tls_channel *channel, struct span plaintext);
void tls_say_goodbye(struct tls_channel *channel);

/* Moves on the handshake that tls_channel_connect began. Any input past its end is a failure. */
void tls_shake_hands(struct tls_channel *channel, struct span input);

struct span tls_output(const struct tls_channel *channel);
void tls_consume_output(struct tls_channel *channel, size_t size);

bool tls_is_established(const struct tls_channel *channel);
bool tls_has_ended(const struct tls_channel *channel);

/* Returns NULL unless it has failed. */
const char *tls_failure(const struct tls_channel *channel);

/* Whether a client of `accepted` sees the certificate that the server of `connected` has. */
bool tls_shows_same_certificate(const struct tls_channel *accepted,
                                const struct tls_channel *connected);

/* Empties OpenSSL's queue of errors, and returns the first in words. */
const char *tls_take_error(void);
