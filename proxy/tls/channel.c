#include "proxy/tls/channel.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

struct tls_channel {
    SSL *session;
    struct span input;  /* borrowed during a call */
    GByteArray *output; /* NULL while there is none */
    size_t consumed;
    char *expected_host; /* NULL if the certificate may name any */
    char *failure;
    bool ended;
};

const char *tls_take_error(void)
{
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    ERR_clear_error();
    return reason ? reason : "an unknown error";
}

static int take_input(BIO *bio, char *buffer, size_t size, size_t *taken)
{
    struct tls_channel *channel = BIO_get_data(bio);
    *taken = MIN(size, channel->input.size);
    BIO_clear_retry_flags(bio);
    if (!*taken) {
        BIO_set_retry_read(bio);
        return 0;
    }
    memcpy(buffer, channel->input.at, *taken);
    channel->input = span_skip(channel->input, *taken);
    return 1;
}

static int add_output(BIO *bio, const char *bytes, size_t size, size_t *added)
{
    struct tls_channel *channel = BIO_get_data(bio);
    if (!channel->output)
        channel->output = g_byte_array_new();
    put_span(channel->output, (struct span){ (const uint8_t *)bytes, size });
    *added = size;
    return 1;
}

static long control(BIO *bio G_GNUC_UNUSED, int command, long number G_GNUC_UNUSED,
                    void *pointer G_GNUC_UNUSED)
{
    return command == BIO_CTRL_FLUSH;
}

static struct tls_channel *channel_new(SSL_CTX *context)
{
    static BIO_METHOD *method;
    if (!method) {
        method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "walfault");
        BIO_meth_set_read_ex(method, take_input);
        BIO_meth_set_write_ex(method, add_output);
        BIO_meth_set_ctrl(method, control);
    }
    struct tls_channel *channel = g_new0(struct tls_channel, 1);
    BIO *bio = BIO_new(method);
    channel->session = SSL_new(context);
    if (!bio || !channel->session)
        g_error("cannot start a TLS session: %s", tls_take_error());
    BIO_set_data(bio, channel);
    BIO_set_init(bio, 1);
    SSL_set_bio(channel->session, bio, bio);
    return channel;
}

struct tls_channel *tls_channel_accept(const struct client_tls *tls)
{
    struct tls_channel *channel = channel_new(tls->context);
    SSL_set_accept_state(channel->session);
    return channel;
}

struct tls_channel *tls_channel_connect(const struct upstream_tls *tls, const char *host)
{
    struct tls_channel *channel = channel_new(upstream_tls_context(tls));
    SSL_set_connect_state(channel->session);
    host = tls->host ? tls->host : host;
    if (tls->sends_name && !g_hostname_is_ip_address(host))
        SSL_set_tlsext_host_name(channel->session, host);
    if (tls->mode == SSLMODE_VERIFY_FULL)
        channel->expected_host = g_strdup(host);
    tls_shake_hands(channel, (struct span){ 0 });
    return channel;
}

void tls_channel_free(struct tls_channel *channel)
{
    if (!channel)
        return;
    SSL_free(channel->session);
    g_clear_pointer(&channel->output, g_byte_array_unref);
    g_free(channel->expected_host);
    g_free(channel->failure);
    g_free(channel);
}

/* Takes `failure` over. */
static void give_up(struct tls_channel *channel, char *failure)
{
    g_free(channel->failure);
    channel->failure = failure;
    channel->ended = true;
}

/* Finds out why a call of OpenSSL's could not go on. */
static void note_halt(struct tls_channel *channel, int result)
{
    int cause = SSL_get_error(channel->session, result);
    if (cause == SSL_ERROR_WANT_READ)
        return;
    channel->ended = true;
    if (cause == SSL_ERROR_ZERO_RETURN)
        return;
    const char *reason = tls_take_error();
    long verdict = SSL_get_verify_result(channel->session);
    if (verdict != X509_V_OK && SSL_get_verify_mode(channel->session) != SSL_VERIFY_NONE)
        give_up(channel, g_strdup_printf("its certificate is not trusted (%s)",
                                         X509_verify_cert_error_string(verdict)));
    else
        give_up(channel, g_strdup(reason));
}

static X509 *server_certificate(const struct tls_channel *connected)
{
    return sk_X509_value(SSL_get_peer_cert_chain(connected->session), 0);
}

/* Like libpq, this also finds an address that the certificate spells as a name. */
static bool is_certified_for(X509 *certificate, const char *host)
{
    return certificate &&
           (X509_check_ip_asc(certificate, host, 0) == 1 ||
            X509_check_host(certificate, host, 0, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS, NULL) == 1);
}

void tls_shake_hands(struct tls_channel *channel, struct span input)
{
    const char *host = channel->expected_host;
    channel->input = input;
    ERR_clear_error();
    int result = SSL_do_handshake(channel->session);
    if (result != 1)
        note_halt(channel, result);
    else if (host && !is_certified_for(server_certificate(channel), host))
        give_up(channel, g_strdup_printf("its certificate is not for the host \"%s\"", host));
    else if (channel->input.size && tls_decrypt(channel, channel->input, (uint8_t[1]){ 0 }, 1))
        give_up(channel, g_strdup("it sent data before it was asked for any"));
    channel->input = (struct span){ 0 };
}

size_t tls_decrypt(struct tls_channel *channel, struct span input, uint8_t *plaintext, size_t room)
{
    size_t size = 0;
    channel->input = input;
    ERR_clear_error();
    for (size_t count = 0; !channel->ended && size < room; size += count) {
        if (!SSL_read_ex(channel->session, plaintext + size, room - size, &count)) {
            note_halt(channel, 0);
            break;
        }
    }
    channel->input = (struct span){ 0 };
    return size;
}

void tls_encrypt(struct tls_channel *channel, struct span plaintext)
{
    size_t written = 0;
    if (plaintext.size && !channel->failure &&
        !SSL_write_ex(channel->session, plaintext.at, plaintext.size, &written))
        note_halt(channel, 0);
}

void tls_say_goodbye(struct tls_channel *channel)
{
    if (tls_is_established(channel))
        SSL_shutdown(channel->session);
}

struct span tls_output(const struct tls_channel *channel)
{
    return channel->output ? span_skip(span_of_array(channel->output), channel->consumed)
                           : (struct span){ 0 };
}

void tls_consume_output(struct tls_channel *channel, size_t size)
{
    channel->consumed += size;
    if (!tls_output(channel).size) {
        g_clear_pointer(&channel->output, g_byte_array_unref);
        channel->consumed = 0;
    }
}

bool tls_is_established(const struct tls_channel *channel)
{
    return !channel->failure && SSL_is_init_finished(channel->session);
}

bool tls_has_ended(const struct tls_channel *channel)
{
    return channel->ended;
}

const char *tls_failure(const struct tls_channel *channel)
{
    return channel->failure;
}

bool tls_shows_same_certificate(const struct tls_channel *accepted,
                                const struct tls_channel *connected)
{
    const X509 *theirs = server_certificate(connected);
    return theirs && X509_cmp(SSL_get_certificate(accepted->session), theirs) == 0;
}
