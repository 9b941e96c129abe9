#include "proxy/rules/patterns/filter.h"

static bool field_holds(const struct filter *filter, const struct origin *origin G_GNUC_UNUSED,
                        const struct wal_event *event)
{
    return term_holds(&filter->term, event);
}

static bool table_holds(const struct filter *filter, const struct origin *origin G_GNUC_UNUSED,
                        const struct wal_event *event)
{
    return table_has_name(event->schema, event->table, filter->term.text) ||
           event_truncates(event, filter->term.text);
}

static bool slot_holds(const struct filter *filter, const struct origin *origin,
                       const struct wal_event *event G_GNUC_UNUSED)
{
    return g_strcmp0(origin->slot, filter->term.text) == 0;
}

static bool app_holds(const struct filter *filter, const struct origin *origin,
                      const struct wal_event *event G_GNUC_UNUSED)
{
    return g_strcmp0(origin->application, filter->term.text) == 0;
}

bool filter_excludes_table(const struct filter *filter, const struct origin *origin,
                           const struct relation *relation)
{
    if (filter->holds == table_holds)
        return !table_has_name(relation->schema, relation->table, filter->term.text);
    bool tests_origin = filter->holds == slot_holds || filter->holds == app_holds;
    return tests_origin && !filter->holds(filter, origin, NULL);
}

static bool xid_holds(const struct filter *filter, const struct origin *origin G_GNUC_UNUSED,
                      const struct wal_event *event)
{
    return term_holds(&filter->term, event) ||
           (event->top_xid && event->top_xid == filter->term.number);
}

static bool from_holds(const struct filter *filter, const struct origin *origin G_GNUC_UNUSED,
                       const struct wal_event *event)
{
    return event->from == filter->term.number;
}

static bool regex_finds(const struct filter *filter, struct span text)
{
    const char *subject = text.size ? (const char *)text.at : "";
    bool is_utf8 = g_utf8_validate_len(subject, text.size, NULL);
    const GRegex *regex = is_utf8 ? filter->text_regex : filter->byte_regex;
    return regex && g_regex_match_full(regex, subject, (gssize)text.size, 0, 0, NULL, NULL);
}

static bool regex_finds_in_row(const struct filter *filter, const struct row *row)
{
    for (size_t i = 0; i < row->count; i++) {
        if (row->values[i].bytes.at && regex_finds(filter, row->values[i].bytes))
            return true;
    }
    return false;
}

static bool match_holds(const struct filter *filter, const struct origin *origin G_GNUC_UNUSED,
                        const struct wal_event *event)
{
    for (const struct field *field = event_fields; field->name; field++) {
        if (!field_is_present(field, event))
            continue;
        if (field->kind == FIELD_TEXT && regex_finds(filter, field_text(field, event)))
            return true;
        if (field->kind == FIELD_ROW && regex_finds_in_row(filter, field_row(field, event)))
            return true;
    }
    return false;
}

static bool parse_text(struct filter *filter, const struct words *words G_GNUC_UNUSED,
                       const struct word *word, GError **error G_GNUC_UNUSED)
{
    filter->term.text = g_strdup(word->value);
    return true;
}

static bool parse_field(struct filter *filter, const struct words *words, const struct word *word,
                        GError **error)
{
    if (!term_parse(&filter->term, term_find_field(word, EVENTS_ALL), words, word, error))
        return false;
    if (filter->term.direction)
        return words_reject_value(words, word, error, POSITION_EXPECTED);
    return true;
}

static bool parse_side(struct filter *filter, const struct words *words, const struct word *word,
                       GError **error)
{
    for (enum side side = SIDE_CLIENT; side <= SIDE_SERVER; side++) {
        filter->term.number = side;
        if (g_ascii_strcasecmp(word->value, side_name(side)) == 0)
            return true;
    }
    return words_reject_value(words, word, error, "client or server");
}

