/* scenario.h: a scenario file, read and checked. A file with a matrix gives several scenarios.
 *
 * Everything that can be checked without a server is checked here, before anything runs. */
#pragma once

#include "harness/yaml/schema.h"

enum { MATRIX_SIZE_MAX = 1000, MATRIX_NAMES_MAX = 100 };

struct scenario {
    char *name;  /* the file's, with the matrix values: "resend[plugin=pgoutput]" */
    char *group; /* set by the suite: the folders that tell it from others of its name */
    char *source;
    struct node *root; /* with the matrix values in place */
    GArray *cast;      /* see cast.h */
};

/* The keys at the top of a file. */
extern const struct key scenario_keys[];

/* Appends the file's scenarios to `scenarios`. */
bool scenario_load(const char *path, GPtrArray *scenarios, GError **error);
void scenario_free(struct scenario *scenario);

/* Returns why the scenario does not apply to this major version, or NULL if it does. */
char *scenario_skip_reason(const struct scenario *scenario, int major);

/* Returns the lines of the file that a step stands on, without the indent and the dash of its list.
 */
char *scenario_step_text(const struct scenario *scenario, const struct node *step);

/* Appends the lines of the file that `node` stands on, with their numbers. */
void scenario_append_source(const struct scenario *scenario, const struct node *node, GString *out);
