/* metrics.h: the fleet's counts in Prometheus's text format. */
#pragma once

#include "proxy/control/fleet.h"

#define METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

void metrics_append(GString *out, const struct fleet *fleet);
