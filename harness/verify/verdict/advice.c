#include "harness/verify/verdict/advice.h"

#include "base/units.h"

/* The amount stands between the two pieces. */
static const char *const texts[ADVICE_COUNT][2] = {
    [ADVICE_HALF_OPEN] = { "A connection that had gone silent went unnoticed for ",
                           ". Ask for a reply now and then, and reconnect when none comes." },
    [ADVICE_IDLE_SLOT] = { "The slot did not advance for ",
                           " while only unpublished WAL was written, so WAL would pile up. With "
                           "nothing pending, acknowledge a keepalive's position." },
    [ADVICE_SILENT] = { "No status update came for ",
                        " while the sink was stalled, so a slow sink will trip wal_sender_timeout. "
                        "Send them from a timer that the sink cannot block." },
    [ADVICE_SHUTDOWN] = { "The publisher's fast shutdown was held up for over ",
                          ". When a keepalive asks for a reply, finish pending work and confirm "
                          "its position, or disconnect." },
    [ADVICE_ORDER] = { "Transactions first reached the sink out of commit order",
                       ". That is safe only if nothing downstream relies on their order." },
    [ADVICE_CLOSED_STDOUT] = { "Changes were acknowledged although stdout had been closed",
                               ". Some ways to print hide that error, or report it late; check it "
                               "before each ACK." },
    [ADVICE_MEMORY] = { "Memory grew by ",
                        " for one transaction of 15 MB, though not for the same rows in small "
                        "ones. Deliver or spill rows before their commit." },
};

void advise(struct scene *scene, enum advice advice, int64_t amount)
{
    g_autofree char *size = g_strdup_printf("%" PRId64 " MB", amount >> 20);
    const struct duration_text duration = duration_text(amount - amount % 100000);
    g_free(scene->result->advice[advice]);
    scene->result->advice[advice] = g_strconcat(texts[advice][0],
                                                advice == ADVICE_MEMORY ? size
                                                : amount                ? duration.text
                                                                        : "",
                                                texts[advice][1], NULL);
}
