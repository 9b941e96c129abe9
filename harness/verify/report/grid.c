#include "harness/verify/report/grid.h"

#include "harness/report/markup.h"

/* A user's workload has a part for each transaction. Those past this many share the last column. */
enum { COLUMNS_MAX = 60 };

/* A cell shows the last of these that holds for it. */
enum cell_state { CELL_EMPTY, CELL_KEPT, CELL_ADVISED, CELL_SUSPECTED, CELL_BROKEN, CELL_COUNT };

static const struct {
    const char *class;
    const char *legend;
} states[CELL_COUNT] = {
    [CELL_EMPTY] = { "empty", "not tried" },
    [CELL_KEPT] = { "kept", "no finding" },
    [CELL_ADVISED] = { "advised", "led to advice" },
    [CELL_SUSPECTED] = { "suspected", "one of several faults in a trial with a finding" },
    [CELL_BROKEN] = { "broken", "led to a finding" },
};

struct cell {
    unsigned faults;
    enum cell_state state;
};

struct grid {
    GPtrArray *parts;                /* their names */
    struct cell rows[][COLUMNS_MAX]; /* in the order of fault_kinds */
};

struct grid *grid_new(void)
{
    g_autoptr(GPtrArray) kinds = fault_kind_names();
    struct grid *grid = g_malloc0(sizeof(struct grid) + kinds->len * sizeof grid->rows[0]);
    grid->parts = g_ptr_array_new_with_free_func(g_free);
    return grid;
}

void grid_free(struct grid *grid)
{
    g_ptr_array_unref(grid->parts);
    g_free(grid);
}

static guint column_of(struct grid *grid, const char *part)
{
    guint column = 0;
    if (g_ptr_array_find_with_equal_func(grid->parts, part, g_str_equal, &column))
        return column;
    if (grid->parts->len < COLUMNS_MAX)
        g_ptr_array_add(grid->parts,
                        g_strdup(grid->parts->len < COLUMNS_MAX - 1 ? part : "all other parts"));
    return grid->parts->len - 1;
}

void grid_add_parts(struct grid *grid, const struct workload *workload)
{
    for (guint i = 0; i < workload->parts->len; i++) {
        const struct part *part = workload->parts->pdata[i];
        if (part_is_used(part) && !part->original)
            column_of(grid, part->name);
    }
}

/* Returns NULL for a fault that was not injected, and for a survey, which only looks. */
static struct cell *cell_of(struct grid *grid, const struct trial *trial,
                            const struct result *result, guint index)
{
    const struct fault *fault = trial_fault(trial, index);
    if (!result_injected(result, index) || (fault->kind->traits & FAULT_IS_SURVEY))
        return NULL;
    const char *part =
        fault->part && fault->part->original ? fault->part->original->name : fault_part_name(fault);
    return &grid->rows[fault->kind - fault_kinds][column_of(grid, part)];
}

void grid_count(struct grid *grid, const struct trial *trial, const struct result *result)
{
    enum cell_state state = !result->totals.finding     ? CELL_KEPT
                            : result->totals.faults > 1 ? CELL_SUSPECTED
                                                        : CELL_BROKEN;
    for (guint i = 0; i < trial->faults->len; i++) {
        struct cell *cell = cell_of(grid, trial, result, i);
        if (cell)
            *cell = (struct cell){ cell->faults + 1, MAX(cell->state, state) };
    }
}

/* A finding's trial has been shrunk to the faults that it needs. That of advice has not. */
void grid_blame(struct grid *grid, const struct trial *trial, const struct result *result,
                enum problem problem)
{
    enum cell_state state = is_advice(problem) ? CELL_ADVISED : CELL_BROKEN;
    for (guint i = 0; i < trial->faults->len; i++) {
        struct cell *cell = cell_of(grid, trial, result, i);
        if (cell && (state == CELL_BROKEN || result->totals.faults == 1))
            *cell = (struct cell){ MAX(cell->faults, 1), MAX(cell->state, state) };
    }
}

/* Returns a bit for each state in the row. */
static unsigned append_row(GString *out, const struct grid *grid, const struct fault_kind *kind)
{
    const struct cell *cells = grid->rows[kind - fault_kinds];
    unsigned shown = 0;
    for (guint i = 0; i < grid->parts->len; i++)
        shown |= 1U << cells[i].state;
    if (shown <= 1U << CELL_EMPTY)
        return 0;
    append_between(out, "<tr><th scope=\"row\">", kind->name, "</th>");
    for (guint i = 0; i < grid->parts->len; i++) {
        if (cells[i].state == CELL_EMPTY)
            g_string_append(out, "<td></td>");
        else
            g_string_append_printf(out, "<td class=\"%s\" title=\"%s\">%u</td>",
                                   states[cells[i].state].class, states[cells[i].state].legend,
                                   cells[i].faults);
    }
    append_between(out, "<td class=\"meaning\">", kind->sentence, "</td></tr>\n");
    return shown;
}

void grid_append(GString *out, const struct grid *grid)
{
    g_autoptr(GString) rows = g_string_new(NULL);
    unsigned shown = 0;
    for (const struct fault_kind *kind = fault_kinds; kind->name; kind++)
        shown |= append_row(rows, grid, kind);
    if (!shown)
        return;
    g_string_append(out, "<p>Each row is a kind of fault, and each column is a part of the "
                         "workload: a few transactions of one shape. A number says how often "
                         "walfault injected that fault there.</p><ul class=\"legend\">");
    for (enum cell_state state = 0; state < CELL_COUNT; state++) {
        if ((shown >> state) & 1)
            g_string_append_printf(out, "<li><span class=\"swatch %s\">&nbsp;</span> %s</li>",
                                   states[state].class, states[state].legend);
    }
    g_string_append(out, "</ul><div class=\"wide\"><table class=\"grid\"><thead><tr><th></th>");
    for (guint i = 0; i < grid->parts->len; i++)
        append_between(out, "<th scope=\"col\"><span>", grid->parts->pdata[i], "</span></th>");
    g_string_append_printf(out, "</tr></thead>\n%s</table></div>\n", rows->str);
}
