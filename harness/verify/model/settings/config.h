/* config.h: settings as YAML: a walfault.yaml, or the map of a `trial` step.
 *
 * Its paths are relative to its own folder, and a consumer that it names runs there. */
#pragma once

#include "harness/verify/model/settings/settings.h"

#define CONFIG_NAME "walfault.yaml"

bool settings_load(struct settings *settings, const char *path, GError **error);

/* Returns where a path that stands in the node's file leads. */
char *path_beside(const struct node *node, const char *path);

/* Takes only options that have all of `traits`. The keys in `others` are left to the caller. */
bool settings_read(struct settings *settings, const struct node *map, unsigned traits,
                   const char *const *others, GError **error);

/* Appends the options that bear on a trial, for a scenario file in `folder`. `strict` is left out,
 * so that the replay of a finding passes once that finding is fixed. */
void settings_append_for_trial(GString *out, const struct settings *settings, const char *indent,
                               const char *folder);

/* Appends a scalar that a scenario will read as exactly `text`. */
void append_scenario_text(GString *out, const char *text);

/* Writes a new file that explains every option, and sets those that were given. */
bool settings_write_example(const struct settings *settings, const char *path, GError **error);
