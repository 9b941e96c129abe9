#include "harness/verify/model/tokens.h"

enum { PREFIX_SIZE = 2 + NONCE_SIZE, DIGIT_COUNT = TOKEN_SIZE - PREFIX_SIZE - 1 };

char *nonce_new(void)
{
    char *nonce = g_malloc0(NONCE_SIZE + 1);
    for (size_t i = 0; i < NONCE_SIZE; i++)
        nonce[i] = (char)g_random_int_range('a', 'z' + 1);
    return nonce;
}

struct token_text token_text(const char *nonce, unsigned number)
{
    struct token_text token;
    g_snprintf(token.text, sizeof token.text, "wf%s%0*uz", nonce, DIGIT_COUNT, number);
    return token;
}

bool token_find(const char *nonce, unsigned count, struct span *text, unsigned *number)
{
    char prefix[PREFIX_SIZE] = { 'w', 'f' };
    memcpy(prefix + 2, nonce, NONCE_SIZE);
    while (text->size >= TOKEN_SIZE) {
        const uint8_t *at =
            memmem(text->at, text->size - (TOKEN_SIZE - PREFIX_SIZE), prefix, PREFIX_SIZE);
        if (!at)
            break;
        *text = span_skip(*text, (size_t)(at - text->at) + 1);
        size_t end = PREFIX_SIZE;
        for (*number = 0; end < TOKEN_SIZE - 1 && g_ascii_isdigit(at[end]); end++)
            *number = *number * 10 + (at[end] - '0');
        if (end == TOKEN_SIZE - 1 && at[end] == 'z' && *number < count)
            return true;
    }
    return false;
}
