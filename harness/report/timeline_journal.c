/* Turns what a proxy's journal tells into moments. */
#include "harness/report/timeline.h"

#include "decoder/events/scalars.h"

#include <string.h>
#include <yajl_tree.h>

static const char *text_of(yajl_val record, const char *key)
{
    yajl_val value = yajl_tree_get(record, (const char *[]){ key, NULL }, yajl_t_string);
    return value ? value->u.string : NULL;
}

static uint64_t position_of(yajl_val record, const char *key)
{
    const char *text = text_of(record, key);
    uint64_t lsn = 0;
    return text && lsn_parse(text, &lsn) ? lsn : 0;
}

/* The first column is most often the key. */
static void append_row(GString *label, yajl_val record)
{
    static const char *const rows[] = { "new", "key", "old" };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        yajl_val row = yajl_tree_get(record, (const char *[]){ rows[i], NULL }, yajl_t_object);
        if (row && row->u.object.len) {
            const char *value = YAJL_GET_STRING(row->u.object.values[0]);
            g_string_append_printf(label, " %s=%.40s", row->u.object.keys[0],
                                   value ? value : "null");
            return;
        }
    }
}

/* A rule's fault comes just before the record of the message that it hit, which says the same. */
static void retract_fault(struct timeline *timeline, const char *fault)
{
    GArray *entries = timeline->entries;
    const struct timeline_entry *last =
        entries->len ? &g_array_index(entries, struct timeline_entry, entries->len - 1) : NULL;
    if (last && last->kind == MOMENT_FAULT && last->from == PARTY_PROXY && last->count == 1 &&
        !last->omitted && *last->group && strstr(fault, last->group)) {
        g_array_set_size(entries, entries->len - 1);
        timeline->moments--;
    }
}

static enum fate fate_of(yajl_val record)
{
    if (yajl_tree_get(record, (const char *[]){ "dropped", NULL }, yajl_t_true))
        return FATE_DROPPED;
    return yajl_tree_get(record, (const char *[]){ "held", NULL }, yajl_t_true) ? FATE_HELD
                                                                                : FATE_FORWARDED;
}

static void add_record(struct timeline *timeline, yajl_val record, const char *type)
{
    bool is_ack = g_str_equal(type, "ack");
    const char *table = text_of(record, "table");
    g_autofree char *group = g_strjoin(" ", type, table, NULL);
    g_autoptr(GString) label = g_string_new(group);
    append_row(label, record);
    uint64_t position = position_of(record, is_ack ? "flush" : "lsn");
    if (is_ack || (position && !table))
        g_string_append_printf(label, " %s", lsn_text(position).text);
    const struct moment moment = {
        .kind = MOMENT_MESSAGE,
        .from = is_ack ? PARTY_CONSUMER : PARTY_PUBLISHER,
        .to = is_ack ? PARTY_PUBLISHER : PARTY_CONSUMER,
        .label = label->str,
        .group = group,
        .rules = text_of(record, "fault"),
        .fate = fate_of(record),
        .positions = { [LINE_SENT] = is_ack ? 0 : position,
                       [LINE_ACKNOWLEDGED] = is_ack ? position : 0 },
    };
    if (moment.rules)
        retract_fault(timeline, moment.rules);
    timeline_add(timeline, &moment);
}

void timeline_add_rule_fault(struct timeline *timeline, const char *rule, const char *victim)
{
    g_autofree char *label = timeline ? g_strdup_printf("\"%s\" hit %s", rule, victim) : NULL;
    timeline_add(timeline,
                 &(struct moment){ MOMENT_FAULT, PARTY_PROXY, .label = label, .group = rule });
}

void timeline_add_record(struct timeline *timeline, const char *line)
{
    if (!timeline)
        return;
    yajl_val record = yajl_tree_parse(line, NULL, 0);
    const char *type = record ? text_of(record, "type") : NULL;
    if (type)
        add_record(timeline, record, type);
    yajl_tree_free(record);
}
