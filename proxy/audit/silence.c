/* A side that goes quiet.
 *
 * A server asks for a reply at half of its timeout, so a client's silence means something only well
 * after that. A server owes a word only when it was asked for one, or is inside a transaction. */
#include "proxy/audit/watch.h"
#include "proxy/diagnosis/cause.h"

/* A client that closes sooner than this after asking for a reply was not waiting for it. */
enum { ANSWER_WAIT_MIN_US = 500000 };

static int64_t silence_of(const struct watch *watch, enum side side)
{
    return watch->now_us - watch->run.quiet[side].since_us;
}

static void tell_what_the_client_had(const struct watch *watch, GString *text)
{
    const struct run *run = &watch->run;
    const struct quiet *client = &run->quiet[SIDE_CLIENT];
    if (watch->last_data.type != EVENT_OTHER)
        g_string_append_printf(text, " The last WAL message that it was given is %s",
                               mention_phrase(&watch->last_data).text);
    if (run->in_txn)
        g_string_append_printf(text, ", inside transaction %u", run->open_xid);
    g_string_append(text, watch->last_data.type != EVENT_OTHER ? "." : "");
    if (client->asked_us != NEVER)
        g_string_append_printf(text, " The server asked for a reply after %s, and got none.",
                               time_phrase(client->asked_us - client->since_us).text);
    else
        g_string_append(text, " No request for a reply has got through to it.");
    if (watch->client_is_full)
        g_string_append_printf(text, " It has taken no more bytes for %s.",
                               time_phrase(watch->now_us - watch->full_since_us).text);
}

/* Returns NULL for a client that was never asked and has room: the server may be the silent one. */
static const char *cause_of_silence(const struct watch *watch, enum side side)
{
    bool is_losing = false;
    for (enum side from = SIDE_CLIENT; from <= SIDE_SERVER; from++)
        is_losing |= watch->undelivered_us[from] &&
                     watch->now_us - watch->undelivered_us[from] >= silence_of(watch, side) / 4;
    if (watch->client_is_full)
        return cause_name(watch->now_us - watch->full_since_us >= silence_of(watch, side) / 3
                              ? CAUSE_CLIENT_NOT_READING
                              : CAUSE_CLIENT_NOT_REPLYING);
    if (is_losing)
        return cause_name(CAUSE_NETWORK_SILENT);
    if (watch->run.quiet[side].asked_us == NEVER)
        return NULL;
    return cause_name(side == SIDE_SERVER ? CAUSE_SERVER_BUSY : CAUSE_CLIENT_NOT_REPLYING);
}

static void report(struct watch *watch, enum quiet_level level, enum side side, const char *outcome)
{
    struct quiet *quiet = &watch->run.quiet[side];
    quiet->reported = level;
    if (level == QUIET_REACHED) {
        watch->run.timed_out = true;
        watch->run.cause = cause_of_silence(watch, side);
    }
    if (run_repeats_timeout(&watch->run) &&
        (level == QUIET_NEARING || watch->run.slot->loop.count >= LOOP_LENGTH))
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "nothing came from the %s for %s after %s, %s.", side_name(side),
                    time_phrase(silence_of(watch, side)).text, mention_phrase(&quiet->last).text,
                    outcome);
    if (side == SIDE_CLIENT)
        tell_what_the_client_had(watch, text);
    else if (quiet->asked_us != NEVER)
        g_string_append_printf(text, " The client asked for a reply after %s, and got none.",
                               time_phrase(quiet->asked_us - quiet->since_us).text);
    if (watch->fault->len)
        g_string_append_printf(text, " The proxy's rule \"%s\" last fired here %s ago.",
                               watch->fault->str,
                               time_phrase(watch->now_us - watch->fault_us).text);
    watch_report(watch, level == QUIET_REACHED ? "timeout" : "silence", "%s", text->str);
}

static struct phrase against_timeout(const struct watch *watch, const char *before)
{
    struct phrase phrase;
    g_snprintf(phrase.text, sizeof phrase.text, "%s wal_sender_timeout (%s%s)", before,
               duration_text(watch->audit->timeout_us).text,
               watch->audit->timeout_is_known ? "" : " unless --sender-timeout says otherwise");
    return phrase;
}

