#include "proxy/relay/opening.h"

#include "proxy/relay/faults/passage.h"
#include "proxy/relay/message.h"

static void note_client(struct relay *relay, const char *what)
{
    journal_note(relay->journal, relay->id, "from %s, %s", relay->client_name, what);
}

static size_t pass_opaquely(struct flow *flow, struct span input, const char *what)
{
    note_client(flow->relay, what);
    flow->relay->flows[SIDE_CLIENT].opaque = true;
    flow->relay->flows[SIDE_SERVER].opaque = true;
    outbox_add(&flow->outbox, input);
    return input.size;
}

static void refuse_encryption(struct relay *relay, enum first_packet request)
{
    if (relay->refused_requests & 1U << request) {
        note_client(relay, "refused: it asked for encryption again");
        relay_refuse(relay, "08P01", "walfault has already refused this request for encryption");
        return;
    }
    relay->refused_requests |= 1U << request;
    outbox_add_copy(&relay->flows[SIDE_SERVER].outbox, span_of_text("N"));
}

static void note_startup(struct relay *relay, const struct frame *frame)
{
    static const char *const kinds[] = {
        [CONNECTION_ORDINARY] = "SQL",
        [CONNECTION_PHYSICAL] = "physical replication",
        [CONNECTION_LOGICAL] = "logical replication",
    };
    struct startup startup = startup_parse(frame);
    g_autoptr(GString) what = g_string_new(kinds[startup.kind]);
    if (startup.user.at)
        g_string_append_printf(what, ", user \"%.*s\", database \"%.*s\"",
                               SPAN_FORMAT(startup.user), SPAN_FORMAT(startup.database));
    if (startup.application.size)
        g_string_append_printf(what, ", app \"%.*s\"", SPAN_FORMAT(startup.application));
    note_client(relay, what->str);
}

size_t opening_step(struct flow *flow, struct span input)
{
    if (input.at[0] == TLS_HANDSHAKE_BYTE) {
        note_client(flow->relay, "refused: it speaks TLS, which would hide every message from the "
                                 "rules; connect with sslmode=prefer or disable");
        flow_stop(flow, NULL);
        return input.size;
    }
    struct frame frame;
    enum frame_status status = frame_find_first_packet(input, &frame);
    if (status == FRAME_INCOMPLETE)
        return 0;
    enum first_packet kind = status == FRAME_FOUND ? first_packet_kind(&frame) : PACKET_UNKNOWN;
    switch (kind) {
    case PACKET_STARTUP:
        note_startup(flow->relay, &frame);
        return message_begin(flow, &frame, input);
    case PACKET_SSL_REQUEST:
    case PACKET_GSS_REQUEST:
        refuse_encryption(flow->relay, kind);
        return frame.size;
    case PACKET_CANCEL:
        return pass_opaquely(flow, input, "a cancel request");
    default:
        return pass_opaquely(flow, input,
                             "cannot parse it as PostgreSQL's protocol; forwarding it unchanged, "
                             "and no rule applies to it");
    }
}
