#include "decoder/capture/remark.h"

#include "decoder/events/scalars.h"

enum kind {
    NOTE_REPEATABLE,
    NOTE_UNDESCRIBED,
    FLAW_FIRST,
    FLAW_ENCRYPTED = FLAW_FIRST,
    FLAW_MISSED,
    FLAW_CUT_OFF,
    FLAW_BAD_FRAME,
    FLAW_UNPARSED,
    FLAW_UNFINISHED,
    FLAW_UNKNOWN_STREAM,
};

G_GNUC_PRINTF(3, 4)
static void remark(struct conversation *conversation, enum kind kind, const char *format, ...)
{
    if (kind != NOTE_REPEATABLE && (conversation->remarks_made & 1U << kind))
        return;
    conversation->remarks_made |= 1U << kind;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "packet %" G_GUINT64_FORMAT ", conn %u: ", conversation->place.packet,
                    conversation->number);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(text, format, arguments);
    va_end(arguments);
    struct audience *audience = conversation->audience;
    audience->flaws += kind >= FLAW_FIRST;
    audience->sink.remark(audience->sink.context, text->str, kind >= FLAW_FIRST);
}

static struct tcp_end_text address_of(const struct conversation *conversation, enum side side)
{
    return tcp_end_text(&conversation_speaker(conversation, side)->end);
}

void remark_encrypted(struct conversation *conversation, const char *how)
{
    remark(conversation, FLAW_ENCRYPTED,
           "the connection from %s to %s is encrypted with %s; " ENCRYPTION_ADVICE,
           address_of(conversation, SIDE_CLIENT).text, address_of(conversation, SIDE_SERVER).text,
           how);
}

void remark_joined(struct conversation *conversation)
{
    remark(conversation, NOTE_REPEATABLE,
           "the capture starts mid-stream between %s and %s, so it lacks the slot's name, the "
           "options, and any earlier begin and relation messages",
           address_of(conversation, SIDE_CLIENT).text, address_of(conversation, SIDE_SERVER).text);
}

void remark_missed(struct conversation *conversation, enum side from, uint64_t size)
{
    remark(conversation, FLAW_MISSED,
           "%" G_GUINT64_FORMAT " bytes that the %s sent before this are missing from the capture, "
           "and their messages with them; if tcpdump dropped packets, give it a larger -B",
           size, side_name(from));
}

void remark_cut_off(struct conversation *conversation, enum side from, size_t size)
{
    remark(conversation, FLAW_CUT_OFF,
           "the packet is truncated: the snapshot length cut off %zu bytes from the %s, and their "
           "messages are missing; " SNAPSHOT_ADVICE,
           size, side_name(from));
}

void remark_bad_frame(struct conversation *conversation, enum side from, struct span header)
{
    remark(
        conversation, FLAW_BAD_FRAME,
        "the %s sent a malformed message (type 0x%02x, length %u); skipping to the next whole one",
        side_name(from), header.at[0], load_u32(header.at + 1));
}

/* A client may hang up whenever it likes, and the server is then cut short through no fault. */
void remark_unfinished(struct conversation *conversation, enum side from, struct span part)
{
    bool closed = conversation->speakers[0].ending || conversation->speakers[1].ending;
    bool is_excused = closed && conversation->closed_by != from;
    remark(conversation, is_excused ? NOTE_REPEATABLE : FLAW_UNFINISHED,
           "a message from the %s is truncated after %zu bytes, where %s%s", side_name(from),
           part.size, closed ? "the connection was closed by the " : "the capture ends",
           closed ? side_name(conversation->closed_by) : "");
}

static void remark_error(struct conversation *conversation, const struct frame *frame)
{
    struct span code = frame_error_field(frame, ERROR_FIELD_CODE);
    struct span message = frame_error_field(frame, ERROR_FIELD_MESSAGE);
    remark(conversation, NOTE_REPEATABLE, "the server reports error %.*s: %.*s", SPAN_FORMAT(code),
           SPAN_FORMAT(message));
}

void remark_on_event(struct conversation *conversation, const struct frame *frame,
                     const struct wal_event *event)
{
    const char *obstacle = session_missed_stream(&conversation->session, frame);
    if (obstacle)
        remark(conversation, FLAW_UNKNOWN_STREAM, "%s, so its messages are left out", obstacle);
    else if (event->error.at)
        remark(conversation, FLAW_UNPARSED, "cannot parse the message at %s: %.*s",
               lsn_text(event->lsn).text, SPAN_FORMAT(event->error));
    else if (types_include(EVENTS_ROW, event->type) && !event->relation)
        remark(
            conversation, NOTE_UNDESCRIBED,
            "the capture lacks the relation message for oid %u; rows of such tables show the oid "
            "for a name, and numbers for columns",
            event->oid);
    else if (frame->type == FRAME_ERROR && event->from == SIDE_SERVER)
        remark_error(conversation, frame);
}
