/* A scenario file, as far as `walfault run --check` takes it. */
#include "harness/scenario/scenario.h"
#include "tests/fuzz/seeds.h"

static void run(struct span input)
{
    g_autoptr(GPtrArray) scenarios = g_ptr_array_new_with_free_func((GDestroyNotify)scenario_free);
    g_autoptr(GError) error = NULL;
    bool accepted = scenario_load(fuzz_file(input), scenarios, &error);
    require_reason(accepted, error);
}

static void add_seeds(GPtrArray *seeds)
{
    add_files(seeds, "scenarios/*/*.yaml");
}

FUZZ_TARGET(scenario, run, add_seeds)
