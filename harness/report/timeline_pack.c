/* A timeline on its way back from a worker. */
#include "harness/report/timeline.h"

#define ENTRY_FORMAT "(uuusssssubxtt)"
#define POINT_FORMAT "(tttt)"

GVariant *timeline_pack(const struct timeline *timeline)
{
    if (!timeline)
        return g_variant_new_variant(g_variant_new("()"));
    GVariantBuilder entries;
    g_variant_builder_init(&entries, G_VARIANT_TYPE("a" ENTRY_FORMAT));
    for (guint i = 0; i < timeline->entries->len; i++) {
        const struct timeline_entry *entry = entry_at(timeline, i);
        g_variant_builder_add(&entries, ENTRY_FORMAT, entry->kind, entry->from, entry->to,
                              entry->label, entry->last_label, entry->rules, entry->remark,
                              entry->group, entry->fate, entry->is_guilty, entry->at_us,
                              entry->count, entry->omitted);
    }
    GVariant *points =
        g_variant_new_fixed_array(G_VARIANT_TYPE(POINT_FORMAT), timeline->points->data,
                                  timeline->points->len, sizeof(struct timeline_point));
    return g_variant_new_variant(
        g_variant_new("(a" ENTRY_FORMAT "@a" POINT_FORMAT ")", &entries, points));
}

struct timeline *timeline_unpack(GVariant *packed)
{
    g_autoptr(GVariant) parts = g_variant_get_variant(packed);
    if (g_variant_n_children(parts) == 0)
        return NULL;
    g_autoptr(GVariantIter) entries = NULL;
    g_autoptr(GVariant) points = NULL;
    g_variant_get(parts, "(a" ENTRY_FORMAT "@a" POINT_FORMAT ")", &entries, &points);
    struct timeline *timeline = timeline_new();
    struct timeline_entry entry;
    while (g_variant_iter_next(entries, ENTRY_FORMAT, &entry.kind, &entry.from, &entry.to,
                               &entry.label, &entry.last_label, &entry.rules, &entry.remark,
                               &entry.group, &entry.fate, &entry.is_guilty, &entry.at_us,
                               &entry.count, &entry.omitted))
        g_array_append_val(timeline->entries, entry);
    gsize count = 0;
    const void *data = g_variant_get_fixed_array(points, &count, sizeof(struct timeline_point));
    g_array_append_vals(timeline->points, data, (guint)count);
    return timeline;
}
