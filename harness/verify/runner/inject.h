/* inject.h: runs the consumer up to each fault's place, and injects the fault there.
 *
 * A fault whose place in the stream never comes is left out. One whose ACK or delivery does not
 * come is injected all the same, since what it finds is real, but is recorded as having missed its
 * place. */
#pragma once

#include "harness/verify/runner/runner.h"

/* Runs the trial's faults from `first` on, or only those that lie in the copy of existing rows.
 * Returns the index of the next, and leaves no breakpoint set. */
guint inject_faults(struct runner *runner, guint first, bool only_in_copy);

/* What a kind of fault does, with the stream held at its place. Each table ends with one that has
 * no name. A kind that is in none needs only its place, as sink-error does with most sinks. */
struct injector {
    const char *name;
    void (*inject)(struct runner *runner, const struct fault *fault);
};

extern const struct injector consumer_faults[], open_faults[], file_faults[], sink_faults[],
    publisher_faults[], probes[];

/* With NULL, each is recorded as a fault that is not one of the trial's faults. */
void inject_kill(struct runner *runner, const struct fault *fault);
void inject_term(struct runner *runner, const struct fault *fault);

/* Kills it, and leaves the sink as it is. */
void kill_consumer(struct runner *runner);

/* A probe is the time between these two. */
void probe_begin(struct runner *runner, const struct fault *fault, int64_t limit_us, uint64_t goal);
void probe_end(struct runner *runner);
