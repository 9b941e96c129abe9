/* problems.h: what a trial can find. A finding breaks the promise of --expect. Advice is real too,
 * but fails a run only under --strict. */
#pragma once

#include <stdbool.h>

/* Of two findings in one sink, the earlier is reported. */
enum problem {
    NO_PROBLEM,
    FINDING_LOST,
    FINDING_DUPLICATED,
    FINDING_CORRUPT,
    FINDING_STALLED,
    FINDING_UNACKNOWLEDGED,
    ADVICE_HALF_OPEN,
    ADVICE_IDLE_SLOT,
    ADVICE_SILENT,
    ADVICE_SHUTDOWN,
    ADVICE_ORDER,
    ADVICE_MEMORY,
    ADVICE_CLOSED_STDOUT,
    ADVICE_VALUE,
    /* These are findings, but under a fault or in a part that no promise covers. */
    ADVICE_POWER_LOSS,
    ADVICE_DISK_FULL,
    ADVICE_REFUSED,
    ADVICE_SCHEMA,
    ADVICE_SETTINGS,
    ADVICE_NEW_PARTITION,
    ADVICE_PARTITION_ROOT,
    ADVICE_READ_BACK,
    PROBLEM_COUNT
};

static inline bool is_advice(enum problem problem)
{
    return problem >= ADVICE_HALF_OPEN;
}

/* The report fills in {count}, {changes}, {duration}, {size}, {after} and {when}. */
static const struct {
    const char *name;
    const char *summary;
    const char *heading; /* over the list of changes */
    const char *failing; /* of a finding; it follows "The consumer " in the verdict */
} problems[PROBLEM_COUNT] = {
    [NO_PROBLEM] = { .name = "none" },
    [FINDING_LOST] = { "lost", "{count} committed {changes} never reached the sink.", "Missing",
                       "lost changes" },
    [FINDING_DUPLICATED] = { "duplicated", "{count} {changes} reached the sink more than once.",
                             "Repeated", "repeated changes" },
    [FINDING_CORRUPT] = { "corrupt",
                          "{count} {changes} that had been rolled back reached the sink.", "Wrong",
                          "left wrong data in the sink" },
    [FINDING_STALLED] = { "stalled", "The consumer made no progress for {duration}{after}.",
                          "Not delivered", "stalled" },
    [FINDING_UNACKNOWLEDGED] = { "unacknowledged",
                                 .summary =
                                     "The flush position did not pass a delivered commit in "
                                     "{duration}, though later ones followed, so WAL piles up.",
                                 .failing = "did not acknowledge what it delivered" },
    [ADVICE_HALF_OPEN] = { "half-open",
                           .summary =
                               "A connection that had gone silent went unnoticed for {duration}. "
                               "Ask for a reply now and then, and reconnect when none comes." },
    [ADVICE_IDLE_SLOT] = { "idle-slot",
                           .summary =
                               "The slot did not advance for {duration} while only unpublished WAL "
                               "was written, so WAL would pile up. With nothing pending, "
                               "acknowledge a keepalive's position." },
    [ADVICE_SILENT] = { "silent-while-busy",
                        .summary =
                            "No status update came for {duration} while the sink was stalled, so a "
                            "slow sink will trip wal_sender_timeout. Send them from a timer that "
                            "the sink cannot block." },
    [ADVICE_SHUTDOWN] = { "blocks-shutdown",
                          .summary =
                              "The publisher's fast shutdown was held up for over {duration}. When "
                              "a keepalive asks for a reply, finish pending work and confirm its "
                              "position, or disconnect." },
    [ADVICE_ORDER] = { "out-of-order",
                       "Changes reached the sink out of order, {when}. That is safe only if "
                       "nothing downstream relies on their order.",
                       .heading = "Out of order" },
    [ADVICE_MEMORY] = { "memory",
                        .summary =
                            "Memory grew by {size} for one transaction of 15 MB, though not for "
                            "the same rows in small ones. Deliver or spill rows before their "
                            "commit." },
    [ADVICE_CLOSED_STDOUT] = { "closed-stdout",
                               "Changes were acknowledged although stdout had been closed. Some "
                               "ways to print hide that error, or report it late; check it before "
                               "each ACK.",
                               .heading = "Missing" },
    [ADVICE_VALUE] = { "changed-value",
                       "A value reached the sink rounded or cut short. Carry numbers and times as "
                       "the text that the server sent.",
                       .heading = "Changed" },
    [ADVICE_POWER_LOSS] = { "power-loss",
                            .summary = "The promise broke when all that had not been synced was "
                                       "lost. Sync a file, and check the result, before "
                                       "acknowledging what it holds and before renaming it." },
    [ADVICE_DISK_FULL] = { "disk-full",
                           .summary =
                               "The promise broke when the disk was full for a moment. Check each "
                               "write, and replace a file by renaming a complete one." },
    [ADVICE_REFUSED] = { "drops-refused",
                         .summary =
                             "A change that the sink refused was acknowledged, and never "
                             "delivered. Try it again or stop, unless it is parked where someone "
                             "will look." },
    [ADVICE_SCHEMA] = { "ignores-schema",
                        .summary =
                            "Two tables of one name in different schemas were confused, or one was "
                            "dropped. Route each change by its table's schema and name." },
    [ADVICE_SETTINGS] = { "session-settings",
                          "Values changed, or could not be read, when the publisher had other "
                          "output settings. Set DateStyle, IntervalStyle, TimeZone, bytea_output "
                          "and extra_float_digits when connecting.",
                          .heading = "Changed" },
    [ADVICE_NEW_PARTITION] = { "new-partition",
                               .summary = "Changes to a partition that was added while the "
                                          "consumer ran did not arrive. Look a table up when "
                                          "it first comes, or publish through the root." },
    [ADVICE_PARTITION_ROOT] = { "partition-root",
                                .summary = "Changes that came under their parent table's "
                                           "name, with publish_via_partition_root, did not "
                                           "arrive as they should. Handle both names." },
    [ADVICE_READ_BACK] = { "read-back",
                           .summary = "A change was lost that was sent before other sessions "
                                      "could see it, as happens with a synchronous standby. Use "
                                      "the values in the change, or try the lookup again." },
};
