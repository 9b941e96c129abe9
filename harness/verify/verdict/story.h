/* story.h: tells a finding: what happened, which change shows it, the likely cause and its fix. */
#pragma once

#include "harness/verify/trial/scene.h"

/* Sets the story and the cause of the scene's result. `culprit` may be NULL. */
void story_tell(struct scene *scene, enum finding_type finding, const struct change *culprit,
                const char *details);

/* Appends a paragraph, broken into lines of a readable length. Later lines get `indent`. */
void append_wrapped(GString *out, const char *first, const char *indent, const char *text);
