#include "harness/verify/runner/batch.h"

static bool has_started(struct runner *runner, void *data G_GNUC_UNUSED)
{
    return runner->consumer->group;
}

bool batch_pause(struct runner *runner)
{
    consumer_allow_start(runner->consumer, false);
    return WAIT(runner, runner_consumer_is_down, .patiently = true);
}

bool batch_run(struct runner *runner)
{
    consumer_allow_start(runner->consumer, true);
    return WAIT(runner, has_started, .patiently = true) && batch_pause(runner);
}
