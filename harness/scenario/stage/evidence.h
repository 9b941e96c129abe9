/* evidence.h: what is shown with a failure, so that nobody has to run the scenario again. */
#pragma once

#include "harness/scenario/stage/stage.h"

/* Appends the rules' counts, the newest reader's last events, and the end of every log. */
void append_evidence(const struct stage *stage, GString *out);
