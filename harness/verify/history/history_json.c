/* A history as JSON lines, and back. Members that are zero are left out. */
#include "harness/verify/history/history.h"

#include "decoder/events/json_writer.h"
#include "decoder/events/scalars.h"
#include "harness/verify/model/tokens.h"
#include "proxy/control/document.h"

/* Over a century. Sums of a few such numbers cannot overflow. */
#define NUMBER_MAX (INT64_C(1) << 52)

enum field_type { TEXT, NUMBER, SMALL, BOOLEAN, POSITION, PROMISE, OP, PLACE, PROBLEM };

struct json_field {
    const char *name;
    enum field_type type;
    size_t offset;
};

#define TERM(name, type)                                                                           \
    {                                                                                              \
#name, type, offsetof(struct terms, name)                                                  \
    }
#define FACT(name, type)                                                                           \
    {                                                                                              \
#name, type, offsetof(struct fact, name)                                                   \
    }

static const struct json_field term_fields[] = {
    TERM(title, TEXT),
    TERM(nonce, TEXT),
    TERM(sink, TEXT),
    TERM(postgres, TEXT),
    TERM(promise, PROMISE),
    TERM(advice, PROBLEM),
    TERM(patience_us, NUMBER),
    TERM(grace_us, NUMBER),
    TERM(is_builtin, BOOLEAN),
    TERM(copies_rows, BOOLEAN),
    TERM(compares_rows, BOOLEAN),
    TERM(keeps_order, BOOLEAN),
    TERM(is_brief, BOOLEAN),
    TERM(is_batch, BOOLEAN),
    TERM(holds_rows, BOOLEAN),
    TERM(has_baseline, BOOLEAN),
    TERM(exits_by_itself, BOOLEAN),
    TERM(sentinel_unit, NUMBER),
    TERM(greatest_unit, NUMBER),
    TERM(delay_us, NUMBER),
    TERM(startup_us, NUMBER),
    TERM(workload_us, NUMBER),
    { 0 },
};

static const struct json_field fact_fields[] = {
    FACT(at_us, NUMBER),
    FACT(part, TEXT),
    FACT(op, OP),
    FACT(name, TEXT),
    FACT(place, PLACE),
    FACT(lsn, POSITION),
    FACT(end_lsn, POSITION),
    FACT(xid, SMALL),
    FACT(subxid, SMALL),
    FACT(token, SMALL),
    FACT(count, SMALL),
    FACT(text, TEXT),
    { 0 },
};

static const struct {
    const char *name;
    const char *actor;
    struct json_field fields[3];
} kinds[] = {
#define X(kind, name, actor, first, second)                                                        \
    { name,                                                                                        \
      actor,                                                                                       \
      { { first, NUMBER, offsetof(struct fact, value) },                                           \
        { second, NUMBER, offsetof(struct fact, other) } } },
    FACT_KINDS(X)
#undef X
};

static const char *const flag_names[] = {
    "maybe_unpublished", "overwritten", "committed", "aborted",    "copied",
    "shares_lsn",        "unchanged",   "streamed",  "ours",       "patient",
    "missed_place",      "keyless",     "staged",    "unreadable", "polled",
};
G_STATIC_ASSERT(1 << G_N_ELEMENTS(flag_names) == FLAG_NEXT);

/* Returns NULL past the last one. */
static const char *word_of(enum field_type type, unsigned value)
{
    if (type == PROBLEM)
        return value < PROBLEM_COUNT ? problems[value].name : NULL;
    if (type == OP)
        return value < EVENT_TYPE_COUNT ? event_type_name(value) : NULL;
    return type == PROMISE ? promise_names[value] : value < PLACE_COUNT ? place_names[value] : NULL;
}

static void put_fields(GString *out, const struct json_field *fields, const void *object)
{
    for (const struct json_field *field = fields; field->name; field++) {
        const void *at = (const char *)object + field->offset;
        if (field->type == TEXT)
            json_put_text(out, field->name, *(const char *const *)at);
        else if (field->type == NUMBER && *(const int64_t *)at)
            json_put_count(out, field->name, *(const uint64_t *)at);
        else if (field->type == SMALL && *(const unsigned *)at)
            json_put_count(out, field->name, *(const unsigned *)at);
        else if (field->type == BOOLEAN && *(const bool *)at)
            json_put_boolean(out, field->name, true);
        else if (field->type == POSITION && *(const uint64_t *)at)
            json_put_text(out, field->name, lsn_text(*(const uint64_t *)at).text);
        else if (field->type == PROMISE || (field->type > PROMISE && *(const unsigned *)at))
            json_put_text(out, field->name, word_of(field->type, *(const unsigned *)at));
    }
}

char *history_as_json(const struct history *history)
{
    GString *out = g_string_new("{");
    json_put_count(out, "version", HISTORY_VERSION);
    put_fields(out, term_fields, &history->terms);
    for (guint i = 0; i < history->facts->len; i++) {
        struct fact fact = *history_fact(history, i);
        fact.at_us -= history_fact(history, 0)->at_us;
        json_put_count(g_string_append(out, "}\n{"), "n", i + 1);
        json_put_text(out, "actor", kinds[fact.kind].actor);
        json_put_text(out, "kind", kinds[fact.kind].name);
        put_fields(out, fact_fields, &fact);
        put_fields(out, kinds[fact.kind].fields, &fact);
        for (size_t bit = 0; bit < G_N_ELEMENTS(flag_names); bit++) {
            if ((fact.flags >> bit) & 1)
                json_put_boolean(out, flag_names[bit], true);
        }
    }
    return g_string_free(g_string_append(out, "}\n"), false);
}

