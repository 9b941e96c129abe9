#include "proxy/net/batching.h"

enum {
    QUICK_GAP_US = 200,
    QUICK_READS_MIN = 8,
    WORTHWHILE_SIZE_MIN = 2 << 10, /* a pause that gathered less ends the batching */
    LARGE_READ_SIZE = 32 << 10,    /* reads this large are batches already */
};

void batching_note_read(struct batching *batching, size_t size, int64_t now_us)
{
    bool busy = batching->pausing ? size >= WORTHWHILE_SIZE_MIN
                                  : now_us - batching->last_read_us <= QUICK_GAP_US;
    bool large = !batching->pausing && size >= LARGE_READ_SIZE;
    batching->quick_reads = busy && !large ? batching->quick_reads + 1 : 0;
    batching->last_read_us = now_us;
    batching->pausing = batching->quick_reads >= QUICK_READS_MIN;
}
