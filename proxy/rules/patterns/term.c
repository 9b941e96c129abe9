#include "proxy/rules/patterns/term.h"

#include "base/units.h"
#include "decoder/events/scalars.h"

static uint64_t shift_position(uint64_t lsn, int direction, uint64_t distance)
{
    if (direction < 0)
        return lsn - MIN(lsn, distance);
    return lsn + MIN(UINT64_MAX - lsn, distance);
}

static bool parse_offset(const char *text, int *direction, uint64_t *distance)
{
    *direction = (*text == '+') - (*text == '-');
    return *direction && parse_size(text + 1 + strspn(text + 1, " "), distance);
}

bool parse_position(const char *text, uint64_t *lsn)
{
    *lsn = 0;
    const char *rest = strcmp(text, "0") == 0 ? "" : lsn_scan(text, lsn);
    if (!rest || !*rest)
        return rest != NULL;
    int direction = 0;
    uint64_t distance = 0;
    if (!parse_offset(rest + strspn(rest, " "), &direction, &distance))
        return false;
    *lsn = shift_position(*lsn, direction, distance);
    return true;
}

const struct field *term_find_field(const struct word *word, event_types types)
{
    g_autofree char *name = g_strndup(word->key, strcspn(word->key, "."));
    return field_find(name, types);
}

char *term_key_like(const struct field *field, const struct word *word)
{
    const char *dot = strchr(word->key, '.');
    const char *column = dot ? dot : ".COLUMN";
    return g_strconcat(field->name, field->kind == FIELD_ROW ? column : "", NULL);
}

/* Returns NULL, or what the value should have been. */
static const char *parse_value(struct term *term, const struct word *word)
{
    const char *text = word->value;
    bool flag = false;
    int64_t time = 0;
    switch (term->field->kind) {
    case FIELD_LSN:
        if (parse_offset(text, &term->direction, &term->number))
            return NULL;
        return parse_position(text, &term->number) ? NULL : POSITION_EXPECTED;
    case FIELD_NUMBER:
        return parse_count(text, &term->number) && term->number <= UINT32_MAX
                   ? NULL
                   : "a whole number up to 4294967295";
    case FIELD_TIME:
        if (!timestamp_parse(text, &time))
            return "a time such as 2026-01-05T10:00:00Z";
        term->number = (uint64_t)time;
        return NULL;
    case FIELD_FLAG:
        if (!parse_boolean(text, &flag))
            return BOOLEAN_EXPECTED;
        term->number = flag;
        return NULL;
    case FIELD_ROW:
        if (!word->quoted && g_ascii_strcasecmp(text, "null") == 0)
            return NULL;
        break;
    default:
        break;
    }
    term->text = g_strdup(text);
    return NULL;
}

bool term_parse(struct term *term, const struct field *field, const struct words *words,
                const struct word *word, GError **error)
{
    *term = (struct term){ .field = field };
    const char *dot = strchr(word->key, '.');
    if (field->kind == FIELD_ROW && !(dot && dot[1]))
        return words_reject(words, word, error, "name a column, as in %s.id=7", field->name);
    if (field->kind != FIELD_ROW && dot)
        return words_reject(words, word, error, "%s is not a row, so it has no columns",
                            field->name);
    const char *expected = parse_value(term, word);
    if (expected)
        return words_reject_value(words, word, error, expected);
    term->column = dot ? g_strdup(dot + 1) : NULL;
    return true;
}

void term_clear(void *term)
{
    g_free(((struct term *)term)->column);
    g_free(((struct term *)term)->text);
}

bool table_has_name(struct span schema, struct span table, const char *name)
{
    struct span wanted = span_of_text(name);
    if (!table.at || span_equal(table, wanted))
        return table.at != NULL;
    return wanted.size == schema.size + 1 + table.size && name[schema.size] == '.' &&
           span_equal(span_first(wanted, schema.size), schema) &&
           span_equal(span_skip(wanted, schema.size + 1), table);
}

static struct value *find_value(const struct term *term, const struct wal_event *event,
                                const char *column)
{
    ssize_t index = event_find_column(event, span_of_text(column));
    return index < 0 ? NULL : event_row_value(event, field_row(term->field, event), (size_t)index);
}

struct value *term_value(const struct term *term, const struct wal_event *event)
{
    return find_value(term, event, term->column);
}

static bool value_is(const struct value *value, const char *text)
{
    if (!value || !text)
        return value && value->kind == VALUE_NULL;
    return value->kind == VALUE_TEXT && span_is(value->bytes, text);
}

bool event_truncates(const struct wal_event *event, const char *name)
{
    for (size_t i = 0; i < event->table_count; i++) {
        const struct relation *relation = event->tables[i].relation;
        if (relation && table_has_name(relation->schema, relation->table, name))
            return true;
    }
    return false;
}

bool term_holds(const struct term *term, const struct wal_event *event)
{
    const struct field *field = term->field;
    if (!field_is_present(field, event))
        return false;
    const struct value *value = NULL;
    switch (field->kind) {
    case FIELD_TEXT:
    case FIELD_IDENTITY:
        return span_is(field_text(field, event), term->text);
    case FIELD_ROW:
        return value_is(term_value(term, event), term->text);
    case FIELD_UNCHANGED:
        value = find_value(term, event, term->text);
        return value && value->kind == VALUE_UNCHANGED;
    case FIELD_COLUMNS:
        return event_find_column(event, span_of_text(term->text)) >= 0;
    case FIELD_TABLES:
        return event_truncates(event, term->text);
    default:
        return field_number(field, event) == term->number;
    }
}

bool term_assign(const struct term *term, struct wal_event *event)
{
    const struct field *field = term->field;
    if (!field_is_encoded(field, event))
        return false;
    if (field->kind == FIELD_ROW) {
        struct value *value = term_value(term, event);
        if (!value)
            return false;
        *value = (struct value){ term->text ? VALUE_TEXT : VALUE_NULL, span_of_text(term->text) };
    } else if (field->kind == FIELD_TEXT) {
        field_set_text(field, event, span_of_text(term->text));
    } else if (term->direction) {
        uint64_t shifted =
            shift_position(field_number(field, event), term->direction, term->number);
        field_set_number(field, event, shifted);
    } else {
        field_set_number(field, event, term->number);
    }
    return true;
}
