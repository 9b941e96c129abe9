#include "harness/verify/trial/trial.h"

#include "harness/verify/faults/kinds.h"

struct trial *trial_new(void)
{
    struct trial *trial = g_new(struct trial, 1);
    *trial = (struct trial){ g_ptr_array_new(),
                             .faults = g_array_new(false, false, sizeof(struct fault)) };
    return trial;
}

struct trial *trial_copy(const struct trial *trial)
{
    struct trial *copy = trial_new();
    g_ptr_array_extend(copy->parts, trial->parts, NULL, NULL);
    g_array_append_vals(copy->faults, trial->faults->data, trial->faults->len);
    copy->is_live = trial->is_live;
    return copy;
}

void trial_free(struct trial *trial)
{
    if (!trial)
        return;
    g_ptr_array_unref(trial->parts);
    g_array_unref(trial->faults);
    g_free(trial);
}

void trial_add_part(struct trial *trial, const struct workload *workload, const struct part *part)
{
    guint place = 0;
    for (guint i = 0; i < workload->parts->len; i++) {
        struct part *next = workload->parts->pdata[i];
        bool is_there = place < trial->parts->len && trial->parts->pdata[place] == next;
        bool belongs = next == part || !workload->is_builtin;
        if (belongs && !is_there)
            g_ptr_array_insert(trial->parts, (gint)place, next);
        place += belongs || is_there;
        if (next == part)
            return;
    }
}

void trial_drop_parts_left_out(struct trial *trial)
{
    for (guint i = trial->parts->len; i-- > 0;) {
        if (((struct part *)trial->parts->pdata[i])->left_out)
            g_ptr_array_remove_index(trial->parts, i);
    }
}

bool trial_has_fault_in(const struct trial *trial, const struct part *part)
{
    for (guint i = 0; i < trial->faults->len; i++) {
        if (trial_fault(trial, i)->part == part)
            return true;
    }
    return false;
}

unsigned trial_fault_traits(const struct trial *trial)
{
    unsigned traits = 0;
    for (guint i = 0; i < trial->faults->len; i++)
        traits |= trial_fault(trial, i)->kind->traits;
    return traits;
}

unsigned trial_part_traits(const struct trial *trial)
{
    unsigned traits = 0;
    for (guint i = 0; i < trial->parts->len; i++)
        traits |= ((struct part *)trial->parts->pdata[i])->traits;
    return traits;
}

char *trial_title(const struct trial *trial)
{
    GString *title = g_string_new(NULL);
    for (guint i = 0; i < trial->faults->len; i++)
        fault_append(g_string_append(title, i ? ", then " : ""), trial_fault(trial, i));
    if (trial->faults->len == 0)
        g_string_append(title, trial->is_live ? "no fault" : "no fault, on a backlog");
    return g_string_free(title, false);
}

/* A worker is a fork, so the workload and the kinds lie at the same addresses there. */
GVariant *trial_pack(const struct trial *trial)
{
    return g_variant_new("(@ay@ayb)",
                         g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, trial->parts->pdata,
                                                   trial->parts->len * sizeof(void *), 1),
                         g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, trial->faults->data,
                                                   trial->faults->len * sizeof(struct fault), 1),
                         trial->is_live);
}

struct trial *trial_unpack(GVariant *packed)
{
    g_autoptr(GVariant) parts = NULL;
    g_autoptr(GVariant) faults = NULL;
    gboolean is_live = false;
    g_variant_get(packed, "(@ay@ayb)", &parts, &faults, &is_live);
    struct trial *trial = trial_new();
    g_ptr_array_set_size(trial->parts, (gint)(g_variant_get_size(parts) / sizeof(void *)));
    if (trial->parts->len)
        memcpy(trial->parts->pdata, g_variant_get_data(parts), g_variant_get_size(parts));
    g_array_append_vals(trial->faults, g_variant_get_data(faults),
                        (guint)(g_variant_get_size(faults) / sizeof(struct fault)));
    trial->is_live = is_live;
    return trial;
}
