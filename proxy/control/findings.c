#include "proxy/control/findings.h"

static void pass_note(void *context, const char *line)
{
    const struct journal_sink *next = &((struct findings *)context)->next;
    next->note(next->context, line);
}

static void keep_record(void *context, const char *line)
{
    struct findings *findings = context;
    if (g_str_has_prefix(line, FINDING_RECORD_START))
        g_queue_push_tail(&findings->records, g_strdup(line));
    if (findings->records.length > FINDINGS_KEPT_MAX)
        g_free(g_queue_pop_head(&findings->records));
    if (findings->next.record)
        findings->next.record(findings->next.context, line);
}

static void pass_flush(void *context)
{
    const struct journal_sink *next = &((struct findings *)context)->next;
    if (next->flush)
        next->flush(next->context);
}

struct findings *findings_new(const struct journal *next)
{
    struct findings *findings = g_new0(struct findings, 1);
    const struct journal_sink sink = {
        .note = pass_note, .record = keep_record, .flush = pass_flush, .context = findings
    };
    journal_init(&findings->journal, sink);
    findings->journal.name = next->name;
    findings->next = next->sink;
    return findings;
}

void findings_forget(struct findings *findings)
{
    g_queue_clear_full(&findings->records, g_free);
}

void findings_free(struct findings *findings)
{
    findings_forget(findings);
    journal_clear(&findings->journal);
    g_free(findings);
}
