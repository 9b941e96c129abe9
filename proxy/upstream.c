#include "proxy/upstream.h"

#include "proxy/link.h"
#include "proxy/tls/login.h"

static const char binding_advice[] =
    "SCRAM channel binding cannot work through walfault, which shows the client another "
    "certificate than the server's; set channel_binding=disable in the client (pgjdbc: "
    "channelBinding=disable), or give the proxy the server's own certificate with --tls-cert and "
    "--tls-key";

void upstream_clear(struct upstream *upstream)
{
    g_clear_pointer(&upstream->negotiation, negotiation_cancel);
    g_clear_pointer(&upstream->heard, g_byte_array_unref);
    g_clear_pointer(&upstream->sent, g_byte_array_unref);
    *upstream = (struct upstream){ .dialled = true };
}

static enum sslmode sslmode_of(const struct link *link)
{
    const struct upstream_tls *tls = link->pool->upstream_tls;
    return tls && !link->plain ? tls->mode : SSLMODE_DISABLE;
}

static void note_unreachable(struct link *link, const char *reason)
{
    g_autofree char *message = g_strdup_printf("walfault cannot reach its upstream %s: %s",
                                               dialer_name(link->pool->dialer), reason);
    journal_note(&link->pool->journal, link->relay.id, "%s", message);
    if (!link->plain)
        relay_refuse(&link->relay, "08001", message);
}

static void watch_login(struct link *link, bool encrypted)
{
    struct upstream *upstream = &link->upstream;
    g_autoptr(GByteArray) sent = g_steal_pointer(&upstream->sent);
    if (sent) /* A new socket has room for it. */
        endpoint_write(link_socket(link, SIDE_SERVER), &(struct iovec){ sent->data, sent->len }, 1);
    if (link->relay.flows[SIDE_CLIENT].opaque)
        return;
    if (!upstream->is_retry && sslmode_of(link) == (encrypted ? SSLMODE_PREFER : SSLMODE_ALLOW))
        upstream->sent = g_byte_array_new();
    upstream->stage = encrypted || upstream->sent ? LOGIN_AWAITING_SERVER : LOGIN_OVER;
}

static void on_negotiated(void *context, int fd, struct tls_channel *channel, const char *reason)
{
    struct link *link = context;
    link->upstream.negotiation = NULL;
    if (fd >= 0) {
        if (reason)
            journal_note(&link->pool->journal, link->relay.id,
                         "going on in plaintext to the upstream; %s", reason);
        link_open_end(link, SIDE_SERVER, fd);
        link_socket(link, SIDE_SERVER)->tls = channel;
        watch_login(link, channel != NULL);
    } else {
        note_unreachable(link, reason);
    }
    if (fd < 0 && link->plain)
        link_close(link);
    else
        link_advance(link);
}

static void negotiate(struct link *link, enum encryption encryption)
{
    link->upstream.negotiation = negotiation_start(link->pool->dialer, link->pool->upstream_tls,
                                                   encryption, on_negotiated, link);
}

/* What is not a start-up packet may not be meant for PostgreSQL, so no TLS is volunteered. */
void upstream_dial(struct link *link)
{
    if (link->upstream.dialled)
        return;
    link->upstream.dialled = true;
    enum sslmode mode = sslmode_of(link);
    if (mode >= SSLMODE_REQUIRE)
        negotiate(link, ENCRYPTION_REQUIRED);
    else if (mode == SSLMODE_PREFER && !link->relay.flows[SIDE_CLIENT].opaque)
        negotiate(link, ENCRYPTION_IF_POSSIBLE);
    else
        negotiate(link, ENCRYPTION_NONE);
}

void upstream_note_sent(struct upstream *upstream, const struct iovec *pieces, size_t size)
{
    if (upstream->sent && upstream->sent->len + size > FIRST_PACKET_LENGTH_MAX)
        g_clear_pointer(&upstream->sent, g_byte_array_unref);
    for (; upstream->sent && size; pieces++) {
        struct span piece = { pieces->iov_base, MIN(pieces->iov_len, size) };
        put_span(upstream->sent, piece);
        size -= piece.size;
    }
}

static void retry(struct link *link, const struct frame *rejection)
{
    struct endpoint *server = link_socket(link, SIDE_SERVER);
    bool was_encrypted = server->tls != NULL;
    struct span reason = frame_error_field(rejection, ERROR_FIELD_MESSAGE);
    journal_note(&link->pool->journal, link->relay.id,
                 "trying the upstream again %s TLS, since it said: %.*s",
                 was_encrypted ? "without" : "with", SPAN_FORMAT(reason));
    endpoint_close(server, &link->pool->closer, FAREWELL_FIN);
    server->broken = false; /* so that what the client sends meanwhile waits */
    link->upstream.is_retry = true;
    negotiate(link, was_encrypted ? ENCRYPTION_NONE : ENCRYPTION_IF_POSSIBLE);
}

/* Each of these two returns false if it has to hear more. */
static bool take_opening(struct link *link, struct span heard, int64_t now_us)
{
    struct upstream *upstream = &link->upstream;
    struct frame frame;
    enum server_opening opening = login_judge_opening(heard, &frame);
    if (opening == OPENING_INCOMPLETE)
        return false;
    upstream->stage = LOGIN_OVER;
    if (opening == OPENING_REJECTS && upstream->sent) {
        retry(link, &frame);
        return true;
    }
    g_clear_pointer(&upstream->sent, g_byte_array_unref);

    const struct tls_channel *client = link_socket(link, SIDE_CLIENT)->tls;
    const struct tls_channel *server = link_socket(link, SIDE_SERVER)->tls;
    g_autoptr(GByteArray) edited = NULL;
    if (opening == OPENING_OFFERS_BINDING && !client)
        edited = login_withhold_binding(heard, &frame);
    else if (opening == OPENING_OFFERS_BINDING && server &&
             !tls_shows_same_certificate(client, server))
        upstream->stage = LOGIN_AWAITING_CHOICE;
    link_take_input(link, SIDE_SERVER, edited ? span_of_array(edited) : heard, now_us);
    return true;
}

static bool take_choice(struct link *link, struct span heard, int64_t now_us)
{
    enum client_choice choice = login_judge_choice(heard);
    if (choice == CHOICE_INCOMPLETE)
        return false;
    link->upstream.stage = LOGIN_OVER;
    if (choice == CHOICE_BINDS) {
        journal_note(&link->pool->journal, link->relay.id, "refused: %s", binding_advice);
        relay_refuse(&link->relay, "28000", binding_advice);
    } else {
        link_take_input(link, SIDE_CLIENT, heard, now_us);
    }
    return true;
}

void upstream_take(struct link *link, enum side from, struct span input, int64_t now_us)
{
    struct upstream *upstream = &link->upstream;
    g_autoptr(GByteArray) heard =
        upstream->heard ? g_steal_pointer(&upstream->heard) : g_byte_array_new();
    put_span(heard, input);
    if (!input.size) {
        upstream->stage = LOGIN_OVER;
        link_take_input(link, from, span_of_array(heard), now_us);
    } else if (!(from == SIDE_SERVER ? take_opening : take_choice)(link, span_of_array(heard),
                                                                   now_us)) {
        upstream->heard = g_steal_pointer(&heard);
    }
}
