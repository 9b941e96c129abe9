#include "proxy/rules/patterns/misfit.h"

#include "proxy/rules/patterns/filter.h"

/* These are in every event of their types or in none, unlike a gid or a row's key. */
static bool is_all_or_nothing(const struct field *field)
{
    return field->kind <= FIELD_FLAG && field->offset != offsetof(struct wal_event, top_xid);
}

static char *field_misfit(const struct field *field, const char *plugin,
                          const struct wal_event *event)
{
    if (field->offset == offsetof(struct wal_event, old))
        return g_strdup_printf("%s does not tell a whole old row from a key; use key.COLUMN",
                               plugin);
    if (!types_include(field->found_in, event->type) || field_is_present(field, event) ||
        !is_all_or_nothing(field))
        return NULL;
    return g_strdup_printf("in this stream, %s gives %s no %s", plugin,
                           event_type_name(event->type), field->name);
}

char *pattern_misfit(const struct pattern *pattern, const struct stream *stream,
                     const struct wal_event *event)
{
    const struct plugin *plugin = stream->plugin;
    if (!(pattern->types & (stream_sends(stream) | ~EVENTS_DATA)))
        return plugin ? g_strdup_printf("in this stream, %s sends no %s", plugin->name,
                                        pattern->target)
                      : g_strdup("walfault does not know the plugin, so its messages are only "
                                 "\"raw\" and \"data\"");
    char *reason = NULL;
    bool can_tell = event->payload.at && types_include(pattern->types, event->type);
    for (guint i = 0; can_tell && !reason && i < pattern->filters->len; i++) {
        const struct field *field = g_array_index(pattern->filters, struct filter, i).term.field;
        reason = field ? field_misfit(field, plugin->name, event) : NULL;
    }
    return reason;
}
