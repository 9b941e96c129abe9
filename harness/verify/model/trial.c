#include "harness/verify/model/trial.h"

#define THEN ", then "

struct trial *trial_new(void)
{
    struct trial *trial = g_new(struct trial, 1);
    *trial = (struct trial){ .parts = g_ptr_array_new(),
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

struct trial *trial_of_whole_workload(const struct workload *workload)
{
    struct trial *trial = trial_new();
    for (guint i = 0; i < workload->parts->len; i++) {
        if (part_is_used(workload->parts->pdata[i]))
            g_ptr_array_add(trial->parts, workload->parts->pdata[i]);
    }
    return trial;
}

void trial_free(struct trial *trial)
{
    if (!trial)
        return;
    g_ptr_array_unref(trial->parts);
    g_array_unref(trial->faults);
    g_free(trial);
}

GPtrArray *trial_array_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)trial_free);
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

void trial_add_parts_for(struct trial *trial, const struct workload *workload,
                         const struct fault *fault)
{
    const struct part *first = workload->parts->pdata[0];
    if (!first->left_out)
        trial_add_part(trial, workload, first);
    if (fault->part)
        trial_add_part(trial, workload, fault->part);
    /* A user's sentinel may need all that the workload has written. */
    if (!workload->is_builtin)
        trial_add_part(trial, workload, workload->parts->pdata[workload->parts->len - 1]);
}

void trial_drop_parts_left_out(struct trial *trial)
{
    for (guint i = trial->parts->len; i-- > 0;) {
        if (trial_part(trial, i)->left_out)
            g_ptr_array_remove_index(trial->parts, i);
    }
}

guint trial_part_index(const struct trial *trial, const struct part *part)
{
    guint index = 0;
    g_ptr_array_find(trial->parts, part, &index);
    return index;
}

const struct part *trial_advised_part(const struct trial *trial)
{
    for (guint i = 0; i < trial->parts->len; i++) {
        if (trial_part(trial, i)->advice)
            return trial_part(trial, i);
    }
    return NULL;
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

unsigned trial_fault_traits_in(const struct trial *trial, const struct part *part)
{
    unsigned traits = 0;
    for (guint i = 0; i < trial->faults->len; i++)
        traits |= trial_fault(trial, i)->part == part ? trial_fault(trial, i)->kind->traits : 0;
    return traits;
}

unsigned trial_part_traits(const struct trial *trial)
{
    unsigned traits = 0;
    for (guint i = 0; i < trial->parts->len; i++)
        traits |= trial_part(trial, i)->traits;
    return traits;
}

char *trial_title(const struct trial *trial)
{
    GString *title = g_string_new(NULL);
    for (guint i = 0; i < trial->faults->len; i++)
        fault_append(g_string_append(title, i ? THEN : ""), trial_fault(trial, i));
    if (trial->faults->len == 0 && trial_advised_part(trial))
        g_string_append_printf(title, "no fault, in %s", trial_advised_part(trial)->name);
    else if (trial->faults->len == 0)
        g_string_append(title, trial->is_live ? "no fault" : "no fault, on a backlog");
    return g_string_free(title, false);
}

GVariant *trial_pack(const struct trial *trial)
{
    GVariantBuilder parts = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_STRING_ARRAY);
    for (guint i = 0; i < trial->parts->len; i++)
        g_variant_builder_add(&parts, "s", trial_part(trial, i)->name);
    g_autofree char *title = trial_title(trial);
    return g_variant_new("(assbbbb)", &parts, trial->faults->len ? title : "", trial->is_live,
                         trial->is_brief, trial->is_patient, trial->is_chain);
}

struct trial *trial_unpack(GVariant *packed, const struct workload *workload)
{
    g_autofree const char **parts = NULL;
    const char *title = NULL;
    gboolean is_live = false;
    gboolean is_brief = false;
    gboolean is_patient = false;
    gboolean is_chain = false;
    g_variant_get(packed, "(^a&s&sbbbb)", &parts, &title, &is_live, &is_brief, &is_patient,
                  &is_chain);
    struct trial *trial = trial_new();
    trial->is_live = is_live;
    trial->is_brief = is_brief;
    trial->is_patient = is_patient;
    trial->is_chain = is_chain;
    for (const char **name = parts; *name; name++)
        g_ptr_array_add(trial->parts, workload_find(workload, *name, NULL));
    g_auto(GStrv) lines = g_strsplit(title, THEN, 0);
    g_array_set_size(trial->faults, g_strv_length(lines));
    for (guint i = 0; lines[i]; i++)
        g_assert_true(fault_parse((struct fault *)trial_fault(trial, i), lines[i], workload, NULL));
    return trial;
}
