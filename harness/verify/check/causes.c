#include "harness/verify/check/causes.h"

#include "harness/verify/check/triggers.h"

#define LOST (1U << FINDING_LOST)
#define STALLED (1U << FINDING_STALLED)
#define WRONG (LOST | 1U << FINDING_CORRUPT)
#define REPEATED (1U << FINDING_DUPLICATED | 1U << FINDING_CORRUPT)
#define SKIPPED (SIGN(SENT_AFTER_RESTART))
#define NOT_SKIPPED (SIGN(INSIDE_MESSAGE) | SIGN(EARLY_ACK) | SIGN(WRITTEN))

/* The first row that fits is taken: the finding is among its `findings`, and the history has all
 * the signs of `needs` and none of `unless`. */
static const struct {
    const char *name;
    unsigned findings;
    uint64_t needs;
    uint64_t unless;
    const char *text;
    const char *fix;
} causes[] = {
    { "sink-trigger", LOST | REPEATED | STALLED, SIGN(TRIGGER), SIGN(FAULT),
      "A trigger fired again in the sink, though the stream already holds what it did on the "
      "publisher.",
      "Set session_replication_role = replica on the connection to the sink, as a subscription "
      "does." },
    { "file-rewritten", LOST | REPEATED | STALLED, SIGN(TORN_FILE), 0,
      "The consumer was killed between emptying one of its files and writing it anew.",
      "Write a new file, sync it, and rename it over the old one." },
    { "async-commit", WRONG, SIGN(LOST_IN_CRASH), SIGN(ARRIVED),
      "The sink had reported the commit, and lost it in its crash, as it may with "
      "synchronous_commit=off or in an unlogged table.",
      "Commit synchronously before each ACK, or acknowledge only what the sink has flushed." },
    { "late-commit", REPEATED, SIGN(LANDED_LATE) | SIGN(TOO_OFTEN), 0,
      "The killed process's last commit landed after its successor had started, and the successor "
      "delivered that transaction again.",
      "Store the position in the same transaction as the data, and lock it as it is read." },
    { "sender-timeout", STALLED, SIGN(TIMED_OUT), 0,
      "The server ends the stream for wal_sender_timeout, and sends the same transaction again. "
      "Its request for a reply is queued behind that transaction's rows.",
      "Send status updates on a timer while working through the rows, not only when asked." },
    { "split-message", WRONG | STALLED, SIGN(ONLY_SPLIT), SIGN(NO_STREAM),
      "One read is taken for one message, or bytes are dropped when a read times out.",
      "Keep partial bytes across reads and timeouts, and parse only whole messages." },
    { "rare-message", STALLED, SIGN(RARE_MESSAGE), SIGN(FAULT),
      "The consumer exits at the first transaction that holds a type, an origin, a logical "
      "message, a truncate or an unchanged value.",
      "Handle, or skip on purpose, all that its protocol version and options allow." },
    { "keeps-exiting", STALLED, SIGN(KEEPS_EXITING), 0,
      "The consumer fails each time it is started, and gets no further.",
      "Its output should say why. What the server sends again has to be accepted or skipped." },
    { "slot-busy", STALLED, SIGN(SLOT_BUSY), 0,
      "The consumer takes error 55006, \"the slot is active\", for a lasting one.",
      "Try again, for longer than wal_sender_timeout." },
    { "no-reconnect", STALLED, SIGN(NO_STREAM), 0,
      "The stream ended, and the consumer neither reconnected nor exited.",
      "Take every end of the stream that was not asked for as a reason to do one or the other." },
    { "flush-behind", 1U << FINDING_UNACKNOWLEDGED, 0, 0,
      "Status updates leave the flush field behind, or none is sent. The write and apply fields "
      "release nothing.",
      "Report a delivered commit's end LSN as flushed. If that is done on a longer timer, shorten "
      "it or raise --patience." },

    { "holds-rows", LOST, SIGN(ALL_OVERWRITTEN), 0,
      "Only tokens that later changes overwrote or deleted are missing, as in a store of rows.",
      "If --sink-read prints the present rows, give --sink-holds rows. Else pass each change on." },
    { "get-consumes", LOST, SIGN(GET_ACK), 0,
      "pg_logical_slot_get_changes moved the slot past a change that the sink did not have yet.",
      "Peek at the changes, deliver them, and only then advance the slot to the last commit that "
      "was delivered." },
    { "same-key", LOST, SIGN(DISCARDED), SIGN(ARRIVED),
      "Different changes were given the same idempotency key, so the sink discarded the later.",
      "Make the key from the commit LSN and the change's ordinal in its transaction. A row's own "
      "LSN is not unique." },
    { "gap-ignored", WRONG, SIGN(GAP) | SIGN(NEVER_SENT), 0,
      "The slot no longer holds all that the consumer has yet to get, and the consumer went on.",
      "Store the position that was acknowledged. At each connect, stop or copy anew if the slot is "
      "missing or past it." },
    { "handover-gap", WRONG, SIGN(IN_HANDOVER), 0,
      "The copy of existing rows and the stream do not meet, or a copy that was cut short is taken "
      "for a whole one.",
      "Copy under the slot's snapshot, stream from its consistent point, and mark the copy done "
      "only when its rows are durable." },
    { "slot-replaced", LOST, SIGN(SLOT_REPLACED) | SIGN(NEVER_SENT), 0,
      "The consumer made a new slot, which starts after the changes that the old one held.",
      "Never replace the slot. If it is busy, try again for longer than wal_sender_timeout." },
    { "start-position", LOST, SIGN(SKIPPED_BY_START), 0,
      "The consumer started from a position past a transaction that it had not delivered.",
      "Start from 0/0, or from a position that was stored only after all before it was durable." },
    { "invented-ack", LOST, SIGN(INVENTED_ACK), 0,
      "The consumer acknowledged a position of its own making, which passed the next commit.",
      "Acknowledge a commit's end LSN as the server sent it, with nothing added." },
    { "failed-delivery", LOST, SIGN(WENT_ON),
      SIGN(NEVER_SENT) | SIGN(SENT_AFTER_RESTART) | SIGN(KEPT_ROWS),
      "A delivery failed, and the consumer went on and acknowledged past it.",
      "Try the delivery again, or exit. Never acknowledge past a change that is not stored." },
    { "keepalive-ack", LOST, SIGN(EARLY_ACK) | SIGN(KEEPALIVE_ACK), SKIPPED | SIGN(KEPT_ROWS),
      "A keepalive's position was acknowledged while this change was pending, perhaps by the "
      "driver.",
      "While anything is pending, report only the last position up to which all is durable. A "
      "driver may answer keepalives by itself once the last message was reported, so report a "
      "message only when it is durable." },
    { "early-ack", LOST, SIGN(EARLY_ACK), SKIPPED | SIGN(KEPT_ROWS),
      "The consumer acknowledged a transaction that the sink did not have.",
      "Report a position, in reply to a keepalive or on a timer too, only once all before it has "
      "been written without an error, and is durable." },
    { "lsn-compared", LOST, SIGN(BOUNDARY), SIGN(NEVER_SENT) | SIGN(WRITTEN),
      "Changes are skipped once the high half of the LSN grows, so LSNs are compared as text or by "
      "one of their halves.",
      "Treat an LSN as an unsigned 64-bit number." },
    { "shared-lsn", LOST, SIGN(ALL_SHARE_LSN), NOT_SKIPPED,
      "Only rows that share their LSN with the row before are missing, as those of a COPY do.",
      "Identify a change by its transaction's commit LSN and its ordinal in it." },
    { "streamed-dropped", LOST, SIGN(ALL_STREAMED), SIGN(FAULT),
      "Only rows that were streamed before their commit are missing.",
      "Stage rows by subtransaction, drop only those that aborted, and publish at the commit." },
    { "row-lsn-order", LOST, SIGN(LEFT_OPEN) | SIGN(ALL_INTERLEAVED), SIGN(WRITTEN),
      "The row was written before the consumer's last position, and committed after it. "
      "Transactions come in commit order, so rows' own LSNs do not rise.",
      "Order and filter by commit LSN, never by a row's own." },
    { "row-lsn-order", LOST, SIGN(ALL_INTERLEAVED), NOT_SKIPPED | SIGN(ADJACENT),
      "Only rows that lie before the previous commit are missing. Transactions come in commit "
      "order, so rows' own LSNs do not rise.",
      "Order and filter by commit LSN, never by a row's own." },
    { "skipped-after-restart", LOST, SKIPPED, NOT_SKIPPED | SIGN(ARRIVED),
      "The server sent the change after the restart, and the consumer skipped it.",
      "Store a position only with its data. Compare commit LSNs and ordinals, never a row's own "
      "LSN, and remember that one commit's end can be the next one's start." },

    { "uncommitted", REPEATED, SIGN(ABORTED), 0,
      "Rows that were streamed or prepared were delivered, though they were then rolled back.",
      "Stage such rows by subtransaction, drop those that abort, and deliver only at the commit." },
    { "kept-rows", REPEATED, SIGN(TOO_OFTEN) | SIGN(KEPT_ROWS), SIGN(REPLAYED),
      "Rows that were not delivered yet outlived the connection, and the server sent them again.",
      "On a disconnect, roll back the open transaction and reset all state of the connection." },
    { "replayed", REPEATED, SIGN(TOO_OFTEN) | SIGN(REPLAYED), 0,
      "The server sent a transaction again, as it does whenever an ACK has not reached it, and the "
      "consumer delivered it again.",
      "Store the position in the same step as the data and skip what is not past it, or give each "
      "change a key that is the same every time." },
    { "retried", REPEATED, SIGN(TOO_OFTEN) | SIGN(SENT_ONCE) | SIGN(LOST_REPLY), 0,
      "A delivery whose reply was lost was made again, and the sink could not tell it from a new "
      "one.",
      "Give each change a key that is the same every time, or look at the sink before trying "
      "again." },

    { "other-table", WRONG, SIGN(OTHER_TABLE), 0,
      "The row was written to another table, as when tables are known by their names alone.",
      "Route each change by its table's schema and name." },
    { "old-columns", WRONG, SIGN(ALL_NEW_COLUMNS), SIGN(FAULT),
      "Only rows that came after their table's columns changed are wrong.",
      "Replace a table's description at each relation message." },
    { "unchanged-value", WRONG, SIGN(ROWS) | SIGN(ALL_UNCHANGED) | SIGN(ARRIVED), SIGN(FAULT),
      "An update does not resend a large value that it left unchanged, and the consumer takes the "
      "marker for a value, or folds away the insert that held it.",
      "Keep the stored value of a column that is marked unchanged." },
    { "truncate", WRONG, SIGN(TRUNCATED), SIGN(FAULT),
      "The table was truncated, and the sink still has rows from before.",
      "Apply each truncate, and let no change cross it." },
    { "row-changed-twice", WRONG, SIGN(CHANGED_TWICE), SIGN(FAULT) | SIGN(ARRIVED),
      "A transaction changed one row twice, and the sink does not end with the second change.",
      "Keep the order of each row's changes. The commit LSN does not order those of one "
      "transaction." },
    { "whole-table", LOST, SIGN(WHOLE_TABLE), SIGN(FAULT) | SIGN(NEVER_SENT),
      "No change to this table reaches the sink. Those to a partition come under its own name.",
      "Map each partition to its parent, and report tables that are not known." },
    { "delete-key", LOST, SIGN(ALL_DELETES), SIGN(FAULT) | SIGN(WRITTEN),
      "Only deletes are missing. A delete carries nothing but its old key.",
      "Pass deletes on, with their old keys." },
    { "changed-value", WRONG, SIGN(ROWS) | SIGN(ARRIVED), SIGN(FAULT) | SIGN(CHANGES_ROW),
      "The row reached the sink, but with other values than the server sent.",
      "Carry values as text, and keep the empty text apart from NULL." },
    { "wrong-row", LOST | REPEATED, SIGN(ROWS) | SIGN(CHANGES_ROW), SIGN(FAULT) | SIGN(NOT_APPLIED),
      "An update or a delete missed its row, or hit others too.",
      "Find the row by all key columns of the old row if one is sent, and else by those of the new "
      "row. Without a key, match NULLs too, and change only one of several equal rows." },
};

struct likely_cause likely_cause(const struct state *state, const struct violation *found)
{
    guint given_up = 0;
    const char *trigger = trigger_to_blame(state, found);
    uint64_t signs = find_signs(state, found, &given_up) | (trigger ? SIGN(TRIGGER) : 0);
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++) {
        if (((causes[i].findings >> found->problem) & 1) && !(causes[i].needs & ~signs) &&
            !(causes[i].unless & signs))
            return (struct likely_cause){ causes[i].name, causes[i].text, causes[i].fix, given_up,
                                          causes[i].needs & SIGN(TRIGGER) ? trigger : NULL };
    }
    return (struct likely_cause){ .given_up = given_up };
}
