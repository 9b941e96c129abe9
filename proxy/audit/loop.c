/* A client that reconnects again and again, and never gets past one place.
 *
 * The server runs ahead of what the client has dealt with, so the last message need not be the same
 * each time. The first one is: it is where the slot stands. */
#include "proxy/audit/watch.h"

static uint64_t place_of(const struct run *run)
{
    return run->first_data ? run->first_data : MAX(run->first_position, run->start);
}

static bool has_progressed(const struct run *run)
{
    return run->first_commit && run->flush > run->first_commit;
}

bool run_repeats_timeout(const struct run *run)
{
    return run->slot->loop.timeouts && run->slot->loop.place == place_of(run) &&
           !has_progressed(run);
}

static void report(struct watch *watch, enum parting parting)
{
    const struct slot *slot = watch->run.slot;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%d streams in a row began at %s, and the slot gets no further. ",
                    LOOP_LENGTH, lsn_text(slot->loop.place).text);
    if (watch->run.timed_out) {
        watch_report(watch, "loop", "%s%s timed out, and further timeouts here are not listed.",
                     text->str, slot->loop.timeouts == LOOP_LENGTH ? "Each" : "The last");
        return;
    }
    g_string_append_printf(text, "%s ended %s", slot->loop.ends_alike ? "Each" : "The last",
                           slot->loop.last_message);
    if (parting == PARTING_CLIENT || watch->run.client_is_done)
        g_string_append(text, ", closed by the client: its log should say what it cannot handle");
    else if (parting == PARTING_PROXY && watch->fault->len)
        g_string_append_printf(text, ", closed by the proxy's rule \"%s\"", watch->fault->str);
    else if (parting == PARTING_SERVER)
        g_string_append(text, ", closed by the server");
    watch_report(watch, "loop", "%s.", text->str);
}

static void end(struct watch *watch, enum parting parting)
{
    const struct run *run = &watch->run;
    struct slot *slot = run->slot;
    if (parting == PARTING_UNSEEN ||
        (!run->first_data && parting != PARTING_ERROR && !run->timed_out))
        return;
    if (has_progressed(run)) {
        slot->loop.count = slot->loop.timeouts = 0;
        return;
    }
    uint64_t place = place_of(run);
    char *last = g_strdup_printf("after %s%s%s", mention_phrase(&watch->last_data).text,
                                 watch->error->len ? ", with the error: " : "", watch->error->str);
    if (slot->loop.count && slot->loop.place == place) {
        slot->loop.count++;
        slot->loop.ends_alike &= strcmp(last, slot->loop.last_message) == 0;
    } else {
        slot->loop.place = place;
        slot->loop.count = 1;
        slot->loop.timeouts = 0;
        slot->loop.ends_alike = true;
    }
    slot->loop.timeouts += run->timed_out;
    g_free(slot->loop.last_message);
    slot->loop.last_message = last;
    if (slot->loop.count == LOOP_LENGTH)
        report(watch, parting);
}

const struct check check_loop = { .end = end };
