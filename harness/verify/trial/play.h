/* play.h: runs trials, from empty servers to a result. */
#pragma once

#include "harness/verify/record/result.h"
#include "harness/verify/stage/rig.h"
#include "harness/verify/trial/trial.h"

/* Without a baseline in the rig's exam, it is judged as a fault-free trial. */
struct result *trial_play(struct rig *rig, const struct trial *trial);

/* Runs a live trial without faults. If that passes, `exam` has its baseline. Parts that the
 * consumer is not sent are taken out of the trial, and are marked in the workload. */
struct result *trial_calibrate(struct exam *exam, struct rig *rig, struct trial *trial);
