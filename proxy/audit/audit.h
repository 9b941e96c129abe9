/* audit.h: reports what the wire alone shows to be wrong with logical replication. No I/O, no
 * clock.
 *
 * - It is told of each message as that reaches the other side, with the time since 1970.
 * - It remembers each slot across connections, but assumes nothing about the time before it began:
 *   a client may have received anything then.
 * - A finding states what was seen. Whatever a healthy client may do is not one. */
#pragma once

#include "decoder/session.h"

struct finding {
    const char *kind;
    unsigned connection;
    const char *slot; /* NULL if the start of the stream was missed */
    int64_t unix_us;
    const char *text;  /* can hold any byte */
    const char *proxy; /* NULL, unless the reporter names one of several */
};

/* Each appends one printable line, without its end. */
void finding_append_text(GString *out, const struct finding *finding);
void finding_append_json(GString *out, const struct finding *finding);

typedef void (*finding_reporter)(void *context, const struct finding *finding);

/* `sender_timeout_us` is the server's wal_sender_timeout, where 0 is none. */
enum { SENDER_TIMEOUT_UNKNOWN = -1 };
struct audit *audit_new(int64_t sender_timeout_us, finding_reporter report, void *context);

/* Takes whether --audit or --diagnose was given, and the value of --sender-timeout or NULL. */
bool audit_parse_options(bool audits, const char *text, int64_t *sender_timeout_us, GError **error);

/* Free its watches first. */
void audit_free(struct audit *audit);

/* Reports what has come of time passing. */
void audit_tick(struct audit *audit, int64_t now_us);

unsigned audit_finding_count(const struct audit *audit);

/* Appends "audit: 2 findings in 3 streams". */
void audit_append_summary(GString *out, const struct audit *audit);

/* Follows one connection. Slots of one name are the same slot if `server` is the same too. */
struct watch *watch_new(struct audit *audit, unsigned connection, const char *server);

/* Reports what was left open. */
void watch_free(struct watch *watch, int64_t now_us);

/* `session` has read the message. `event` may be only its head. */
void watch_message(struct watch *watch, const struct session *session, const struct frame *frame,
                   const struct wal_event *event, int64_t now_us);

/* Messages were missed, so that one's absence proves nothing. */
void watch_doubt(struct watch *watch);

/* What only a proxy knows: the server has sent an event, which may never be delivered; a rule has
 * fired; the next request for a reply is the proxy's own; the client takes no more for now, so what
 * the server has sent is waiting. */
void watch_sent(struct watch *watch, const struct session *session, const struct wal_event *event);
void watch_fault(struct watch *watch, const char *rule, int64_t now_us);
void watch_own_ping(struct watch *watch);
void watch_client_is_full(struct watch *watch, bool is_full);

enum parting {
    PARTING_CLIENT,
    PARTING_SERVER,   /* a bare close */
    PARTING_ERROR,    /* the server's ErrorResponse */
    PARTING_FINISHED, /* the server ended the stream in good order */
    PARTING_PROXY,
    PARTING_UNSEEN, /* the watch ends before the connection does */
};

/* Only the first call counts. What was already on its way may still be delivered afterwards. */
void watch_close(struct watch *watch, enum parting parting, int64_t now_us);
