/* story.h: tells a finding: what happened, which change shows it, the likely cause and its fix. */
#pragma once

#include "harness/verify/trial/scene.h"

/* `culprit` may be NULL. */
char *story_tell(struct scene *scene, enum finding_type finding, const struct change *culprit,
                 const char *details);

/* Returns the end of a story, from its likely cause on. */
const char *story_cause(const char *story);

/* Appends a paragraph, broken into lines of a readable length. Later lines get `indent`. */
void append_wrapped(GString *out, const char *first, const char *indent, const char *text);
