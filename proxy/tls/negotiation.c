#include "proxy/tls/negotiation.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

static const struct timeval answer_timeout = { .tv_sec = 10 };
static const uint8_t ssl_request[] = { 0, 0, 0, 8, 0x04, 0xd2, 0x16, 0x2f };

struct negotiation {
    struct dialer *dialer;
    const struct upstream_tls *tls;
    enum encryption encryption;
    negotiation_callback callback;
    void *context;

    struct dial *dial;
    int fd;
    struct event *event;
    struct tls_channel *channel; /* set once the server has agreed */
    char *reason;
};

static void hang_up(struct negotiation *negotiation)
{
    g_clear_pointer(&negotiation->dial, dial_cancel);
    g_clear_pointer(&negotiation->event, event_free);
    g_clear_pointer(&negotiation->channel, tls_channel_free);
    if (negotiation->fd >= 0)
        close(negotiation->fd);
    negotiation->fd = -1;
}

void negotiation_cancel(struct negotiation *negotiation)
{
    hang_up(negotiation);
    g_free(negotiation->reason);
    g_free(negotiation);
}

static void finish(struct negotiation *negotiation)
{
    struct negotiation result = *negotiation;
    g_clear_pointer(&negotiation->event, event_free);
    g_free(negotiation);
    result.callback(result.context, result.fd, result.channel, result.reason);
    g_free(result.reason);
}

static void on_dialled(void *context, int fd, const char *reason);

static void give_up(struct negotiation *negotiation, const char *reason)
{
    bool was_shaking_hands = negotiation->channel != NULL;
    g_free(negotiation->reason);
    negotiation->reason = g_strconcat(was_shaking_hands ? "TLS failed: " : "", reason, NULL);
    hang_up(negotiation);
    if (was_shaking_hands && negotiation->encryption == ENCRYPTION_IF_POSSIBLE) {
        negotiation->encryption = ENCRYPTION_NONE;
        negotiation->dial = dial_start(negotiation->dialer, on_dialled, negotiation);
    } else {
        finish(negotiation);
    }
}

static void on_socket(evutil_socket_t fd, short what, void *context);

static void await(struct negotiation *negotiation, short what)
{
    g_clear_pointer(&negotiation->event, event_free);
    negotiation->event =
        event_new(dialer_base(negotiation->dialer), negotiation->fd, what, on_socket, negotiation);
    event_add(negotiation->event, &answer_timeout);
}

static void go_on_shaking_hands(struct negotiation *negotiation)
{
    struct tls_channel *channel = negotiation->channel;
    struct span output = tls_output(channel);
    ssize_t sent = output.size ? send(negotiation->fd, output.at, output.size, MSG_NOSIGNAL) : 0;
    tls_consume_output(channel, (size_t)MAX(sent, 0));
    if (tls_has_ended(channel))
        give_up(negotiation, tls_failure(channel) ? tls_failure(channel) : "it ended the session");
    else if (tls_is_established(channel))
        finish(negotiation);
    else
        await(negotiation, tls_output(channel).size ? EV_READ | EV_WRITE : EV_READ);
}

/* The text of an error is not passed on: it would come from a server that has proved nothing. */
static void read_answer(struct negotiation *negotiation, struct span answer)
{
    if (span_is(answer, "S")) {
        negotiation->channel =
            tls_channel_connect(negotiation->tls, dialer_host(negotiation->dialer));
        go_on_shaking_hands(negotiation);
    } else if (!span_is(answer, "N")) {
        give_up(negotiation, answer.at[0] == 'E'
                                 ? "it answered the request for TLS with an error"
                                 : "it did not answer the request for TLS as PostgreSQL does");
    } else if (negotiation->encryption == ENCRYPTION_REQUIRED) {
        give_up(negotiation, "it does not offer TLS, which the upstream's sslmode requires");
    } else {
        finish(negotiation);
    }
}

static void on_socket(evutil_socket_t fd, short what, void *context)
{
    struct negotiation *negotiation = context;
    uint8_t buffer[TLS_RECORD_SIZE_MAX];
    ssize_t count = recv(fd, buffer, sizeof buffer, 0);
    struct span input = { buffer, (size_t)MAX(count, 0) };
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) {
        give_up(negotiation, "it closed the connection when asked for TLS");
    } else if (count < 0 && (what & EV_TIMEOUT)) {
        give_up(negotiation, "it did not answer within 10s when asked for TLS");
    } else if (negotiation->channel) {
        tls_shake_hands(negotiation->channel, input);
        go_on_shaking_hands(negotiation);
    } else if (input.size) {
        read_answer(negotiation, input);
    } else {
        await(negotiation, EV_READ);
    }
}

static void on_dialled(void *context, int fd, const char *reason)
{
    struct negotiation *negotiation = context;
    negotiation->dial = NULL;
    negotiation->fd = fd;
    if (fd < 0) {
        give_up(negotiation, reason);
    } else if (negotiation->encryption == ENCRYPTION_NONE) {
        finish(negotiation);
    } else {
        /* A new socket has room for the request, and the read that follows finds any failure. */
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
        send(fd, ssl_request, sizeof ssl_request, MSG_NOSIGNAL);
        await(negotiation, EV_READ);
    }
}

struct negotiation *negotiation_start(struct dialer *dialer, const struct upstream_tls *tls,
                                      enum encryption encryption, negotiation_callback callback,
                                      void *context)
{
    struct negotiation *negotiation = g_new(struct negotiation, 1);
    *negotiation = (struct negotiation){ dialer, tls, encryption, callback, context, .fd = -1 };
    negotiation->dial = dial_start(dialer, on_dialled, negotiation);
    return negotiation;
}
