#include "proxy/journal.h"

#include "base/text.h"
#include "decoder/events/json.h"
#include "decoder/events/scalars.h"

void journal_init(struct journal *journal, struct journal_sink sink)
{
    *journal = (struct journal){ .sink = sink,
                                 .record = g_string_new(NULL),
                                 .faults = g_string_new(NULL),
                                 .waiting = g_ptr_array_new_with_free_func(g_free) };
}

void journal_clear(struct journal *journal)
{
    g_string_free(journal->record, true);
    g_string_free(journal->faults, true);
    g_ptr_array_unref(journal->waiting);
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

/* Returns whether there is an open record that belongs in the log. */
static bool put_faults(struct journal *journal)
{
    bool has_faults = journal->faults->len;
    if (has_faults)
        json_put_text(journal->record, "fault", journal->faults->str);
    g_string_truncate(journal->faults, 0);
    return journal->record->len && (journal->always_kept || has_faults);
}

void journal_open_record(struct journal *journal, unsigned connection,
                         const struct wal_event *event)
{
    if (!journal_keeps_records(journal))
        return;
    if (put_faults(journal))
        g_ptr_array_add(journal->waiting, g_strdup(journal->record->str));
    GString *record = g_string_assign(journal->record, "{");
    json_append_event_members(record, event);
    json_put_text(record, "proxy", journal->name);
    json_put_count(record, "conn", connection);
    json_put_time(record, "at", g_get_real_time());
    journal->always_kept = types_include(EVENTS_STREAM, event->type);
}

void journal_close_records(struct journal *journal, enum fate fate)
{
    static const char *const endings[] = {
        [FATE_FORWARDED] = "}",
        [FATE_HELD] = ",\"held\":true}",
        [FATE_DROPPED] = ",\"dropped\":true}",
    };
    if (!journal->record->len)
        return;
    for (guint i = 0; i < journal->waiting->len; i++) {
        g_autofree char *line = g_strconcat(journal->waiting->pdata[i], endings[fate], NULL);
        journal->sink.record(journal->sink.context, line);
    }
    g_ptr_array_set_size(journal->waiting, 0);
    if (put_faults(journal))
        journal->sink.record(journal->sink.context,
                             g_string_append(journal->record, endings[fate])->str);
    g_string_truncate(journal->record, 0);
}

void journal_add_rule(struct journal *journal, const struct rule *rule)
{
    if (!rule || !journal->record->len)
        return;
    g_string_append(journal->faults, journal->faults->len ? "; " : "");
    g_string_append(journal->faults, rule->text);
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
    journal_add_rule(journal, rule);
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
