#include "harness/verify/faults/kinds.h"

#include "base/suggest.h"
#include "harness/verify/faults/strikes.h"

#define BETWEEN_MESSAGES (PLACES_ALL & ~PLACES_IN_MESSAGE)
#define ON_THE_WIRE (PLACES(START) | PLACES(AFTER) | PLACES(ACK))

#define GAP_CAUSE                                                                                  \
    "The slot no longer holds all that the consumer has yet to get, and the consumer went on "     \
    "without a word."
#define GAP_FIX                                                                                    \
    "Store the position that was acknowledged. At each connect, stop or copy anew if the slot is " \
    "missing or past it."
#define SKIP_CAUSE "A delivery failed, and the consumer went on and acknowledged past it."
#define SKIP_FIX                                                                                   \
    "Try the delivery again, or exit. Never acknowledge past a change that is not stored."

const struct fault_kind fault_kinds[] = {
    { "kill", "The consumer was killed with SIGKILL", strike_kill, PLACES_ALL,
      .traits = FAULT_KILLS },
    { "term", "The consumer got SIGTERM", strike_term, PLACES_ALL, .traits = FAULT_ASKS_TO_STOP },
    { "cut", "The connection was closed", strike_cut, PLACES_ALL, .traits = FAULT_DISCONNECTS },
    { "reset", "The connection was reset", strike_reset, PLACES_ALL, .traits = FAULT_DISCONNECTS },
    { "error", "The server ended the connection with error 57P01", strike_error, BETWEEN_MESSAGES,
      .traits = FAULT_DISCONNECTS },
    { "lost-acks", "The connection was closed, and the ACKs on their way were lost", strike_cut,
      ON_THE_WIRE, .traits = FAULT_LOSES_ACKS | FAULT_DISCONNECTS },
    { "lost-acks-kill", "The consumer was killed, and the ACKs on their way were lost", strike_kill,
      ON_THE_WIRE, .traits = FAULT_LOSES_ACKS | FAULT_KILLS },
    { "held-slot", "The consumer's side of the connection was closed, and the server kept the slot",
      strike_held_slot, ON_THE_WIRE, FAULT_DISCONNECTS,
      .cause = "The consumer takes error 55006, \"the slot is active\", for a lasting one.",
      .fix = "Try again, for longer than wal_sender_timeout, and never replace the slot." },
    { "split", "A message was split, and its rest came after a pause", strike_split,
      PLACES_IN_MESSAGE,
      .cause = "One read is taken for one message, or bytes are dropped when a read times out.",
      .fix = "Keep partial bytes across reads and timeouts, and parse only whole messages." },
    { "sink-stall", "The sink stalled for a while", strike_sink_stall, PLACES(HOLDING),
      FAULT_AT_SINK, CAN_STALL, SKIP_CAUSE, SKIP_FIX },
    { "sink-error", NULL, strike_sink_error, PLACES(HOLDING), FAULT_AT_SINK | FAULT_REFUSES,
      CAN_REFUSE, SKIP_CAUSE, SKIP_FIX },
    { "sink-cut", "The sink closed the connection without storing it", strike_sink_cut,
      PLACES(HOLDING), FAULT_AT_SINK, CAN_CUT, SKIP_CAUSE, SKIP_FIX },
    { "sink-lost-reply", "The sink closed the connection without a reply", strike_sink_cut,
      PLACES(DELIVERY), FAULT_AT_SINK, .sink_needs = CAN_CUT },
    { "restart", "The publisher was restarted", strike_restart, ON_THE_WIRE,
      .traits = FAULT_NEEDS_OWN_SERVER | FAULT_DISCONNECTS },
    { "crash", "The publisher crashed, which can take the slot back", strike_crash, ON_THE_WIRE,
      .traits = FAULT_NEEDS_OWN_SERVER | FAULT_DISCONNECTS },
    { "wal-boundary", "The WAL went on from F/FF000000 to 10/0", NULL, PLACES(START),
      FAULT_NEEDS_OWN_SERVER | FAULT_CROSSES_BOUNDARY,
      .cause = "LSNs are compared as text, or by one of their halves.",
      .fix = "Treat an LSN as an unsigned 64-bit number." },
    { "new-slot",
      "The consumer was killed, a row was written, and the slot was dropped and made anew",
      strike_new_slot, ON_THE_WIRE, FAULT_ON_REQUEST, .cause = GAP_CAUSE, .fix = GAP_FIX },
    { "failover", "The publisher was replaced by its standby, and a row was written there",
      strike_failover, ON_THE_WIRE, FAULT_ON_REQUEST | FAULT_NEEDS_OWN_SERVER | FAULT_NEEDS_STANDBY,
      .cause = GAP_CAUSE, .fix = GAP_FIX },
    { "acks", NULL, probe_acks, PLACES(START), .traits = FAULT_IS_PROBE | FAULT_CONVICTS },
    { "idle-slot", NULL, probe_idle_slot, PLACES(START), .traits = FAULT_IS_PROBE },
    { "half-open", "The connection went silent, and was closed only later", probe_half_open,
      ON_THE_WIRE, .traits = FAULT_IS_PROBE },
    { "busy", "The sink stalled for a long while", probe_busy, PLACES(HOLDING),
      FAULT_IS_PROBE | FAULT_AT_SINK, CAN_STALL, SKIP_CAUSE, SKIP_FIX },
    { "shutdown", NULL, probe_shutdown, PLACES(START),
      .traits = FAULT_IS_PROBE | FAULT_NEEDS_OWN_SERVER },
    { "memory", NULL, probe_memory, .places = PLACES(START) },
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
