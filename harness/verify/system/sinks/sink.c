#include "harness/verify/system/sinks/sink.h"

enum { READ_PAUSE_US = 3000 };

extern const struct sink_kind sink_stdout, sink_file, sink_http, sink_postgres, sink_command;

static const struct sink_kind *const kinds[] = {
    &sink_stdout, &sink_file, &sink_http, &sink_postgres, &sink_command,
};

const struct sink_kind *sink_kind_for(const struct settings *settings, GError **error)
{
    const char *names[G_N_ELEMENTS(kinds) + 1] = { NULL };
    const struct sink_kind *kind = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        names[i] = kinds[i]->name;
        kind = g_ascii_strcasecmp(names[i], settings->sink) == 0 ? kinds[i] : kind;
    }
    if (!check_choice("sink", settings->sink, names, error))
        settings_locate(settings, "sink", error);
    for (const struct verify_option *option = verify_options; kind && option->name; option++) {
        if (option->sink && settings_given(settings, option->name) &&
            !g_str_equal(option->sink, kind->name)) {
            settings_set_error(settings, option->name, error,
                               "this goes with the %s sink, but the sink is %s", option->sink,
                               kind->name);
            return NULL;
        }
    }
    return kind && (!kind->check || kind->check(settings, error)) ? kind : NULL;
}

struct sink *sink_open(struct servers *servers, struct consumer_env *env, struct recorder *recorder,
                       const GPtrArray *parts, GError **error)
{
    const struct trial_context *context = servers->context;
    struct sink *sink = g_malloc0(context->sink->size);
    *sink = (struct sink){ .kind = context->sink,
                           .servers = servers,
                           .env = env,
                           .recorder = recorder,
                           .settings = context->settings,
                           .parts = parts,
                           .loop = context->loop,
                           .held = g_array_new(false, false, sizeof(unsigned)) };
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
    g_array_unref(sink->held);
    g_clear_error(&sink->failure);
    g_free(sink);
}

void sink_set_group(struct sink *sink, pid_t group)
{
    sink->group = group;
}

void sink_set_breakpoint(struct sink *sink, const struct fault *fault)
{
    g_assert(sink->action == SINK_PASSES);
    sink->action = fault->place == PLACE_DELIVERY        ? SINK_STOPS_AFTER
                   : fault->kind->traits & FAULT_REFUSES ? SINK_REFUSES
                                                         : SINK_HOLDS;
    sink->refusal = fault->kind->refusal.code ? &fault->kind->refusal : NULL;
    sink->keeps_refusing = sink->action == SINK_REFUSES && (fault->is_patient || sink->refusal);
    sink->lands_late = fault->kind->traits & FAULT_LANDS_LATE;
    sink->countdown = fault->nth;
    RECORD(sink->recorder, FACT_SINK_SET, .name = fault->kind->name, .place = fault->place,
           .value = fault->nth, .flags = fault->is_patient ? FLAG_PATIENT : 0);
    sink->first_rank = sink->action == SINK_HOLDS && fault->nth == 1
                           ? recorder_state(sink->recorder)->sendings + 1
                           : UINT_MAX;
    if (sink->kind->set)
        sink->kind->set(sink);
}

void sink_release(struct sink *sink, bool finishes)
{
    if (sink->action == SINK_PASSES)
        return;
    sink->action = SINK_PASSES;
    sink->is_hit = sink->lands_late = false;
    sink->kind->release(sink, finishes);
}

void sink_fail(struct sink *sink, GError *error)
{
    g_propagate_error(sink->failure ? NULL : &sink->failure, error);
}

bool sink_read(struct sink *sink, GError **error)
{
    if (sink->failure) {
        g_propagate_error(error, g_error_copy(sink->failure));
        return false;
    }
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
    else if (started_us - sink->failing_since_us >
             sink->settings->patience_us / FAILING_READS_DIVISOR)
        g_propagate_error(error, g_steal_pointer(&cause));
    return is_fresh;
}

static bool holds(struct span text, const char *part)
{
    return memmem(text.at, text.size, part, strlen(part));
}

static void record_wrong_forms(struct sink *sink, struct span text)
{
    for (const struct value_form *form = value_forms; form->right; form++) {
        unsigned bit = 1U << (form - value_forms);
        if (!(sink->wrong_forms & bit) && holds(text, form->wrong) && !holds(text, form->right)) {
            sink->wrong_forms |= bit;
            RECORD(sink->recorder, FACT_WRONG_FORM, .name = form->right, .text = form->wrong);
        }
    }
}

GArray *sink_append_tokens(struct sink *sink, GArray *tokens, struct span text)
{
    tokens = tokens ? tokens : g_array_new(false, false, sizeof(unsigned));
    if (sink->recorder->history->terms.is_builtin && !sink->kind->compare &&
        recorder_find_token(sink->recorder, &(struct span){ text.at, text.size }, &(unsigned){ 0 }))
        record_wrong_forms(sink, text);
    for (unsigned token = 0; recorder_find_token(sink->recorder, &text, &token);)
        g_array_append_val(tokens, token);
    return tokens;
}

bool sink_record(struct sink *sink, struct span text)
{
    if (!sink->recorder->history->is_full)
        sink_append_tokens(sink, sink->held, text);
    return record_tokens(sink->recorder, FACT_DELIVERED, text) > 0;
}

static int compare_tokens(const void *a, const void *b)
{
    return (*(const unsigned *)a > *(const unsigned *)b) -
           (*(const unsigned *)a < *(const unsigned *)b);
}

/* In a sink that keeps order, all after the first difference is removed and delivered anew. */
void sink_record_contents(struct sink *sink, GArray *tokens)
{
    g_autoptr(GArray) held = sink->held;
    bool keeps_order = sink->kind->keeps_order;
    bool has_differed = false;
    sink->held = tokens;
    if (!keeps_order)
        g_array_sort(tokens, compare_tokens);
    for (guint i = 0, j = 0; i < held->len || j < tokens->len;) {
        unsigned old = i < held->len ? g_array_index(held, unsigned, i) : NO_TOKEN;
        unsigned new = j < tokens->len ? g_array_index(tokens, unsigned, j) : NO_TOKEN;
        has_differed = old != new || (has_differed && keeps_order);
        bool is_removed = keeps_order ? old != NO_TOKEN : old < new;
        if (has_differed)
            RECORD(sink->recorder, is_removed ? FACT_REMOVED : FACT_DELIVERED,
                   .token = is_removed ? old : new, .count = 1);
        i += !has_differed || is_removed;
        j += !has_differed || !is_removed;
    }
}

bool sink_counts_down(struct sink *sink, enum sink_action action)
{
    if (sink->action != action || sink->is_hit)
        return sink->action == action && sink->keeps_refusing;
    sink->is_hit = --sink->countdown == 0;
    recorder_note_activity(sink->recorder);
    return sink->is_hit;
}

void sink_hit(struct sink *sink)
{
    sink->is_hit = true;
}

unsigned sink_earliest_sent(const struct sink *sink, struct span text)
{
    unsigned rank = UINT_MAX;
    for (unsigned token = 0;
         sink->action != SINK_PASSES && recorder_find_token(sink->recorder, &text, &token);)
        rank = MIN(rank, state_change(recorder_state(sink->recorder), token)->send_rank);
    return rank;
}

char *sink_advertise(const struct sink *sink, uint16_t port)
{
    return address_format(&(struct address){ (char *)sink->settings->advertise, port });
}
