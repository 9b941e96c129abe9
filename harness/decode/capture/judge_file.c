#include "harness/decode/capture/judge_file.h"

#include "base/terminal.h"
#include "harness/decode/capture/capture_file.h"
#include "harness/decode/capture/judges.h"
#include "harness/report/html/capture_page.h"
#include "harness/report/report.h"

struct reading {
    struct capture_file file;
    struct judges judges;
    struct printer *printer;
};

static void print_finding(void *context, const struct finding *finding)
{
    struct printer *printer = context;
    (printer->as_text ? finding_append_text : finding_append_json)(printer->buffer, finding);
    g_string_append_c(printer->buffer, '\n');
    printer_flush(printer);
}

/* A diagnosis quotes the errors that matter itself, and a flaw does not make it fail. */
static void on_remark(void *context, const char *text, bool is_flaw)
{
    const struct reading *reading = ((struct judges *)context)->context;
    if (reading->judges.audit.audit || is_flaw)
        capture_file_remark(&reading->file, text, is_flaw && reading->judges.audit.audit);
}

static bool can_print(void *context)
{
    const struct reading *reading = ((struct judges *)context)->context;
    return !reading->printer->failure;
}

static enum status finish_audit(struct audit *audit, const struct capture_totals *totals,
                                bool was_read)
{
    g_autoptr(GString) summary = g_string_new(NULL);
    audit_append_summary(summary, audit);
    if (was_read)
        print_note("%s", summary->str);
    if (audit_finding_count(audit) || totals->flaws)
        return STATUS_FAILED;
    return audit_stream_count(audit) ? STATUS_PASSED : STATUS_NO_VERDICT;
}

static void print_diagnoses(struct printer *printer, const GPtrArray *diagnoses)
{
    for (guint i = 0; i < diagnoses->len; i++) {
        (printer->as_text ? diagnosis_append_text : diagnosis_append_json)(printer->buffer,
                                                                           diagnoses->pdata[i]);
        g_string_append(printer->buffer, printer->as_text ? "\n\n" : "\n");
    }
    printer_flush(printer);
}

static enum status finish_diagnosis(struct reading *reading, const struct capture_totals *totals)
{
    struct diagnoser *diagnoser = reading->judges.diagnosis.diagnoser;
    GPtrArray *notes = reading->judges.diagnosis.notes;
    diagnoser_finish(diagnoser);
    g_autoptr(GPtrArray) diagnoses = diagnoser_list(diagnoser);
    print_diagnoses(reading->printer, diagnoses);
    if (!totals->streams)
        g_ptr_array_add(notes, g_strdup("no logical replication stream is in it, or it is too "
                                        "short to tell one from other traffic"));
    bool is_open = notes->len > 0;
    is_open |= diagnoser_list_doubts(diagnoser, notes);
    for (guint i = 0; i < notes->len; i++)
        capture_file_remark(&reading->file, notes->pdata[i], false);
    g_autoptr(GString) summary = g_string_new(NULL);
    diagnoser_append_summary(summary, diagnoser);
    print_note("%s", summary->str);
    return diagnoses->len ? STATUS_FAILED : is_open ? STATUS_NO_VERDICT : STATUS_PASSED;
}

/* The page says so if the file is damaged, so that it cannot pass for the whole story. */
static bool write_page(const struct reading *reading, const char *path, enum status status,
                       const GError *damage, GError **error)
{
    if (damage)
        g_ptr_array_add(reading->judges.diagnosis.notes, g_strdup(damage->message));
    g_autofree char *page =
        capture_as_html(capture_file_name(&reading->file), reading->judges.diagnosis.diagnoser,
                        reading->judges.diagnosis.notes,
                        damage && status == STATUS_PASSED ? STATUS_NO_VERDICT : status);
    return report_write(path, page, error);
}

static enum status judge(struct reading *reading, const char *html, GError **error)
{
    struct capture_totals totals;
    bool was_read = capture_file_read(&reading->file, &totals, error) || totals.packets;
    enum status status = STATUS_PASSED;
    if (reading->judges.audit.audit)
        status = finish_audit(reading->judges.audit.audit, &totals, !*error || totals.streams);
    if (reading->judges.diagnosis.diagnoser && was_read) {
        enum status diagnosed = finish_diagnosis(reading, &totals);
        status = status_worse(status, diagnosed);
        if (html)
            write_page(reading, html, diagnosed, *error, *error ? NULL : error);
    }
    return *error || !printer_check(reading->printer, error) ? error_status(*error) : status;
}

enum status judge_file(const struct judge_request *request, struct printer *printer, GError **error)
{
    if (request->html && !report_write(request->html, "", error))
        return error_status(*error);
    int64_t timeout_us = request->sender_timeout_us;
    struct audit *audit = request->audits ? audit_new(timeout_us, print_finding, printer) : NULL;
    struct diagnoser *diagnoser =
        request->diagnoses ? diagnoser_new(timeout_us, request->html) : NULL;
    struct reading reading = { .printer = printer };
    reading.file = (struct capture_file){
        .path = request->path,
        .plugin = request->plugin,
        .sink = judges_init(&reading.judges, audit, diagnoser, on_remark),
        .before_read = can_print,
        .ends_at_signal = diagnoser,
    };
    reading.judges.context = &reading;
    enum status status = judge(&reading, request->html, error);
    judges_clear(&reading.judges);
    diagnoser_free(diagnoser);
    audit_free(audit);
    return status;
}
