/* The messages of a log-in that the proxy reads because of TLS. An offer from which channel binding
 * was withheld must not offer it any more. */
#include "proxy/tls/login.h"
#include "tests/fuzz/seeds.h"
#include "tests/support/script.h"

static void run(struct span input)
{
    login_judge_choice(input);
    struct frame frame;
    enum server_opening opening = login_judge_opening(input, &frame);
    if (opening == OPENING_REJECTS)
        frame_error_field(&frame, ERROR_FIELD_MESSAGE);
    if (opening != OPENING_OFFERS_BINDING)
        return;
    g_autoptr(GByteArray) edited = login_withhold_binding(input, &frame);
    g_assert_cmpint(login_judge_opening(span_of_array(edited), &frame), ==, OPENING_OTHER);
}

#define BODY(text) ((struct span){ (const uint8_t *)(text), sizeof(text) })

static void add_seeds(GPtrArray *seeds)
{
    for (int i = 0; i < 3; i++)
        add_seed(seeds, (struct span){ 0 });
    script_put_frame(seeds->pdata[0], 'v', BODY("\0\0\0\0\0\0\0"));
    script_put_frame(seeds->pdata[0], 'R', BODY("\0\0\0\12SCRAM-SHA-256-PLUS\0SCRAM-SHA-256\0"));
    script_put_frame(seeds->pdata[1], 'p', BODY("SCRAM-SHA-256-PLUS\0\0\0\0\2p"));
    frame_put_fatal(seeds->pdata[2], "28000", "no pg_hba.conf entry");
}

FUZZ_TARGET(login, run, add_seeds)
