#include "harness/verify/record/trace.h"

#include "base/text.h"

#include <string.h>

enum { ENTRIES_MAX = 5000 };

static void entry_clear(void *entry)
{
    g_free(((struct entry *)entry)->text);
}

GArray *trace_new(void)
{
    GArray *trace = g_array_new(false, false, sizeof(struct entry));
    g_array_set_clear_func(trace, entry_clear);
    return trace;
}

void trace_add(GArray *trace, enum deed deed, uint64_t lsn, const char *format, ...)
{
    if (trace->len >= ENTRIES_MAX && deed != DEED_FAULT)
        return;
    va_list arguments;
    va_start(arguments, format);
    const struct entry entry = {
        deed, lsn, 0, 0, g_get_monotonic_time(), g_strdup_vprintf(format, arguments)
    };
    va_end(arguments);
    g_array_append_val(trace, entry);
}

void trace_set_end(GArray *trace, uint64_t end_lsn)
{
    if (trace->len < ENTRIES_MAX)
        g_array_index(trace, struct entry, trace->len - 1).end_lsn = end_lsn;
}

void trace_add_delivery(GArray *trace, unsigned count)
{
    if (count == 0 || trace->len >= ENTRIES_MAX)
        return;
    if (trace->len == 0 || trace_entry(trace, trace->len - 1)->deed != DEED_DELIVERY)
        trace_add(trace, DEED_DELIVERY, 0, "%s", "");
    struct entry *last = &g_array_index(trace, struct entry, trace->len - 1);
    last->count += count;
    g_free(last->text);
    last->text = g_strdup_printf("The sink got %u token%s.", last->count, plural(last->count));
}

/* A diagram shows who did a thing by where it stands, so the label need not begin with that. */
static void set_label(struct moment *moment, const char *sentence)
{
    static const struct {
        const char *words;
        enum party party;
    } subjects[] = {
        { "The server ", PARTY_PUBLISHER },
        { "The publisher ", PARTY_PUBLISHER },
        { "The consumer ", PARTY_CONSUMER },
        { "The sink ", PARTY_SINK },
    };
    moment->label = sentence;
    for (size_t i = 0; i < G_N_ELEMENTS(subjects); i++) {
        if (!g_str_has_prefix(sentence, subjects[i].words))
            continue;
        moment->label += strlen(subjects[i].words);
        if (moment->kind == MOMENT_FAULT)
            moment->from = subjects[i].party;
    }
}

void trace_draw(const GArray *trace, struct timeline *timeline)
{
    static const struct moment shapes[DEED_COUNT] = {
        [DEED_STREAM] = { MOMENT_MESSAGE, PARTY_CONSUMER, .to = PARTY_PUBLISHER },
        [DEED_SENT] = { MOMENT_MESSAGE, PARTY_PUBLISHER, .to = PARTY_CONSUMER },
        [DEED_POKE] = { MOMENT_MESSAGE, PARTY_PROXY, PARTY_CONSUMER, .group = "keepalive" },
        [DEED_ACK] = { MOMENT_MESSAGE, PARTY_CONSUMER, PARTY_PUBLISHER, .group = "ack" },
        [DEED_DELIVERY] = { MOMENT_MESSAGE, PARTY_CONSUMER, .to = PARTY_SINK },
        [DEED_CONSUMER] = { MOMENT_NOTE, .from = PARTY_CONSUMER },
        [DEED_FAULT] = { MOMENT_FAULT, .from = PARTY_PROXY },
    };
    for (guint i = 0; timeline && i < trace->len; i++) {
        const struct entry *entry = trace_entry(trace, i);
        struct moment moment = shapes[entry->deed];
        set_label(&moment, entry->text);
        moment.at_us = entry->at_us;
        moment.sent = entry->end_lsn;
        moment.acknowledged = entry->deed == DEED_ACK ? entry->lsn : 0;
        timeline_add(timeline, &moment);
    }
}
