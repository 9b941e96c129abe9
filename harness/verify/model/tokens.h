/* tokens.h: the text by which one change is followed to the sink. No I/O.
 *
 * A token is 16 lower-case letters and digits, so it survives any quoting: "wf", a nonce, its
 * number and "z". The nonce is drawn for each trial, so one trial never counts another's tokens. */
#pragma once

#include "decoder/bytes.h"

enum { TOKEN_SIZE = 16, NONCE_SIZE = 6, TOKENS_MAX = 9999999 };

struct token_text {
    char text[TOKEN_SIZE + 1];
};

char *nonce_new(void);

struct token_text token_text(const char *nonce, unsigned number);

/* Finds the first token in `*text` whose number is below `count`, and moves `*text` past it. */
bool token_find(const char *nonce, unsigned count, struct span *text, unsigned *number);
