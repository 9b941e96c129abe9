#include "decoder/wire/startup.h"

enum { PROTOCOL_MAJOR = 3 };

enum first_packet first_packet_kind(const struct frame *frame)
{
    uint32_t code = load_u32(frame_body(frame).at);
    switch (code) {
    case CANCEL_CODE:
        return PACKET_CANCEL;
    case SSL_REQUEST_CODE:
        return PACKET_SSL_REQUEST;
    case GSS_REQUEST_CODE:
        return PACKET_GSS_REQUEST;
    default:
        return code >> 16 == PROTOCOL_MAJOR ? PACKET_STARTUP : PACKET_UNKNOWN;
    }
}

/* The server takes any prefix of "true" and "yes", and refuses what is not a Boolean. */
static enum connection_kind connection_kind(struct span replication)
{
    if (span_is(replication, "database"))
        return CONNECTION_LOGICAL;
    const char *value = (const char *)replication.at;
    bool is_true =
        replication.size > 0 && (strchr("tTyY1", value[0]) || g_ascii_strcasecmp(value, "on") == 0);
    return is_true ? CONNECTION_PHYSICAL : CONNECTION_ORDINARY;
}

struct startup startup_parse(const struct frame *frame)
{
    struct startup startup = { .kind = CONNECTION_ORDINARY };
    struct cursor cursor = { .rest = frame_body(frame) };
    cursor_u32(&cursor);
    for (;;) {
        struct span name = cursor_string(&cursor);
        struct span value = cursor_string(&cursor);
        if (cursor.failed || name.size == 0)
            break;
        if (span_is(name, "user"))
            startup.user = value;
        else if (span_is(name, "database"))
            startup.database = value;
        else if (span_is(name, "application_name"))
            startup.application = value;
        else if (span_is(name, "replication"))
            startup.kind = connection_kind(value);
    }
    if (startup.database.size == 0)
        startup.database = startup.user;
    return startup;
}
