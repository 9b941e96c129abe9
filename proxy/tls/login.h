/* login.h: reads the few messages of a log-in that depend on which legs are encrypted.
 *
 * Channel binding ties SCRAM to the certificate that the client sees, so it cannot cross a proxy
 * that shows another one, or none. */
#pragma once

#include "decoder/wire/frame.h"

enum server_opening {
    OPENING_INCOMPLETE,
    OPENING_REJECTS,        /* as pg_hba.conf does, perhaps only for this kind of connection */
    OPENING_OFFERS_BINDING, /* among its SASL mechanisms */
    OPENING_OTHER,
};

/* Judges all that a server has sent since the start-up packet. Unless it is incomplete or other,
 * `frame` is the message that decided it. */
enum server_opening login_judge_opening(struct span heard, struct frame *frame);

/* Returns `heard` with the mechanisms that bind taken out of `offer`, which lies in it. */
GByteArray *login_withhold_binding(struct span heard, const struct frame *offer);

enum client_choice { CHOICE_INCOMPLETE, CHOICE_BINDS, CHOICE_OTHER };

/* Judges all that a client has sent since the offer. */
enum client_choice login_judge_choice(struct span heard);