static void tick_client(struct watch *watch)
{
    const struct quiet *client = &watch->run.quiet[SIDE_CLIENT];
    int64_t timeout_us = watch->audit->timeout_us;
    int64_t silence_us = silence_of(watch, SIDE_CLIENT) - client->excused_us;
    if (silence_us - timeout_us >= timeout_us / 4 && client->reported < QUIET_REACHED) {
        report(watch, QUIET_REACHED, SIDE_CLIENT,
               against_timeout(watch, "and no close has come through, though that is past").text);
    } else if (silence_us >= timeout_us / 4 * 3 && client->reported < QUIET_NEARING) {
        report(watch, QUIET_NEARING, SIDE_CLIENT, against_timeout(watch, "which nears").text);
    }
}

static void tick_server(struct watch *watch)
{
    const struct quiet *server = &watch->run.quiet[SIDE_SERVER];
    int64_t quarter_us = watch->audit->timeout_us / 4;
    bool was_asked = watch->now_us - quarter_us >= server->asked_us;
    if (server->reported || watch->client_is_full ||
        silence_of(watch, SIDE_SERVER) < 3 * quarter_us ||
        !(was_asked ||
          (watch->run.in_txn && watch->run.quiet[SIDE_CLIENT].reported == QUIET_UNREPORTED)))
        return;
    report(watch, QUIET_NEARING, SIDE_SERVER,
           watch->run.in_txn ? "in the middle of a transaction" : "though it owes an answer");
}

/* A client that waits for its answer, and has not been asked for one, is not the silent side. */
static bool client_waits(const struct watch *watch)
{
    const struct quiet *quiet = watch->run.quiet;
    return quiet[SIDE_SERVER].asked_us != NEVER && quiet[SIDE_CLIENT].asked_us == NEVER &&
           !watch->client_is_full;
}

static void on_event(struct watch *watch, const struct wal_event *event)
{
    if (event->from == SIDE_SERVER && client_waits(watch) && !asks_for_reply(event))
        watch->run.quiet[SIDE_CLIENT].excused_us = silence_of(watch, SIDE_CLIENT);
    else if (event->from == SIDE_CLIENT)
        watch->run.quiet[SIDE_CLIENT].excused_us = 0;
}

static void tick(struct watch *watch)
{
    if (!watch->audit->timeout_is_off && !client_waits(watch))
        tick_client(watch);
    tick_server(watch);
}

#define AS_LOGGED                                                                                  \
    "the server closed the connection (\"terminating walsender process due to replication "        \
    "timeout\")"

/* A close at twice the time of an unanswered request gives the server's setting away. */
static void judge_close_by_server(struct watch *watch)
{
    const struct quiet *client = &watch->run.quiet[SIDE_CLIENT];
    int64_t silence_us = silence_of(watch, SIDE_CLIENT);
    int64_t timeout_us = watch->audit->timeout_us;
    int64_t asked_after_us = client->asked_us == NEVER ? 0 : client->asked_us - client->since_us;
    bool fits_setting = !watch->audit->timeout_is_off && silence_us >= timeout_us - timeout_us / 10;
    bool fits_request =
        asked_after_us >= 100000 && ABS(silence_us - 2 * asked_after_us) <= silence_us / 5;
    if (fits_setting && client->reported < QUIET_REACHED)
        report(watch, QUIET_REACHED, SIDE_CLIENT,
               against_timeout(watch, "so " AS_LOGGED " at").text);
    else if (!fits_setting && fits_request)
        report(watch, QUIET_REACHED, SIDE_CLIENT,
               "and then " AS_LOGGED ". That looks like its wal_sender_timeout: give it as "
               "--sender-timeout");
}

static void on_close(struct watch *watch, enum parting parting)
{
    const struct run *run = &watch->run;
    if (parting == PARTING_SERVER && !run->client_is_done)
        judge_close_by_server(watch);
    else if (parting == PARTING_CLIENT && !watch->client_is_full &&
             watch->now_us - ANSWER_WAIT_MIN_US >= run->quiet[SIDE_SERVER].asked_us)
        report(watch, QUIET_REACHED, SIDE_SERVER,
               "and the client gave up, as a subscriber does at wal_receiver_timeout");
}

const struct check check_silence = { .event = on_event, .tick = tick, .close = on_close };
