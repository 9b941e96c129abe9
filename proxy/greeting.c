#include "proxy/greeting.h"

#include "proxy/link.h"

static void set_opaque(struct relay *relay, bool opaque)
{
    relay->flows[SIDE_CLIENT].opaque = relay->flows[SIDE_SERVER].opaque = opaque;
}

void greeting_start(struct link *link)
{
    if (link->plain) {
        journal_note(&link->pool->journal, link->relay.id, "from %s", link->client_name);
        set_opaque(&link->relay, true);
        link->greeting.stage = GREETING_OVERHEARING_CLIENT;
    } else if (link->pool->client_tls) {
        link->greeting.stage = GREETING_OFFERING_TLS;
    }
}

void greeting_clear(struct greeting *greeting)
{
    g_clear_pointer(&greeting->heard, g_byte_array_unref);
    greeting->stage = GREETING_OVER;
}

/* Since PostgreSQL 17, a client may start its handshake without asking. */
void greeting_prepare_read(struct link *link)
{
    struct endpoint *client = link_socket(link, SIDE_CLIENT);
    if (link->greeting.stage == GREETING_OFFERING_TLS && !client->tls && !link->greeting.heard &&
        endpoint_peek(client) == TLS_HANDSHAKE_BYTE)
        client->tls = tls_channel_accept(link->pool->client_tls);
}

static void overhear(struct link *link, enum side from, struct span input)
{
    struct relay *relay = &link->relay;
    enum greeting_stage stage = link->greeting.stage;
    link->greeting.stage = GREETING_OVER;
    if (stage == GREETING_OVERHEARING_ANSWER && from == SIDE_SERVER && span_is(input, "N"))
        link->greeting.stage = GREETING_OVERHEARING_CLIENT;

    struct frame frame;
    if (stage != GREETING_OVERHEARING_CLIENT || from != SIDE_CLIENT ||
        frame_find_first_packet(input, &frame) != FRAME_FOUND || frame.size != input.size)
        return;
    enum first_packet kind = first_packet_kind(&frame);
    if (kind == PACKET_SSL_REQUEST || kind == PACKET_GSS_REQUEST)
        link->greeting.stage = GREETING_OVERHEARING_ANSWER;
    else if (kind == PACKET_STARTUP && startup_parse(&frame).user.size &&
             !relay->flows[SIDE_CLIENT].pending && !relay->flows[SIDE_SERVER].pending)
        set_opaque(relay, false);
}

static void refuse(struct link *link, const char *sqlstate, const char *message)
{
    journal_note(&link->pool->journal, link->relay.id, "from %s, refused: %s", link->client_name,
                 message);
    relay_refuse(&link->relay, sqlstate, message);
    link->greeting.stage = GREETING_OVER;
}

static void offer_tls(struct link *link, struct span input, int64_t now_us)
{
    struct greeting *greeting = &link->greeting;
    struct endpoint *client = link_socket(link, SIDE_CLIENT);
    g_autoptr(GByteArray) heard =
        greeting->heard ? g_steal_pointer(&greeting->heard) : g_byte_array_new();
    put_span(heard, input);
    struct frame frame;
    enum frame_status status = frame_find_first_packet(span_of_array(heard), &frame);
    if (status == FRAME_INCOMPLETE) {
        greeting->heard = g_steal_pointer(&heard);
        return;
    }

    enum first_packet kind = status == FRAME_FOUND ? first_packet_kind(&frame) : PACKET_UNKNOWN;
    bool asks = !client->tls && (kind == PACKET_SSL_REQUEST || kind == PACKET_GSS_REQUEST);
    if (asks && heard->len > frame.size) {
        refuse(link, "08P01", "walfault got plaintext after a request for encryption");
    } else if (asks && kind == PACKET_SSL_REQUEST) {
        endpoint_write(client, &(struct iovec){ "S", 1 }, 1);
        client->tls = tls_channel_accept(link->pool->client_tls);
    } else if (!asks && !client->tls && link->pool->client_tls->required && kind != PACKET_CANCEL) {
        refuse(link, "28000", "walfault accepts only TLS here; connect with sslmode=require");
    } else {
        greeting->stage = asks ? GREETING_OFFERING_TLS : GREETING_OVER;
        link_take_input(link, SIDE_CLIENT, span_of_array(heard), now_us);
    }
}

void greeting_take(struct link *link, enum side from, struct span input, int64_t now_us)
{
    if (link->greeting.stage == GREETING_OFFERING_TLS) {
        offer_tls(link, input, now_us);
        return;
    }
    overhear(link, from, input);
    link_take_input(link, from, input, now_us);
}
