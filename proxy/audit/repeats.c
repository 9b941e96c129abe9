/* Transactions that are delivered again. A run of them is one finding, made when the run is over.
 */
#include "proxy/audit/watch.h"

static void report(struct watch *watch)
{
    struct run *run = &watch->run;
    unsigned count = run->repeats.count;
    if (count == 0)
        return;
    g_autoptr(GString) cause = g_string_new(NULL);
    if (run->repeats.acknowledged)
        g_string_printf(cause,
                        "An ACK had covered %u of them: a server that crashes or restarts "
                        "forgets recent ACKs",
                        run->repeats.acknowledged);
    else if (run->repeats.acknowledged_before)
        g_string_printf(cause, "No ACK past %s had reached the server",
                        lsn_text(run->repeats.acknowledged_before).text);
    else
        g_string_assign(cause, "No flush position had reached the server");
    watch_report(
        watch, "repeated",
        "%u transaction%s delivered again after a reconnect, starting with %s. %s, and the "
        "client asked to start at %s.",
        count, count == 1 ? " was" : "s were", commit_phrase(run->repeats.first).text, cause->str,
        lsn_text(run->start).text);
    run->repeats.count = 0;
}

static void start(struct watch *watch)
{
    watch->run.repeats.acknowledged_before = watch->run.slot->acknowledged;
}

static void on_event(struct watch *watch, const struct wal_event *event)
{
    struct run *run = &watch->run;
    const struct slot *slot = run->slot;
    struct commit commit = commit_made_by(event);
    if (!commit.position)
        return;
    bool is_known = commit.position >= slot->first_commit && commit.position <= slot->last_commit &&
                    !slot_find_owed(slot, commit.position);
    if (is_known && commit.position > run->last_commit) {
        if (run->repeats.count++ == 0)
            run->repeats.first = commit;
        run->repeats.acknowledged += commit.position < run->repeats.acknowledged_before;
    } else if (is_known && commit.position == run->last_commit && !run->repeats.twice_reported) {
        run->repeats.twice_reported = true;
        watch_report(watch, "repeated",
                     "%s was delivered twice on one connection, which a server never does.",
                     commit_phrase(commit).text);
    }
    if (commit.position >= slot->last_commit)
        report(watch);
}

static void end(struct watch *watch, enum parting parting G_GNUC_UNUSED)
{
    report(watch);
}

const struct check check_repeats = { .start = start, .event = on_event, .end = end };
