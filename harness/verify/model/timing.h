/* timing.h: every duration and count that bears on a verdict, or on where a fault lands.
 *
 * Where a length follows --patience, the table has its divisor. */
#pragma once

#include "base/clock.h"

enum timing {
    /* The verdict. A missing change is lost only after a grace period, unless --grace sets it. */
    GRACE_US = 1000000,
    GRACE_AFTER_SINK_FAULT_US = 5000000, /* a failed delivery may be parked, and tried later */
    GRACE_WITHOUT_BASELINE_US = 3000000, /* nothing is known yet of the consumer's pace */
    GRACE_DELAYS = 4,    /* it grows by this many times the delay that was seen without faults */
    PATIENCE_STARTS = 3, /* the patience grows by this many starts, which a busy machine slows */
    STARTUP_PATIENCES_MAX = 4, /* for a consumer that is still computing as it starts, as a JVM */
    LOUD_EXITS = 4,            /* after a gap, this many exits are a refusal to go on */
    FAILED_STARTS_MAX = 3,     /* exits without any stream leave no verdict */
    FRUITLESS_STARTS_MAX = 6,  /* exits without any delivery leave none either */
    IDLE_RUNS = 2,        /* a batch job's further runs before the patience and the grace begin */
    SECOND_PATIENCES = 3, /* the run that confirms a standstill tells it from a longer timer */
    FAILING_READS_DIVISOR = 5, /* the sink may be unreadable, as while a topic does not exist yet */
    SLOW_TIMER_DIVISOR = 2, /* `patiently`, `busy` and `shutdown` wait for the consumer's timers */
    OUTAGE_DIVISOR = 6, /* a longer failure of the sink would let back-offs outgrow the patience */
    COPY_OVER_US = 3000000, /* a consumer that streams, and copies no row, has finished its copy */

    FREEZE_US = 3000000,  /* a trial in which we were not run for this long is played again */
    FREEZE_SLOWDOWN = 20, /* our own computing may take this many times as long on a busy machine */

    /* Sentinels. */
    SENTINEL_PAUSE_US_MIN = 20000,
    SENTINEL_PAUSE_US_MAX = 100000,
    PROMPT_US = 250000,           /* a consumer without a timer delivers and acknowledges in this */
    LATENCY_SAMPLES = 2,          /* the second tells a timer from a batch that has to fill */
    SENTINEL_SKIPPED_US = 500000, /* one not sent by then was skipped, so another follows */
    SINGLE_ROW_ROUNDS = 3,        /* after these, each round without a delivery doubles the rows */
    DOUBLINGS_MAX = 7,
    DOUBLINGS_BEFORE_SPEED_UP = 4, /* after these, each one also halves the pause */
    PACE_DIVISOR = 4,              /* the longest pause between sentinels, for a slow consumer */
    NUDGE_PAUSE_US_MIN = 50000,    /* `acks` and `idle-slot` keep writing, in growing pauses */
    NUDGE_PAUSE_US_MAX = 500000,
    NUDGE_COMMITS_MAX = 64, /* at once, since a consumer may acknowledge only every so many */

    /* Where a fault lands. */
    SETTLE_US = 4000,         /* a consumer that is asleep and silent has done all that it will */
    SPINNING_US = 300000,     /* one that is awake but silent for this long never sleeps */
    BUSY_US_MAX = 3000000,    /* one that is busy without progress is not waited for any longer */
    ROW_WORK_US = 1000,       /* both grow by this for each row that it was sent and still holds */
    REACTION_US = 25000,      /* for a delivery or an ACK, plus twice the consumer's usual delay */
    COPY_QUIET_US = 500000,   /* a place in the copy will not come any more */
    DECODING_US = 2000000,    /* for \sync, which a consumer that reads slowly holds up */
    SLOW_START_US = 1000000,  /* for a slower starter, even the first trials are chained */
    SERVER_STEP_US = 5000000, /* for a server to apply an ACK, free a slot or see a client go */

    STEPS_AIMED_AT_MAX = 8, /* of each kind that a survey shows */

    /* The faults themselves. */
    LATE_COMMIT_US = 500000, /* plus PATIENCE_STARTS starts, for a successor that waits for it */
    SPLIT_PAUSE_US = 70000,  /* longer than a busy consumer polls */
    LONG_PAUSE_US = 1200000, /* longer than the usual timeout of one second */
    TERM_GRACE_US = 3000000, /* between SIGTERM and SIGKILL */
    SHUTDOWN_US = 500000,    /* after which `restart` ends the connection that holds it up */
    RESTART_PAUSE_US_MIN = 20000, /* it doubles while starts of the consumer bring no progress */
    RESTART_PAUSE_US_MAX = 1000000,
};
