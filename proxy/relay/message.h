/* message.h: takes one message through the rules, from its head to its last byte.
 *
 * Both functions return how much of `input` they used, or 0 if they need more. Until a message has
 * begun, nothing about it has been counted or changed. */
#pragma once

#include "proxy/relay/relay.h"

/* `frame` stands at the start of `input`. */
size_t message_begin(struct flow *flow, const struct frame *frame, struct span input);

/* For while `flow->message_left` is not zero. */
size_t message_continue(struct flow *flow, struct span input);
