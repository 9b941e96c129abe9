#include "harness/report/timeline.h"

#include "base/text.h"

#include <string.h>

enum { ENTRIES_MAX = 400, POINTS_MAX = 600, LABEL_SIZE_MAX = 400, STEP_SIZE_MAX = 4096 };

static void entry_clear(void *item)
{
    struct timeline_entry *entry = item;
    g_free(entry->label);
    g_free(entry->last_label);
    g_free(entry->rules);
    g_free(entry->remark);
    g_free(entry->group);
}

struct timeline *timeline_new(void)
{
    struct timeline *timeline = g_new(struct timeline, 1);
    *timeline = (struct timeline){
        .entries = g_array_new(false, false, sizeof(struct timeline_entry)),
        .points = g_array_new(false, false, sizeof(struct timeline_point)),
        .point_stride = 1,
    };
    g_array_set_clear_func(timeline->entries, entry_clear);
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    if (!timeline)
        return;
    g_array_unref(timeline->entries);
    g_array_unref(timeline->points);
    g_free(timeline);
}

static char *tidy(const char *text, bool is_step)
{
    g_autoptr(GString) shortened = g_string_new(NULL);
    append_shortened(shortened, text ? text : "", is_step ? STEP_SIZE_MAX : LABEL_SIZE_MAX);
    GString *printable = g_string_new(NULL);
    append_printable(printable, g_strdelimit(shortened->str, is_step ? "" : "\n\t", ' '), is_step);
    return g_string_free(printable, false);
}

static void add_point(struct timeline *timeline, const struct moment *moment)
{
    GArray *points = timeline->points;
    struct timeline_point *all = (struct timeline_point *)points->data;
    struct timeline_point point = points->len ? all[points->len - 1] : (struct timeline_point){ 0 };
    point.moment = timeline->moments;
    bool has_moved = false;
    for (enum line line = 0; line < LINE_COUNT; line++) {
        uint64_t position = moment->positions[line];
        has_moved |= position && position != point.positions[line];
        point.positions[line] = position ? position : point.positions[line];
    }
    if (!has_moved)
        return;
    if (timeline->point_changes++ % timeline->point_stride && points->len > 1) {
        all[points->len - 1] = point;
        return;
    }
    if (points->len == POINTS_MAX) {
        for (guint i = 1; i < POINTS_MAX / 2; i++)
            all[i] = all[2 * i];
        g_array_set_size(points, POINTS_MAX / 2);
        timeline->point_stride *= 2;
    }
    g_array_append_val(points, point);
}

static bool is_landmark(const struct timeline_entry *entry)
{
    return *entry->rules || *entry->remark ||
           (entry->kind != MOMENT_MESSAGE && entry->kind != MOMENT_NOTE);
}

/* Gives each entry its distance from the nearest landmark or end. */
static guint *measure_distances(const struct timeline *timeline)
{
    guint count = timeline->entries->len;
    guint *distances = g_new0(guint, count);
    for (guint i = 1; i + 1 < count; i++)
        distances[i] = is_landmark(entry_at(timeline, i)) ? 0 : distances[i - 1] + 1;
    for (guint i = count - 1; i-- > 0;)
        distances[i] = MIN(distances[i], distances[i + 1] + 1);
    return distances;
}

/* Removes the entry that says least: the furthest from a landmark, or else the middle one. */
static void thin_out(struct timeline *timeline)
{
    g_autofree guint *distances = measure_distances(timeline);
    guint victim = timeline->entries->len / 2;
    for (guint i = 0; i < timeline->entries->len; i++) {
        if (distances[i] > distances[victim])
            victim = i;
    }
    const struct timeline_entry *entry = entry_at(timeline, victim);
    entry_at(timeline, victim + 1)->omitted += entry->omitted + entry->count;
    g_array_remove_index(timeline->entries, victim);
}

static bool is_like(const struct timeline_entry *last, const struct timeline_entry *next)
{
    return last->kind == next->kind && last->from == next->from && last->to == next->to &&
           *next->group && g_str_equal(last->group, next->group) &&
           g_str_equal(last->rules, next->rules) && last->fate == next->fate && !*last->remark &&
           !*next->remark;
}

void timeline_add(struct timeline *timeline, const struct moment *moment)
{
    guint count = timeline ? timeline->entries->len : 0;
    struct timeline_entry *last = count ? entry_at(timeline, count - 1) : NULL;
    /* A trial tells its own failure, before its scenario does. */
    if (!timeline || (last && last->kind == MOMENT_FAILURE && moment->kind == MOMENT_FAILURE))
        return;
    add_point(timeline, moment);
    timeline->moments++;
    struct timeline_entry entry = {
        moment->kind,
        moment->from,
        moment->to,
        .label = tidy(moment->label, moment->kind == MOMENT_STEP),
        .last_label = g_strdup(""),
        .rules = tidy(moment->rules, false),
        .remark = tidy(moment->remark, false),
        .group = tidy(moment->group, false),
        .fate = moment->fate,
        .is_guilty = moment->is_guilty,
        .at_us = moment->at_us ? moment->at_us : g_get_monotonic_time(),
        .count = 1,
    };
    if (last && is_like(last, &entry)) {
        g_free(last->last_label);
        last->last_label = g_steal_pointer(&entry.label);
        last->count++;
        entry_clear(&entry);
        return;
    }
    g_array_append_val(timeline->entries, entry);
    if (timeline->entries->len > ENTRIES_MAX)
        thin_out(timeline);
}
