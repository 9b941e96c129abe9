/* Faults in the consumer's own files. A full disk needs only its place. */
#include "harness/verify/runner/inject.h"

static void inject_power_loss(struct runner *runner, const struct fault *fault)
{
    inject_kill(runner, fault);
    g_autofree char *name = synced_files_lose_power(runner->files->synced);
    if (name)
        RECORD(runner->recorder, FACT_UNSYNCED, .name = name);
    if (!runner->sink->kind->is_polled)
        sink_read(runner->sink, NULL);
}

const struct injector file_faults[] = {
    { "file-kill", inject_kill },
    { "file-sync-error", inject_power_loss },
    { "power-loss", inject_power_loss },
    { 0 },
};
