#include "harness/verify/model/faults.h"

#include "base/suggest.h"

#include <errno.h>

#define ANYWHERE (PLACES(WRITE) - 1) /* but at a file */
#define ON_THE_WIRE (PLACES(START) | PLACES(AFTER) | PLACES(ACK))
#define OWN_SERVER FAULT_NEEDS_OWN_SERVER
#define OPEN (FAULT_KEEPS_OPEN | FAULT_NEEDS_INSERT)

/* A sink that refuses until the consumer has done all that it will, and then relents. */
#define REFUSAL(name, ability, code, message)                                                      \
    {                                                                                              \
        "sink-refuse-" name, NULL, PLACES(HOLDING), FAULT_AT_SINK | FAULT_REFUSES, ability,        \
            ADVICE_REFUSED, .refusal = {                                                           \
                code,                                                                              \
                message                                                                            \
            }                                                                                      \
    }
#define HTTP_REFUSAL(name, status, reason) REFUSAL(name, CAN_ANSWER_HTTP, status, reason)
#define SQL_REFUSAL(name, sqlstate, message) REFUSAL(name, CAN_RAISE_ERROR, sqlstate, message)

const struct part recovery_part = { .name = "recovery" };

const struct fault_kind fault_kinds[] = {
    { "kill", "The consumer was killed with SIGKILL", ANYWHERE, .traits = FAULT_KILLS },
    { "term", "The consumer got SIGTERM", ANYWHERE, .traits = FAULT_ASKS_TO_STOP },
    { "cut", "The connection was closed", ANYWHERE, .traits = FAULT_DISCONNECTS },
    { "reset", "The connection was reset", ANYWHERE, .traits = FAULT_DISCONNECTS },
    { "error", "The server ended the connection with error 57P01", ANYWHERE & ~PLACES_IN_MESSAGE,
      .traits = FAULT_DISCONNECTS },
    { "lost-acks", "The connection was closed, and the ACKs on their way were lost", ON_THE_WIRE,
      .traits = FAULT_LOSES_ACKS | FAULT_DISCONNECTS },
    { "lost-acks-kill", "The consumer was killed, and the ACKs on their way were lost", ON_THE_WIRE,
      .traits = FAULT_LOSES_ACKS | FAULT_KILLS },
    { "held-slot", "The consumer's side of the connection was closed, and the server kept the slot",
      ON_THE_WIRE, .traits = FAULT_DISCONNECTS | FAULT_NEEDS_STREAM },
    { "open-exit", NULL, ON_THE_WIRE, .traits = OPEN | FAULT_NEEDS_BATCH },
    { "open-term", NULL, ON_THE_WIRE, .traits = OPEN | FAULT_ASKS_TO_STOP },
    { "open-kill", NULL, ON_THE_WIRE, .traits = OPEN },
    { "split", "A message was split, and its rest came after a pause",
      .places = PLACES_IN_MESSAGE },
    { "sink-stall", "The sink stalled for a while", PLACES(HOLDING), FAULT_AT_SINK,
      .sink_needs = CAN_STALL },
    { "sink-error", NULL, PLACES(HOLDING), FAULT_AT_SINK | FAULT_REFUSES,
      .sink_needs = CAN_REFUSE },
    { "sink-cut", "The sink closed the connection without storing it", PLACES(HOLDING),
      FAULT_AT_SINK, .sink_needs = CAN_CUT },
    { "sink-lost-reply", "The sink closed the connection without a reply", PLACES(DELIVERY),
      FAULT_AT_SINK, .sink_needs = CAN_CUT },
    { "sink-late",
      "The consumer was killed, and that delivery landed only after its successor had started",
      PLACES(HOLDING), FAULT_KILLS | FAULT_LANDS_LATE, .sink_needs = CAN_LAND_LATE },
    { "sink-crash", "The sink's server crashed", ON_THE_WIRE, OWN_SERVER | FAULT_CRASHES_SINK,
      .sink_needs = CAN_CRASH },
    HTTP_REFUSAL("400", "400", "Bad Request"),
    HTTP_REFUSAL("401", "401", "Unauthorized"),
    HTTP_REFUSAL("404", "404", "Not Found"),
    HTTP_REFUSAL("409", "409", "Conflict"),
    HTTP_REFUSAL("413", "413", "Content Too Large"),
    HTTP_REFUSAL("429", "429", "Too Many Requests"),
    HTTP_REFUSAL("redirect", "307", "Temporary Redirect"),
    { "sink-refuse-body", NULL, PLACES(HOLDING), FAULT_AT_SINK | FAULT_REFUSES, CAN_ANSWER_BODY,
      .refusal = { "200", "OK" } },
    SQL_REFUSAL("constraint", "23514", "new row violates check constraint"),
    SQL_REFUSAL("column", "42703", "column of relation does not exist"),
    SQL_REFUSAL("table", "42P01", "relation does not exist"),
    SQL_REFUSAL("serialization", "40001", "could not serialize access due to concurrent update"),
    SQL_REFUSAL("read-only", "25006", "cannot execute INSERT in a read-only transaction"),
    { "file-survey", NULL, PLACES(START), .traits = FAULT_WATCHES_FILES | FAULT_IS_SURVEY },
    { "file-kill", "The consumer was killed with SIGKILL", PLACES_AT_FILE,
      .traits = FAULT_WATCHES_FILES | FAULT_KILLS },
    { "file-full", "The disk was full for a moment", PLACES(WRITE), FAULT_WATCHES_FILES,
      .advice = ADVICE_DISK_FULL, .failure = ENOSPC },
    { "file-sync-error", "Syncs failed with EIO, and then the power was lost", PLACES(SYNC),
      FAULT_WATCHES_FILES, .advice = ADVICE_POWER_LOSS, .failure = EIO },
    { "power-loss", "The power was lost", ON_THE_WIRE | PLACES_AT_FILE,
      FAULT_WATCHES_FILES | FAULT_KILLS, .advice = ADVICE_POWER_LOSS },
    { "recovery-survey", NULL, PLACES(START), .traits = FAULT_IS_SURVEY },
    { "read-back", "A commit was sent while it waited for a synchronous standby", PLACES(START),
      OWN_SERVER | FAULT_NEEDS_INSERT | FAULT_NEEDS_DAEMON, .advice = ADVICE_READ_BACK },
    { "restart", "The publisher was restarted", ON_THE_WIRE,
      .traits = OWN_SERVER | FAULT_DISCONNECTS },
    { "crash", "The publisher crashed, which can take the slot back", ON_THE_WIRE,
      .traits = OWN_SERVER | FAULT_DISCONNECTS },
    { "wal-boundary", "The WAL went on from F/FF000000 to 10/0", PLACES(START),
      .traits = OWN_SERVER | FAULT_CROSSES_BOUNDARY },
    { "new-slot",
      "The consumer was killed, a row was written, and the slot was dropped and made anew",
      ON_THE_WIRE, .traits = FAULT_LEAVES_GAP },
    { "failover", "The publisher was replaced by its standby, and a row was written there",
      ON_THE_WIRE, .traits = FAULT_LEAVES_GAP | OWN_SERVER | FAULT_NEEDS_STANDBY },
    { "acks", NULL, PLACES(START), .traits = FAULT_IS_PROBE | FAULT_GIVES_FINDING },
    { "idle-slot", NULL, PLACES(START), .traits = FAULT_IS_PROBE | FAULT_NEEDS_DAEMON },
    { "half-open", "The connection went silent, and was closed only later", ON_THE_WIRE,
      .traits = FAULT_IS_PROBE | FAULT_NEEDS_STREAM },
    { "busy", "The sink stalled for a long while", PLACES(HOLDING),
      FAULT_IS_PROBE | FAULT_AT_SINK | FAULT_NEEDS_STREAM, .sink_needs = CAN_STALL },
    { "shutdown", NULL, PLACES(START), .traits = FAULT_IS_PROBE | OWN_SERVER | FAULT_NEEDS_STREAM },
    { "memory", NULL, PLACES(START), .traits = FAULT_NEEDS_STREAM },
    { 0 },
};

