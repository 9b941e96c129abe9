#include "harness/decode/capture/print_file.h"

#include "base/terminal.h"
#include "decoder/events/scalars.h"
#include "harness/decode/capture/capture_file.h"

struct capture_output {
    struct printer *printer;
    struct capture_file file;
};

static void print_stream_start(const struct conversation *conversation)
{
    const struct command *start = conversation->session.command;
    print_note("conn %u is %s, reading slot \"%s\" of %s from %s", conversation->number,
               conversation_address(conversation, SIDE_CLIENT).text, start->slot,
               conversation_address(conversation, SIDE_SERVER).text, lsn_text(start->start).text);
}

static void print_captured(void *context, const struct conversation *conversation,
                           const struct frame *frame, const struct wal_event *event)
{
    struct printer *printer = ((struct capture_output *)context)->printer;
    bool starts_stream = frame->type == FRAME_COPY_BOTH && event->from == SIDE_SERVER &&
                         conversation->session.stream;
    if (starts_stream && printer->as_text && printer_flush(printer))
        print_stream_start(conversation);
    printer_add_captured(printer, event, conversation->number, conversation->place.unix_us);
    if (printer_is_full(printer))
        printer_flush(printer);
}

static bool flush_captured(void *context)
{
    return printer_flush(((struct capture_output *)context)->printer);
}

static void print_remark(void *context, const char *text, bool is_flaw)
{
    if (flush_captured(context))
        capture_file_remark(&((struct capture_output *)context)->file, text, is_flaw);
}

enum status print_file(const char *path, const char *plugin, struct printer *printer,
                       GError **error)
{
    struct capture_output output = { .printer = printer };
    output.file = (struct capture_file){
        .path = path,
        .plugin = plugin,
        .sink = { .event = print_captured, .remark = print_remark, .context = &output },
        .before_read = flush_captured,
    };
    struct capture_totals totals;
    bool is_whole = capture_file_read(&output.file, &totals, error);
    printer_flush(printer);
    if (!is_whole || !printer_check(printer, error))
        return error_status(*error);
    if (!totals.streams && !totals.flaws)
        capture_file_remark(&output.file, "no logical replication stream is in it", false);
    return totals.flaws ? STATUS_FAILED : STATUS_PASSED;
}
