/* Hands libFuzzer the target that WALFAULT_FUZZ_TARGET names, after writing its seeds to the folder
 * WALFAULT_FUZZ_SEEDS, and stops it after WALFAULT_FUZZ_SECONDS. Without a target, it lists them.
 */
#include "tests/fuzz/target.h"

#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct fuzz_target *chosen;

static void write_seeds(const char *folder)
{
    g_autoptr(GPtrArray) seeds = fuzz_seeds(chosen);
    for (guint i = 0; i < seeds->len; i++) {
        const GByteArray *seed = seeds->pdata[i];
        g_autofree char *name = g_compute_checksum_for_data(G_CHECKSUM_SHA1, seed->data, seed->len);
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_assert_true(
            g_file_set_contents_full(path, (const char *)seed->data, seed->len, 0, 0644, NULL));
    }
}

/* libFuzzer's own limit goes by the clock on the wall, so a busy machine would test less. */
static void stop_after_processor_time(const char *seconds)
{
    struct sigevent graceful_exit = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1 };
    const struct itimerspec limit = { .it_value.tv_sec = g_ascii_strtoll(seconds, NULL, 10) };
    timer_t timer;
    g_assert_no_errno(timer_create(CLOCK_PROCESS_CPUTIME_ID, &graceful_exit, &timer));
    g_assert_no_errno(timer_settime(timer, 0, &limit, NULL));
}

int LLVMFuzzerInitialize(int *count G_GNUC_UNUSED, char ***arguments G_GNUC_UNUSED)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    g_log_set_always_fatal(G_LOG_LEVEL_WARNING | G_LOG_LEVEL_CRITICAL);
    const char *name = g_getenv("WALFAULT_FUZZ_TARGET");
    for (guint i = 0; i < fuzz_targets()->len; i++) {
        const struct fuzz_target *target = fuzz_targets()->pdata[i];
        if (!name)
            puts(target->name);
        else if (strcmp(name, target->name) == 0)
            chosen = target;
    }
    if (name && !chosen)
        fprintf(stderr, "there is no fuzz target \"%s\"\n", name);
    if (!chosen)
        exit(name ? 2 : 0);
    if (g_getenv("WALFAULT_FUZZ_SEEDS"))
        write_seeds(g_getenv("WALFAULT_FUZZ_SEEDS"));
    if (g_getenv("WALFAULT_FUZZ_SECONDS"))
        stop_after_processor_time(g_getenv("WALFAULT_FUZZ_SECONDS"));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    chosen->run((struct span){ data, size });
    return 0;
}
