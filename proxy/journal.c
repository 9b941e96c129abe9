#include "proxy/journal.h"

#include "base/text.h"
#include "decoder/events/json.h"
#include "decoder/events/scalars.h"

void journal_init(struct journal *journal, struct journal_sink sink)
{
    *journal = (struct journal){ .sink = sink,
                                 .record = g_string_new(NULL),
                                 .faults = g_string_new(NULL) };
}

void journal_clear(struct journal *journal)
{
    g_string_free(journal->record, true);
    g_string_free(journal->faults, true);
}

static GString *note_line(const struct journal *journal, unsigned connection, const char *text)
{
    GString *line = g_string_new(NULL);
    if (journal->name) {
        append_printable(line, journal->name, false);
        g_string_append(line, ": ");
    }
    if (connection)
        g_string_append_printf(line, "conn %u: ", connection);
    append_printable(line, text, false);
    return line;
}

void journal_note(struct journal *journal, unsigned connection, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GString) line = note_line(journal, connection, text);
    journal->sink.note(journal->sink.context, line->str);
}

void journal_open_record(struct journal *journal, unsigned connection,
                         const struct wal_event *event)
{
    if (!journal_keeps_records(journal))
        return;
    GString *record = g_string_assign(journal->record, "{");
    json_append_event_members(record, event);
    json_put_text(record, "proxy", journal->name);
    json_put_count(record, "conn", connection);
    json_put_time(record, "at", g_get_real_time());
    journal->always_kept = types_include(EVENTS_STREAM, event->type);
}

void journal_close_record(struct journal *journal)
{
    if (!journal->record->len)
        return;
    if (journal->faults->len)
        json_put_text(journal->record, "fault", journal->faults->str);
    g_string_append_c(journal->record, '}');
    if (journal->always_kept || journal->faults->len)
        journal->sink.record(journal->sink.context, journal->record->str);
    g_string_truncate(journal->record, 0);
    g_string_truncate(journal->faults, 0);
}

void journal_fault(struct journal *journal, unsigned connection, const struct rule *rule,
                   const char *victim)
{
    const struct journal_sink *sink = &journal->sink;
    g_autofree char *text = g_strdup_printf("rule %u \"%s\" hit %s", rule->id, rule->text, victim);
    g_autoptr(GString) line = note_line(journal, connection, text);
    if (sink->fault)
        sink->fault(sink->context, line->str, rule->text, victim);
    else
        sink->note(sink->context, line->str);
    if (journal->record->len) {
        g_string_append(journal->faults, journal->faults->len ? "; " : "");
        g_string_append(journal->faults, rule->text);
    }
}

void journal_flush(struct journal *journal)
{
    if (journal->sink.flush)
        journal->sink.flush(journal->sink.context);
}

void append_event_label(GString *out, const struct wal_event *event)
{
    if (event->type == EVENT_OTHER) {
        g_string_append_printf(out, "a message from the %s", side_name(event->from));
        return;
    }
    g_string_append(out, event_type_name(event->type));
    if (event->schema.at && event->table.at)
        g_string_append_printf(out, " on %.*s.%.*s", SPAN_FORMAT(event->schema),
                               SPAN_FORMAT(event->table));
    if (event->type == EVENT_ACK)
        g_string_append_printf(out, " of %s", lsn_text(event->flush).text);
    else if (event->lsn)
        g_string_append_printf(out, " at %s", lsn_text(event->lsn).text);
}