static bool read_value(const struct json_field *field, yajl_val value, void *at)
{
    const char *text = YAJL_GET_STRING(value);
    int64_t number = YAJL_IS_INTEGER(value) ? YAJL_GET_INTEGER(value) : -1;
    switch (field->type) {
    case TEXT:
        return (*(const char **)at = text) != NULL;
    case NUMBER:
        return (*(int64_t *)at = number) >= 0 && number <= NUMBER_MAX;
    case SMALL:
        return (*(unsigned *)at = (unsigned)number) == number;
    case BOOLEAN:
        return (*(bool *)at = YAJL_IS_TRUE(value)) || YAJL_IS_FALSE(value);
    case POSITION:
        return text && lsn_parse(text, at);
    default:
        for (unsigned *word = at; word_of(field->type, *word); ++*word) {
            if (g_strcmp0(text, word_of(field->type, *word)) == 0)
                return true;
        }
        return false;
    }
}

static bool read_fields(yajl_val line, const struct json_field *fields, void *object,
                        GError **error)
{
    for (const struct json_field *field = fields; field->name; field++) {
        yajl_val value = document_find(line, field->name);
        if (value && !read_value(field, value, (char *)object + field->offset))
            return bad_input(error, "\"%s\" has a value that it cannot have", field->name);
    }
    return true;
}

static struct history *read_terms(yajl_val line, GError **error)
{
    struct terms terms = { .title = "", .nonce = "", .sink = "", .postgres = "" };
    yajl_val version = document_find(line, "version");
    if (!YAJL_IS_INTEGER(version))
        set_error(error, STATUS_BAD_INPUT, "this is no history: its first line has no \"version\"");
    else if (YAJL_GET_INTEGER(version) != HISTORY_VERSION)
        set_error(error, STATUS_BAD_INPUT,
                  "its format has version %lld, and this walfault reads %d",
                  YAJL_GET_INTEGER(version), HISTORY_VERSION);
    else if (read_fields(line, term_fields, &terms, error))
        return history_new(terms);
    return NULL;
}

/* `tokens` counts those that have been written. */
static bool check_fact(const struct history *history, const struct fact *fact, unsigned *tokens,
                       GError **error)
{
    guint count = history->facts->len;
    bool writes = fact->kind == FACT_WRITTEN && fact->token == *tokens;
    if (count == FACTS_MAX)
        return bad_input(error, "a history has at most %d events", FACTS_MAX);
    if (count && fact->at_us < history_fact(history, count - 1)->at_us)
        return bad_input(error, "its time is earlier than that of the line before");
    if ((uint64_t)fact->token + fact->count > (writes ? TOKENS_MAX : *tokens) ||
        (fact->kind == FACT_WRITTEN && !writes))
        return bad_input(error,
                         "it names tokens that are not written in order; is a line missing?");
    *tokens += writes ? fact->count : 0;
    if (fact_is(fact, FACTS(WRITTEN) | FACTS(PART_BEGAN)) && !fact->part)
        return bad_input(error, "it lacks \"part\"");
    return !fact_is(fact, FACTS(FAULT) | FACTS(SINK_SET) | FACTS(PROBE)) ||
           fault_kind_find(fact->name ? fact->name : "", error);
}

static bool read_fact(struct history *history, yajl_val line, unsigned *tokens, GError **error)
{
    struct fact fact = { 0 };
    const char *name = YAJL_GET_STRING(document_find(line, "kind"));
    while (fact.kind < FACT_KIND_COUNT && g_strcmp0(name, kinds[fact.kind].name) != 0)
        fact.kind++;
    if (fact.kind == FACT_KIND_COUNT)
        return bad_input(error, "unknown kind of event \"%s\"", name ? name : "");
    for (size_t bit = 0; bit < G_N_ELEMENTS(flag_names); bit++)
        fact.flags |= (unsigned)YAJL_IS_TRUE(document_find(line, flag_names[bit])) << bit;
    if (!read_fields(line, fact_fields, &fact, error) ||
        !read_fields(line, kinds[fact.kind].fields, &fact, error) ||
        !check_fact(history, &fact, tokens, error))
        return false;
    history_seal(history);
    history_add(history, fact);
    return true;
}

static bool read_line(struct history **history, struct span text, unsigned *tokens, GError **error)
{
    g_autoptr(Document) line = document_parse(text, NULL);
    if (!YAJL_IS_OBJECT(line))
        return bad_input(error, "expected a JSON object on each line, as in a saved history");
    if (*history)
        return read_fact(*history, line, tokens, error);
    *history = read_terms(line, error);
    return *history != NULL;
}

struct history *history_parse(const char *origin, struct span text, GError **error)
{
    g_autoptr(History) history = NULL;
    unsigned tokens = 0;
    unsigned number = 1;
    bool has_mark = text.size >= 3 && memcmp(text.at, "\xef\xbb\xbf", 3) == 0;
    for (size_t start = has_mark ? 3 : 0, end = 0; start < text.size; start = end + 1, number++) {
        const uint8_t *found = memchr(text.at + start, '\n', text.size - start);
        end = found ? (size_t)(found - text.at) : text.size;
        while (start < end && g_ascii_isspace(text.at[start]))
            start++;
        if (start < end &&
            !read_line(&history, (struct span){ text.at + start, end - start }, &tokens, error)) {
            g_prefix_error(error, "%s:%u: ", origin, number);
            return NULL;
        }
    }
    if (!history)
        set_error(error, STATUS_BAD_INPUT, "%s: it is empty", origin);
    return g_steal_pointer(&history);
}
