#include "harness/verify/model/faults.h"

#include "base/suggest.h"

#define ANYWHERE ((1U << PLACE_COUNT) - 1)
#define ON_THE_WIRE (PLACES(START) | PLACES(AFTER) | PLACES(ACK))
#define OWN_SERVER FAULT_NEEDS_OWN_SERVER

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
    { "open-exit", NULL, ON_THE_WIRE, .traits = FAULT_KEEPS_OPEN | FAULT_NEEDS_BATCH },
    { "open-term", NULL, ON_THE_WIRE, .traits = FAULT_KEEPS_OPEN | FAULT_ASKS_TO_STOP },
    { "open-kill", NULL, ON_THE_WIRE, .traits = FAULT_KEEPS_OPEN },
    { "split", "A message was split, and its rest came after a pause",
      .places = PLACES_IN_MESSAGE },
    { "sink-stall", "The sink stalled for a while", PLACES(HOLDING), FAULT_AT_SINK, CAN_STALL },
    { "sink-error", NULL, PLACES(HOLDING), FAULT_AT_SINK | FAULT_REFUSES, CAN_REFUSE },
    { "sink-cut", "The sink closed the connection without storing it", PLACES(HOLDING),
      FAULT_AT_SINK, CAN_CUT },
    { "sink-lost-reply", "The sink closed the connection without a reply", PLACES(DELIVERY),
      FAULT_AT_SINK, CAN_CUT },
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
      FAULT_IS_PROBE | FAULT_AT_SINK | FAULT_NEEDS_STREAM, CAN_STALL },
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
    return fault->kind->sink_needs | (holds ? CAN_HOLD : 0) |
           (fault->place == PLACE_DELIVERY ? CAN_STOP_AFTER : 0);
}
