/* strikes.h: what each kind of fault does, for the table in kinds.c. */
#pragma once

#include "harness/verify/trial/scene.h"

typedef void striker(struct scene *scene, const struct fault *fault);

/* strikes.c: at the consumer, its connection and its sink. */
striker strike_kill, strike_term, strike_cut, strike_reset, strike_error, strike_held_slot,
    strike_split, strike_sink_stall, strike_sink_cut, strike_sink_error;

/* outages.c: at the publisher. */
striker strike_restart, strike_crash, strike_new_slot, strike_failover, probe_shutdown;

/* probes.c */
striker probe_acks, probe_idle_slot, probe_half_open, probe_busy, probe_memory;
