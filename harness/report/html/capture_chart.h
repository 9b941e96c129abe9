/* capture_chart.h: draws one slot of a capture: who was silent when, above the positions, on one
 * axis of clock time. page.css styles it. */
#pragma once

#include "proxy/diagnosis/chart.h"

#include <glib.h>

void append_capture_chart(GString *out, const struct chart *chart);
