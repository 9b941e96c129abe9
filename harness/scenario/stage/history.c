#include "harness/scenario/stage/history.h"

#include "base/suggest.h"
#include "base/text.h"
#include "decoder/events/json.h"
#include "decoder/events/scalars.h"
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

/* Returns what is wanted of an event, or NULL if it has none. */
typedef char *(*extractor)(const struct wal_event *event, const void *context);

/* How far one look-up has read one reader's messages, and the last match among them. */
struct search {
    struct stream *stream;
    guint next;
    uint64_t passed;
    char *value;
};

static void search_free(void *data)
{
    struct search *search = data;
    stream_free(search->stream);
    g_free(search->value);
    g_free(search);
}

static struct search *search_for(struct reader *reader, const char *name)
{
    enum { SEARCHES_MAX = 64 };
    if (!reader->searches)
        reader->searches = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, search_free);
    struct search *search = g_hash_table_lookup(reader->searches, name);
    if (search)
        return search;
    if (g_hash_table_size(reader->searches) == SEARCHES_MAX)
        g_hash_table_remove_all(reader->searches);
    search = g_new0(struct search, 1);
    search->stream = stream_new_like(reader->stream);
    g_hash_table_insert(reader->searches, g_strdup(name), search);
    return search;
}

/* Returns the search whose match was passed last, or NULL if none has one. `slot` may be NULL. One
 * `name` always stands for the same pattern and extractor. */
static const struct search *find_last(const GPtrArray *readers, const char *slot, const char *name,
                                      const struct pattern *pattern, extractor extract,
                                      const void *context)
{
    const struct search *latest = NULL;
    for (guint i = 0; i < readers->len; i++) {
        struct reader *reader = readers->pdata[i];
        if ((slot && strcmp(reader->slot, slot) != 0) || !reader->taken)
            continue;
        struct search *search = search_for(reader, name);
        for (; search->next < reader->taken; search->next++) {
            const struct received *message =
                &g_array_index(reader->received, struct received, search->next);
            struct wal_event event;
            received_read(message, search->stream, &event);
            if (!message->passed || !reader_matches(reader, pattern, &event))
                continue;
            search->passed = message->passed;
            g_free(search->value);
            search->value = extract(&event, context);
        }
        latest = search->passed > (latest ? latest->passed : 0) ? search : latest;
    }
    return latest;
}

static char *extract_lsn(const struct wal_event *event, const void *context G_GNUC_UNUSED)
{
    return g_strdup(lsn_text(event->lsn).text);
}

bool history_find_lsn(const GPtrArray *readers, const char *slot, const char *text, uint64_t *lsn,
                      GError **error)
{
    g_auto(Pattern) pattern = { 0 };
    if (!parse_expectation(&pattern, text, error))
        return false;
    const struct search *found = find_last(readers, slot, text, &pattern, extract_lsn, NULL);
    return found ? lsn_parse(found->value, lsn)
                 : bad_input(error, "no earlier expect has passed \"%s\"", text);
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
};

static void lookup_clear(struct lookup *lookup)
{
    pattern_clear(&lookup->pattern);
    term_clear(&lookup->term);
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

static char *extract_value(const struct wal_event *event, const void *context)
{
    const struct term *term = context;
    const struct value *value = term->column ? term_value(term, event) : NULL;
    if (value && value->kind == VALUE_TEXT)
        return g_strdup_printf("%.*s", SPAN_FORMAT(value->bytes));
    if (term->column || !field_is_present(term->field, event))
        return NULL;
    GString *text = g_string_new(NULL);
    field_append(text, term->field, event);
    return g_string_free(text, false);
}

bool history_append_field(const GPtrArray *readers, const char *name, GString *out, GError **error)
{
    g_auto(Lookup) lookup = { 0 };
    if (!parse_lookup(&lookup, name, error))
        return false;
    const struct search *found =
        find_last(readers, NULL, name, &lookup.pattern, extract_value, &lookup.term);
    if (!found)
        return bad_input(error, "${%s}: no earlier expect has passed any %s", name,
                         lookup.pattern.target);
    if (!found->value)
        return fail(error, "${%s}: the last %s has no text for that", name, lookup.pattern.target);
    g_string_append(out, found->value);
    return true;
}
