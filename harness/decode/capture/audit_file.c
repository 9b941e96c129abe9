#include "harness/decode/capture/audit_file.h"

#include "base/terminal.h"
#include "harness/decode/capture/capture_file.h"
#include "proxy/audit/captured.h"

struct reading {
    struct capture_file file;
    struct capture_audit captured;
    struct printer *printer;
};

static void print_finding(void *context, const struct finding *finding)
{
    struct printer *printer = context;
    (printer->as_text ? finding_append_text : finding_append_json)(printer->buffer, finding);
    g_string_append_c(printer->buffer, '\n');
    printer_flush(printer);
}

static void on_event(void *context, const struct conversation *conversation,
                     const struct frame *frame, const struct wal_event *event)
{
    capture_audit_event(&((struct reading *)context)->captured, conversation, frame, event);
}

static void on_close(void *context, const struct conversation *conversation)
{
    capture_audit_close(&((struct reading *)context)->captured, conversation);
}

static void on_remark(void *context, const char *text, bool is_flaw)
{
    capture_file_remark(&((struct reading *)context)->file, text, is_flaw);
}

static bool can_print(void *context)
{
    return !((struct reading *)context)->printer->failure;
}

enum status audit_file(const char *path, const char *plugin, int64_t sender_timeout_us,
                       struct printer *printer, GError **error)
{
    struct audit *audit = audit_new(sender_timeout_us, print_finding, printer);
    struct reading reading = { .captured.audit = audit, .printer = printer };
    reading.file = (struct capture_file){
        .path = path,
        .plugin = plugin,
        .sink = { .event = on_event, .remark = on_remark, .close = on_close, .context = &reading },
        .before_read = can_print,
    };
    struct capture_totals totals;
    bool is_whole =
        capture_file_read(&reading.file, &totals, error) && printer_check(printer, error);
    g_autoptr(GString) summary = g_string_new(NULL);
    audit_append_summary(summary, audit);
    if (is_whole || totals.streams)
        print_note("%s", summary->str);
    bool has_failed = audit_finding_count(audit) || totals.flaws;
    audit_free(audit);
    if (!is_whole)
        return error_status(*error);
    return has_failed ? STATUS_FAILED : totals.streams ? STATUS_PASSED : STATUS_NO_VERDICT;
}
