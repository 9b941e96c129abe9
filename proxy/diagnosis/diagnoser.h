/* diagnoser.h: finds the cause for each slot that times out or is stuck. No I/O, no clock.
 *
 * - An observer follows one connection. It is told what TCP shows, and the messages or, under TLS,
 *   the records. Times are microseconds since 1970.
 * - A pause that both sides survive is no trouble. So a stream is judged when it ends, or when the
 *   observing does. Only a live proxy has to judge sooner, and ticks.
 * - A slot gets one diagnosis: its first cause, not what followed from it.
 * - What is only suspected is a doubt, never a diagnosis.
 * - Memory follows the number of open connections and of slots in trouble. */
#pragma once

#include "decoder/capture/records.h"
#include "decoder/capture/signs.h"
#include "proxy/audit/audit.h"
#include "proxy/diagnosis/chart.h"
#include "proxy/diagnosis/diagnosis.h"

/* `sender_timeout_us` is as for audit_new. */
struct diagnoser *diagnoser_new(int64_t sender_timeout_us, bool draws);

/* Free its observers first. */
void diagnoser_free(struct diagnoser *diagnoser);

/* Judges the open streams, by waits that are too long to end well. */
void diagnoser_tick(struct diagnoser *diagnoser, int64_t now_us);

/* Says that nothing more will be seen. Free the observers first. */
void diagnoser_finish(struct diagnoser *diagnoser);

/* Each returns a new array of struct diagnosis. The second has only the slots whose cause it has
 * not given before. */
GPtrArray *diagnoser_list(const struct diagnoser *diagnoser);
GPtrArray *diagnoser_take_news(struct diagnoser *diagnoser);

/* After diagnoser_finish, adds a sentence to `notes` for each thing that could not be told. Returns
 * whether one of them leaves it open if a slot is in trouble. */
bool diagnoser_list_doubts(const struct diagnoser *diagnoser, GPtrArray *notes);

/* Appends "diagnosis: 1 slot in trouble in 3 streams". */
void diagnoser_append_summary(GString *out, const struct diagnoser *diagnoser);

/* It borrows from the diagnoser. */
struct slot_chart {
    const char *slot; /* may be NULL */
    const char *client_host;
    const char *server;
    bool is_in_trouble;
    const struct chart *chart;
};

/* Returns a new array of struct slot_chart, if the diagnoser draws. */
GArray *diagnoser_list_charts(const struct diagnoser *diagnoser);

/* `client` and `server` are addresses, as "HOST:PORT". */
struct observer *observer_new(struct diagnoser *diagnoser, unsigned connection, const char *client,
                              const char *server);

/* Judges the stream that was left. */
void observer_free(struct observer *observer, int64_t now_us);

/* Call it for each packet, before the messages that the packet completes. */
void observer_signs(struct observer *observer, const struct tcp_signs *client,
                    const struct tcp_signs *server, int64_t now_us);

/* `session` has read the message. `event` may be only its head. */
void observer_message(struct observer *observer, const struct session *session,
                      const struct frame *frame, const struct wal_event *event, int64_t now_us);

void observer_record(struct observer *observer, enum side from, enum record_kind kind,
                     int64_t now_us);

/* What only a proxy knows: a rule has fired; the next request for a reply is the proxy's own; it
 * has kept back what a side sent since that time, or with 0 no longer; it closes the connection. */
void observer_fault(struct observer *observer, const char *rule, int64_t now_us);
void observer_own_ping(struct observer *observer);
void observer_withholds(struct observer *observer, enum side from, int64_t since_us);
void observer_proxy_closes(struct observer *observer, int64_t now_us);