static bool parse_regex(struct filter *filter, const struct words *words, const struct word *word,
                        GError **error)
{
    g_autoptr(GError) cause = NULL;
    filter->text_regex = g_regex_new(word->value, 0, 0, &cause);
    if (!filter->text_regex)
        return words_reject(words, word, error, "%s", cause->message);
    filter->byte_regex = g_regex_new(word->value, G_REGEX_RAW, 0, NULL);
    return true;
}

#define WITH_TABLE (EVENTS_CHANGE | EVENTS(RELATION) | EVENTS(COPY))
#define WITH_XID (EVENTS_DATA & ~EVENTS(RAW))
#define WITH_GID (EVENTS_TXN_BODY | EVENTS_TWO_PHASE)
#define WITH_TEXT (WITH_GID | EVENTS(RAW) | EVENTS(COPY) | EVENTS(QUERY) | EVENTS(CONNECT))

static const struct filter_kind {
    const char *name;
    event_types types;
    enum filter_scope scope;
    bool (*parse)(struct filter *, const struct words *, const struct word *, GError **);
    bool (*holds)(const struct filter *, const struct origin *, const struct wal_event *);
} kinds[] = {
    { "table", WITH_TABLE, SCOPE_HEAD, parse_text, table_holds },
    { "slot", EVENTS_ALL & ~EVENTS(CONNECT), SCOPE_TRANSACTION, parse_text, slot_holds },
    { "app", EVENTS_ALL, SCOPE_TRANSACTION, parse_text, app_holds },
    { "xid", WITH_XID, SCOPE_TRANSACTION, parse_field, xid_holds },
    { "gid", WITH_GID, SCOPE_TRANSACTION, parse_field, field_holds },
    { "from", EVENTS(OTHER), SCOPE_TRANSACTION, parse_side, from_holds },
    { "match", WITH_TEXT, SCOPE_WHOLE, parse_regex, match_holds },
};

static bool find_kind(const struct word *word, event_types types, struct filter_kind *kind)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        *kind = kinds[i];
        if ((kind->types & types) && g_ascii_strcasecmp(kind->name, word->key) == 0)
            return true;
    }
    const struct field *field = term_find_field(word, types);
    if (!field)
        return false;
    enum filter_scope scope = field->traits & FIELD_IN_HEAD ? SCOPE_HEAD : SCOPE_WHOLE;
    *kind = (struct filter_kind){ field->name, field->found_in, scope, parse_field, field_holds };
    return true;
}

/* A row's field is offered with the column that the word named, as "new.id" for "nwe.id". */
static GPtrArray *valid_keys(const struct word *word, event_types types,
                             const GPtrArray *other_keys)
{
    GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; other_keys && i < other_keys->len; i++)
        g_ptr_array_add(keys, g_strdup(other_keys->pdata[i]));
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (kinds[i].types & types)
            g_ptr_array_add(keys, g_strdup(kinds[i].name));
    }
    for (const struct field *field = event_fields; field->name; field++) {
        if ((field->found_in & types) &&
            !g_ptr_array_find_with_equal_func(keys, field->name, g_str_equal, NULL))
            g_ptr_array_add(keys, term_key_like(field, word));
    }
    return keys;
}

bool filter_parse(struct filter *filter, const struct pattern *pattern, const struct words *words,
                  const struct word *word, const GPtrArray *other_keys, GError **error)
{
    *filter = (struct filter){ 0 };
    struct filter_kind kind;
    if (!find_kind(word, pattern->types, &kind)) {
        if (find_kind(word, EVENTS_ALL, &kind))
            return words_reject(words, word, error, "%s has no %s, so this would never match",
                                pattern->target, kind.name);
        g_autoptr(GPtrArray) keys = valid_keys(word, pattern->types, other_keys);
        return words_reject_unknown(words, word, error, "key", keys);
    }
    if (!word->value)
        return words_reject_bare(words, word, error);
    filter->holds = kind.holds;
    filter->scope = kind.scope;
    return kind.parse(filter, words, word, error);
}

void filter_clear(void *data)
{
    struct filter *filter = data;
    term_clear(&filter->term);
    g_clear_pointer(&filter->text_regex, g_regex_unref);
    g_clear_pointer(&filter->byte_regex, g_regex_unref);
}
