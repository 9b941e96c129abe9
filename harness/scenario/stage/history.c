#include "harness/scenario/stage/history.h"

#include "base/suggest.h"
#include "base/text.h"
#include "decoder/events/json.h"
#include "harness/scenario/stage/stage.h"

bool parse_received_target(struct pattern *pattern, struct words *words, GError **error)
{
    const struct word *target = words_peek(words);
    return pattern_parse_target(pattern, words, error) &&
           ((pattern->types & (EVENTS_DATA | EVENTS(KEEPALIVE))) ||
            words_reject(words, target, error, "a reader never receives %s", pattern->target));
}

bool parse_expectation(struct pattern *pattern, const char *text, GError **error)
{
    g_autoptr(Words) words = words_split(text, error);
    if (!words || !parse_received_target(pattern, words, error))
        return false;
    for (const struct word *word; (word = words_take(words));) {
        if (!pattern_parse_filter(pattern, words, word, NULL, error))
            return false;
    }
    return true;
}

bool reader_matches(const struct reader *reader, const struct pattern *pattern,
                    const struct wal_event *event)
{
    return pattern_matches(pattern, &(struct origin){ reader->slot, READER_APPLICATION }, event);
}

typedef void (*visitor)(const struct wal_event *event, void *context);

/* Visits matching events, each later than the one before, ending with the last that was passed.
 * Returns whether there was any. `slot` may be NULL. */
static bool visit_matches(const GPtrArray *readers, const char *slot, const struct pattern *pattern,
                          visitor visit, void *context)
{
    uint64_t latest = 0;
    for (guint i = 0; i < readers->len; i++) {
        const struct reader *reader = readers->pdata[i];
        if (slot && strcmp(reader->slot, slot) != 0)
            continue;
        g_autoptr(Stream) stream = stream_new_like(reader->stream);
        for (guint j = 0; j < reader->taken; j++) {
            const struct received *message = &g_array_index(reader->received, struct received, j);
            struct wal_event event;
            received_read(message, stream, &event);
            if (message->passed > latest && reader_matches(reader, pattern, &event)) {
                latest = message->passed;
                visit(&event, context);
            }
        }
    }
    return latest > 0;
}

static void note_lsn(const struct wal_event *event, void *lsn)
{
    *(uint64_t *)lsn = event->lsn;
}

bool history_find_lsn(const GPtrArray *readers, const char *slot, const struct pattern *pattern,
                      uint64_t *lsn)
{
    return visit_matches(readers, slot, pattern, note_lsn, lsn);
}

void history_append_recent(const struct reader *reader, GString *out)
{
    enum { SHOWN_EVENTS = 6, SHOWN_EVENT_SIZE_MAX = 300 };
    guint first = reader->taken;
    for (guint shown = 0; first > 0 && shown < SHOWN_EVENTS;)
        shown += g_array_index(reader->received, struct received, --first).passed != 0;

    g_autoptr(Stream) stream = stream_new_like(reader->stream);
    g_autoptr(GString) lines = g_string_new(NULL);
    g_autoptr(GString) json = g_string_new(NULL);
    for (guint i = 0; i < reader->taken; i++) {
        const struct received *message = &g_array_index(reader->received, struct received, i);
        struct wal_event event;
        received_read(message, stream, &event);
        if (i < first || !message->passed)
            continue;
        json_append_event(g_string_truncate(json, 0), &event);
        append_shortened(g_string_append(lines, "  "), json->str, SHOWN_EVENT_SIZE_MAX);
        g_string_append_c(lines, '\n');
    }
    if (lines->len)
        g_string_append_printf(out, "last events taken from the slot %s:\n%s", reader->slot,
                               lines->str);
}

struct lookup {
    struct pattern pattern;
    struct term term;
    GString *value; /* NULL if the last such event has none */
};

static void lookup_clear(struct lookup *lookup)
{
    pattern_clear(&lookup->pattern);
    term_clear(&lookup->term);
    if (lookup->value)
        g_string_free(lookup->value, true);
}

typedef struct lookup Lookup;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lookup, lookup_clear)

static bool parse_lookup(struct lookup *lookup, const char *name, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(name, ".", 3);
    if (!parse_expectation(&lookup->pattern, parts[0], error))
        return false;
    const struct field *field = field_find(parts[1], lookup->pattern.types);
    if (field &&
        (field->kind == FIELD_ROW ? parts[2] != NULL : field_is_scalar(field) && !parts[2])) {
        lookup->term = (struct term){ .field = field, .column = g_strdup(parts[2]) };
        return true;
    }
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    const struct word word = { .key = strchr(name, '.') + 1 };
    for (field = event_fields; field->name; field++) {
        if ((field->found_in & lookup->pattern.types) &&
            (field->kind == FIELD_ROW || field_is_scalar(field)))
            g_ptr_array_add(names, term_key_like(field, &word));
    }
    g_autofree char *message = unknown_word_message("field", word.key, names);
    return bad_input(error, "${%s}: %s", name, message);
}

bool history_check_reference(const char *name, GError **error)
{
    g_auto(Lookup) lookup = { 0 };
    return parse_lookup(&lookup, name, error);
}

static void note_value(const struct wal_event *event, void *context)
{
    struct lookup *lookup = context;
    const struct term *term = &lookup->term;
    if (lookup->value)
        g_string_free(g_steal_pointer(&lookup->value), true);
    const struct value *value = term->column ? term_value(term, event) : NULL;
    if (value && value->kind == VALUE_TEXT) {
        append_span(lookup->value = g_string_new(NULL), value->bytes);
    } else if (!term->column && field_is_present(term->field, event)) {
        field_append(lookup->value = g_string_new(NULL), term->field, event);
    }
}

bool history_append_field(const GPtrArray *readers, const char *name, GString *out, GError **error)
{
    g_auto(Lookup) lookup = { 0 };
    if (!parse_lookup(&lookup, name, error))
        return false;
    if (!visit_matches(readers, NULL, &lookup.pattern, note_value, &lookup))
        return bad_input(error, "${%s}: no earlier expect has passed any %s", name,
                         lookup.pattern.target);
    if (!lookup.value)
        return fail(error, "${%s}: the last %s has no text for that", name, lookup.pattern.target);
    g_string_append(out, lookup.value->str);
    return true;
}
