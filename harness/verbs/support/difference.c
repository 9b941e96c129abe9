#include "harness/verbs/support/difference.h"

#include "base/text.h"
#include "decoder/events/json.h"
#include "harness/scenario/stage/stage.h"
#include "proxy/rules/patterns/filter.h"

/* An event that lacks a field is further off than one with another value in it. */
enum distance { DISTANCE_OTHER_VALUE = 1, DISTANCE_ABSENT = 2 };

enum { SHOWN_SIZE_MAX = 200 };

static enum distance append_absence(GString *out, const struct wal_event *event)
{
    g_string_append_printf(out, "this %s has none", event_type_name(event->type));
    return DISTANCE_ABSENT;
}

static enum distance append_column(GString *out, const struct term *term,
                                   const struct wal_event *event)
{
    const struct value *value = term_value(term, event);
    if (!value || value->kind == VALUE_ABSENT)
        return append_absence(out, event);
    if (value->kind == VALUE_UNCHANGED)
        g_string_append(out, "it is unchanged, and was not sent");
    else
        json_append_value(g_string_append(out, "it is "), *value);
    return DISTANCE_OTHER_VALUE;
}

static enum distance append_field(GString *out, const struct term *term,
                                  const struct wal_event *event)
{
    if (!field_is_present(term->field, event))
        return append_absence(out, event);
    if (term->field->kind == FIELD_ROW)
        return append_column(out, term, event);
    if (term->field->kind == FIELD_TEXT)
        json_append_string(g_string_append(out, "it is "), field_text(term->field, event));
    else if (field_is_scalar(term->field))
        field_append(g_string_append(out, "it is "), term->field, event);
    else
        g_string_append(out, "that is not among them");
    return DISTANCE_OTHER_VALUE;
}

static enum distance append_actual(GString *out, const char *text, const struct filter *filter,
                                   const struct wal_event *event)
{
    if (filter->term.field)
        return append_field(out, &filter->term, event);
    if (g_ascii_strncasecmp(text, "table=", strlen("table=")) != 0 || !event->table.at) {
        g_string_append_printf(out, "this %s does not fit", event_type_name(event->type));
        return DISTANCE_ABSENT;
    }
    g_string_append_printf(out, "it is %.*s.%.*s", SPAN_FORMAT(event->schema),
                           SPAN_FORMAT(event->table));
    return DISTANCE_OTHER_VALUE;
}

unsigned describe_difference(GString *out, const struct expectation *expectation,
                             const struct reader *reader, const struct wal_event *event)
{
    const struct pattern *pattern = &expectation->pattern;
    if (!types_include(pattern->types, event->type)) {
        g_string_append_printf(out, "\ndiffers:  the type, which is %s and not %s",
                               event_type_name(event->type), pattern->target);
        return ANOTHER_TYPE;
    }
    const struct origin origin = { reader->slot, READER_APPLICATION };
    unsigned distance = 0;
    for (guint i = 0; i < pattern->filters->len; i++) {
        const struct filter *filter = &g_array_index(pattern->filters, struct filter, i);
        if (filter->holds(filter, &origin, event))
            continue;
        const char *text = expectation->filter_texts->pdata[i];
        g_autoptr(GString) actual = g_string_new(NULL);
        distance += append_actual(actual, text, filter, event);
        append_shortened(g_string_append(out, "\ndiffers:  "), text, SHOWN_SIZE_MAX);
        append_shortened(g_string_append(out, ", but "), actual->str, SHOWN_SIZE_MAX);
    }
    return distance;
}
