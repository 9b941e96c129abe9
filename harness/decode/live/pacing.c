#include "harness/decode/live/pacing.h"

#include <glib.h>
#include <sys/socket.h>

/* A batch has to fit in the server's send buffer, or the server would wait too. */
enum { TCP_PAUSE_US_MAX = 24000, BATCH_SIZE_MAX = 1 << 20 };

struct pacing pacing_new(int fd)
{
    struct sockaddr_storage address = { 0 };
    getsockname(fd, (struct sockaddr *)&address, &(socklen_t){ sizeof address });
    return (struct pacing){
        .pause_us_max = address.ss_family == AF_UNIX ? BATCH_PAUSE_US : TCP_PAUSE_US_MAX,
    };
}

int64_t pacing_next_pause(struct pacing *pacing, size_t size, int64_t now_us)
{
    int64_t pauses = MAX(1, pacing->pause_us / BATCH_PAUSE_US);
    batching_note_read(&pacing->batching, size / (size_t)pauses, now_us);
    int64_t next_us = size < BATCH_SIZE_MAX ? pacing->pause_us * 3 / 2 : pacing->pause_us * 3 / 4;
    pacing->pause_us =
        pacing->batching.pausing ? CLAMP(next_us, BATCH_PAUSE_US, pacing->pause_us_max) : 0;
    return pacing->pause_us;
}