GPtrArray *fault_kind_names(void)
{
    GPtrArray *names = g_ptr_array_new();
    for (const struct fault_kind *kind = fault_kinds; kind->name; kind++)
        g_ptr_array_add(names, (char *)kind->name);
    return names;
}

const struct fault_kind *fault_kind_find(const char *name, GError **error)
{
    for (const struct fault_kind *kind = fault_kinds; kind->name; kind++) {
        if (g_str_equal(kind->name, name))
            return kind;
    }
    g_autoptr(GPtrArray) names = fault_kind_names();
    g_autofree char *message = unknown_word_message("fault", name, names);
    set_error(error, STATUS_BAD_INPUT, "%s", message);
    return NULL;
}

unsigned fault_sink_needs(const struct fault *fault)
{
    bool holds = fault->place == PLACE_HOLDING && !(fault->kind->traits & FAULT_REFUSES);
    unsigned at_delivery = fault->part == &recovery_part ? STEP_SINK_NEEDS : CAN_STOP_AFTER;
    return fault->kind->sink_needs | (holds ? CAN_HOLD : 0) |
           (fault->place == PLACE_DELIVERY ? at_delivery : 0);
}

bool fault_can_be_combined(const struct fault *fault)
{
    const unsigned alone = FAULT_IS_PROBE | FAULT_IS_SURVEY | FAULT_NEEDS_OWN_SERVER |
                           FAULT_LEAVES_GAP | FAULT_KEEPS_OPEN;
    return fault->part && !fault->is_patient && !(fault->kind->traits & alone) &&
           !fault->kind->advice &&
           (fault->part->original || !(fault->part->traits & PART_ON_REQUEST));
}
