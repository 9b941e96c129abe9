/* What people write for `verify`: a walfault.yaml, SQL for a workload, and a saved history.
 * Nothing is run. */
#include "harness/verify/model/settings/config.h"
#include "harness/verify/model/settings/placeholders.h"
#include "harness/verify/model/workload/workload.h"
#include "harness/verify/report/picture.h"
#include "tests/fuzz/seeds.h"

static void fill_placeholders(const char *text)
{
    g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(values, "trial", "it's \"$one\"");
    g_free(placeholders_fill(text, values));
    g_free(placeholders_fill_for_shell(text, values));
}

/* Settings that are accepted have to survive being saved in a replay, which is YAML. */
static void run_config(struct span input)
{
    g_autoptr(Settings) settings = settings_new();
    g_autoptr(GError) error = NULL;
    bool accepted =
        settings_load(settings, fuzz_file(input), &error) && settings_finish(settings, &error);
    require_reason(accepted, error);
    if (!accepted)
        return;
    if (settings->kill)
        fill_placeholders(settings->kill);
    g_autoptr(GString) replay = g_string_new(NULL);
    settings_append_for_trial(replay, settings, "", "/");
    g_autoptr(Node) saved = node_parse("replay", replay->str, &error);
    g_assert_no_error(error);
    g_assert_nonnull(saved);
}

static void add_configs(GPtrArray *seeds)
{
    add_files(seeds, "examples/recipes/*/walfault.yaml");
}

static void give(struct settings *settings, const char *name, const char *value)
{
    settings_give(settings, option_find(name), (const char *[]){ value, NULL }, name);
}

/* One file serves as the schema and as the workload. */
static void run_workload(struct span input)
{
    g_autoptr(Settings) settings = settings_new();
    const char *path = fuzz_file(input);
    give(settings, "consumer", "true");
    give(settings, "schema", path);
    give(settings, "workload", path);
    g_assert_true(settings_finish(settings, NULL));
    g_autoptr(GError) error = NULL;
    g_autoptr(Workload) workload = workload_new(settings, false, &error);
    require_reason(workload != NULL, error);
}

static void add_workloads(GPtrArray *seeds)
{
    add_files(seeds, "tests/captures/*.sql");
    add_seed(seeds, span_of_text("begin; insert into t values ('{token}', $a$ ; $a$, E'\\';');\n"
                                 "\\session 2\n/* a /* b */ */ update \"t;\" set v = '{token}';\n"
                                 "\\sync\n\\session 1\ncommit; -- done\n"
                                 "copy t from stdin;\n1\t{token}\n\\.\n"
                                 "create function f() returns int begin atomic select 1; end;"));
}

/* One that is accepted has to be judged, told and drawn. */
static void run_history(struct span input)
{
    g_autoptr(GError) error = NULL;
    struct history *history = history_parse("history", input, &error);
    require_reason(history != NULL, error);
    g_autoptr(Result) result =
        history ? result_of_played((struct played){ .history = history }, true) : NULL;
    for (enum problem problem = FINDING_LOST; result && problem < PROBLEM_COUNT; problem++) {
        if (!result_has(result, problem))
            continue;
        g_autoptr(Story) story = story_tell(result, problem);
        timeline_free(picture_draw(result, story, timeline_new()));
    }
    if (result)
        timeline_free(picture_draw(result, NULL, timeline_new()));
}

static void add_histories(GPtrArray *seeds)
{
    add_files(seeds, "tests/consumers/histories/*Ack*.jsonl");
    add_files(seeds, "tests/consumers/histories/rows.Deletes*.jsonl");
}

FUZZ_TARGET(history, run_history, add_histories)
FUZZ_TARGET(config, run_config, add_configs)
FUZZ_TARGET(workload, run_workload, add_workloads)
