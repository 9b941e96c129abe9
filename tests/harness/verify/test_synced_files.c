#include "tests/support/suite.h"

#include "harness/system/files.h"
#include "harness/verify/system/files/synced_files.h"

#include <stdio.h>

/* Each letter is a step on the files "a" and "b": w appends the step's number to "a", and d does so
 * with O_DSYNC; u does so unseen; s syncs "a", o syncs "b", and r renames "a" to "b". "b" is there
 * from the start, and holds "old". */
static const struct {
    const char *steps;
    const char *a;
    const char *b;
} cases[] = {
    { "w", NULL, "old" },    { "wo", "", "old" },   { "wsw", "0", "old" },
    { "wsws", "02", "old" }, { "dd", "01", "old" }, { "u", "0", "old" },
    { "wsr", NULL, "0" },    { "wr", NULL, "" },    { "wsrwr", NULL, "" },
};

static void expect_content(const char *path, const char *expected)
{
    g_autofree char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    ck_assert_pstr_eq(text, expected);
}

TEST_EACH(keeps_what_was_synced, cases)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *a = g_build_filename(folder, "a", NULL);
    g_autofree char *b = g_build_filename(folder, "b", NULL);
    g_file_set_contents(b, "old", -1, NULL);
    struct synced_files *synced = synced_files_new(folder);
    synced_files_begin(synced);
    for (const char *step = cases[_i].steps; *step; step++) {
        FILE *file = strchr("wdu", *step) ? fopen(a, "a") : NULL;
        if (file && *step != 'u')
            synced_files_note_write(synced, a, *step == 'd');
        if (file) {
            fprintf(file, "%d", (int)(step - cases[_i].steps));
            fclose(file);
        } else if (*step == 'r') {
            rename(a, b);
        } else {
            synced_files_note_sync(synced, *step == 's' ? a : b);
        }
    }
    g_free(synced_files_lose_power(synced));
    expect_content(a, cases[_i].a);
    expect_content(b, cases[_i].b);
    synced_files_free(synced);
    remove_tree(folder);
}
