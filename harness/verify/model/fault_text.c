/* Faults as lines of text, and back. */
#include "harness/verify/model/faults.h"

#include "base/suggest.h"

const char *const place_names[PLACE_COUNT] = {
    "at start",        "after",         "inside",           "inside-header",
    "at ack",          "at delivery",   "holding delivery", "before write",
    "before truncate", "before rename", "before unlink",    "before sync",
};

static const char *message_word(enum event_type type)
{
    return type == EVENT_RAW ? "data" : event_type_name(type);
}

void fault_append(GString *out, const struct fault *fault)
{
    g_string_append_printf(out, "%s %s", fault->kind->name, place_names[fault->place]);
    if (places_include(PLACES_OF_MESSAGE, fault->place))
        g_string_append_printf(out, " %s", message_word(fault->message));
    if (fault->place != PLACE_START)
        g_string_append_printf(out, " %u", fault->nth);
    g_string_append_printf(out, " in %s%s", fault_part_name(fault),
                           fault->is_patient ? " patiently" : "");
}

static bool parse_place(struct fault *fault, const char *word, GError **error)
{
    g_autoptr(GPtrArray) valid = g_ptr_array_new();
    for (enum place place = PLACE_START; place < PLACE_COUNT; place++) {
        if (!places_include(fault->kind->places, place))
            continue;
        fault->place = place;
        if (g_str_equal(word, place_names[place]))
            return true;
        g_ptr_array_add(valid, (char *)place_names[place]);
    }
    g_autofree char *noun = g_strconcat("place for ", fault->kind->name, NULL);
    g_autofree char *message = unknown_word_message(noun, word, valid);
    return bad_input(error, "%s", message);
}

static bool parse_message(struct fault *fault, const char *word, GError **error)
{
    if (!places_include(PLACES_OF_MESSAGE, fault->place))
        return !*word || bad_input(error, "\"%s\" takes no message", place_names[fault->place]);
    const event_types allowed = (fault->part ? EVENTS_DATA : EVENTS(COPY)) |
                                (fault->part && fault->place != PLACE_AFTER ? 0 : EVENTS(QUERY));
    g_autoptr(GPtrArray) valid = g_ptr_array_new();
    for (enum event_type type = EVENT_BEGIN; type < EVENT_TYPE_COUNT; type++) {
        if (!types_include(allowed, type))
            continue;
        fault->message = type;
        if (g_str_equal(word, message_word(type)))
            return true;
        g_ptr_array_add(valid, (char *)message_word(type));
    }
    g_autofree char *message = unknown_word_message("message", word, valid);
    return bad_input(error, "%s", message);
}

static bool parse_part(struct fault *fault, const char *word, const struct workload *workload,
                       GError **error)
{
    if (g_str_equal(word, EXISTING_ROWS))
        return true;
    fault->part = g_str_equal(word, recovery_part.name) ? &recovery_part
                                                        : workload_find(workload, word, error);
    return fault->part;
}

static bool check_step(const struct fault *fault, GError **error)
{
    bool is_survey = fault->kind->traits & FAULT_IS_SURVEY;
    bool is_step = places_include(PLACES_AT_FILE | PLACES(DELIVERY), fault->place) ||
                   (fault->place == PLACE_AFTER && fault->message == EVENT_QUERY);
    return fault->part != &recovery_part || is_step || is_survey ||
           bad_input(error, "in a recovery, a fault comes \"after query N\", \"at delivery N\" or "
                            "before a call on a file, as in \"before write N\"");
}

bool fault_parse(struct fault *fault, const char *text, const struct workload *workload,
                 GError **error)
{
    static const char grammar[] = "^(\\S+) ((?:at |holding |before )?\\S+)(?: ([a-z_]+))?"
                                  "(?: ([1-9]\\d{0,6}))? in (\\S+)( patiently|)$";
    enum { KIND = 1, PLACE, MESSAGE, NTH, PART, PATIENTLY };
    g_autofree char *lower = g_strstrip(g_ascii_strdown(text, -1));
    g_auto(GStrv) words = g_regex_split_simple("\\s+", lower, G_REGEX_RAW, 0);
    g_autofree char *line = g_strjoinv(" ", words);
    g_autoptr(GRegex) regex = g_regex_new(grammar, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, line, 0, &match))
        return bad_input(
            error, "expected a fault such as \"kill after insert 2 in rows\", not \"%s\"", text);
    g_auto(GStrv) found = g_match_info_fetch_all(match);
    *fault = (struct fault){
        .kind = fault_kind_find(found[KIND], error),
        .nth = MAX(1, (unsigned)g_ascii_strtoull(found[NTH], NULL, 10)),
        .is_patient = *found[PATIENTLY],
    };
    return fault->kind && parse_place(fault, found[PLACE], error) &&
           parse_part(fault, found[PART], workload, error) &&
           parse_message(fault, found[MESSAGE], error) && check_step(fault, error);
}
