#include "harness/verify/sinks/sink.h"

#include "base/text.h"
#include "harness/verify/record/trace.h"

enum { DETAILS_MAX = 4, DETAIL_SIZE_MAX = 240, READ_PAUSE_US = 3000 };

static const struct sink_kind *const kinds[] = {
    &sink_stdout, &sink_file, &sink_http, &sink_postgres, &sink_command,
};

const struct sink_kind *sink_kind_find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (g_ascii_strcasecmp(kinds[i]->name, name) == 0)
            return kinds[i];
    }
    return NULL;
}

bool check_sink_name(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(kinds) + 1] = { NULL };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        names[i] = kinds[i]->name;
    return check_choice("sink", name, names, error);
}

struct sink *sink_open(struct rig *rig, struct handout *handout, struct ledger *ledger,
                       GArray *trace, GError **error)
{
    const struct settings *settings = rig->exam->settings;
    struct sink *sink = g_malloc0(settings->sink->size);
    *sink = (struct sink){ settings->sink,         rig, handout, ledger, trace, settings,
                           .loop = rig->exam->loop };
    if (sink->kind->open(sink, error))
        return sink;
    sink_free(sink);
    return NULL;
}

void sink_free(struct sink *sink)
{
    if (!sink)
        return;
    sink->kind->close(sink);
    g_free(sink->hint);
    g_free(sink);
}

void sink_arm(struct sink *sink, enum snare snare, unsigned nth)
{
    sink->snare = snare;
    sink->countdown = nth;
    sink->ledger->ranks_from = sink->ledger->sendings;
    sink->first_rank = snare == SNARE_HOLD && nth == 1 ? sink->ledger->sendings + 1 : UINT_MAX;
    sink->is_sprung = false;
    if (sink->kind->arm)
        sink->kind->arm(sink);
}

void sink_release(struct sink *sink, bool finishes)
{
    if (sink->snare == SNARE_NONE)
        return;
    sink->snare = SNARE_NONE;
    sink->is_sprung = false;
    sink->kind->release(sink, finishes);
}

bool sink_read(struct sink *sink, GError **error)
{
    if (!sink->kind->read)
        return true;
    int64_t started_us = g_get_monotonic_time();
    g_autoptr(GError) cause = NULL;
    bool is_fresh = sink->kind->read(sink, &cause);
    int64_t now_us = g_get_monotonic_time();
    /* Reading must leave the consumer most of the machine. */
    sink->next_read_us = now_us + MAX(READ_PAUSE_US, MIN(2 * (now_us - started_us), SECONDS(1)));
    if (is_fresh || !cause)
        sink->failing_since_us = 0;
    else if (!sink->failing_since_us)
        sink->failing_since_us = now_us;
    else if (started_us - sink->failing_since_us > sink->settings->patience_us / 5)
        g_propagate_error(error, g_steal_pointer(&cause));
    return is_fresh;
}

bool sink_record(struct sink *sink, struct span text)
{
    trace_add_delivery(sink->trace, ledger_note_delivered(sink->ledger, text));
    return ledger_next(sink->ledger, &text) != NULL;
}

bool sink_springs(struct sink *sink, enum snare snare)
{
    if (sink->snare != snare || sink->is_sprung)
        return sink->snare == snare && sink->keeps_refusing;
    sink->is_sprung = --sink->countdown == 0;
    ledger_note_activity(sink->ledger);
    return sink->is_sprung;
}

bool sink_lets_overtake(const struct sink *sink, unsigned rank)
{
    return rank != UINT_MAX && rank > sink->first_rank;
}

char *sink_advertise(const struct sink *sink, uint16_t port)
{
    return address_format(&(struct address){ (char *)sink->settings->advertise, port });
}

void discrepancy_add(struct discrepancy *found, const char *line, const struct change *change,
                     const struct ledger *ledger)
{
    if (found->culprit < 0 && change)
        found->culprit = (int)change_number(ledger, change);
    if (found->count++ < DETAILS_MAX) {
        append_shortened(found->details, line, DETAIL_SIZE_MAX);
        g_string_append_c(found->details, '\n');
    } else if (found->count == DETAILS_MAX + 1) {
        g_string_append(found->details, "and more\n");
    }
}
