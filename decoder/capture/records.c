#include "decoder/capture/records.h"

#include "decoder/stream.h"
#include "decoder/wire/startup.h"

enum { TLS_FIRST_TYPE = 0x14, TLS_DATA_BYTE = 0x17, TLS_MAJOR = 3, ALERT_SIZE = 2 };

enum {
    STATUS_FRAME_SIZE = FRAME_HEADER_SIZE + STATUS_UPDATE_SIZE,
    KEEPALIVE_FRAME_SIZE = FRAME_HEADER_SIZE + KEEPALIVE_SIZE,
    COPY_BOTH_FRAME_SIZE = FRAME_HEADER_SIZE + 3,
    READY_FRAME_SIZE = FRAME_HEADER_SIZE + 1,
    STANDBY_FEEDBACK_FRAME_SIZE = FRAME_HEADER_SIZE + 25,
};

/* Of TLS 1.3, of TLS 1.2 with AES-GCM, and of TLS 1.2 with ChaCha20. */
static const size_t overheads[] = { 17, 24, 16 };

static bool is_header(const uint8_t *at)
{
    return at[0] >= TLS_FIRST_TYPE && at[0] <= TLS_DATA_BYTE && at[1] == TLS_MAJOR &&
           at[2] <= TLS_MAJOR;
}

bool looks_like_tls(struct span input)
{
    return input.size >= RECORD_HEADER_SIZE && is_header(input.at) &&
           (input.at[0] == TLS_HANDSHAKE_BYTE || input.at[0] == TLS_DATA_BYTE);
}

void records_lose_track(struct records *records, unsigned end)
{
    records->cutters[end] = (struct record_cutter){ .is_lost = true };
}

/* Returns whether a header is complete. Its record's size is then in `to_skip`. */
static bool cut_header(struct record_cutter *cutter, struct span *input)
{
    if (cutter->is_lost && !looks_like_tls(*input))
        return false;
    size_t skipped = MIN(cutter->to_skip, input->size);
    cutter->to_skip -= skipped;
    *input = span_skip(*input, skipped);
    for (; input->size && cutter->header_size < RECORD_HEADER_SIZE; *input = span_skip(*input, 1))
        cutter->header[cutter->header_size++] = input->at[0];
    if (cutter->header_size < RECORD_HEADER_SIZE)
        return false;
    cutter->header_size = 0;
    cutter->is_lost = !is_header(cutter->header);
    cutter->to_skip = cutter->is_lost ? 0 : (size_t)cutter->header[3] << 8 | cutter->header[4];
    return !cutter->is_lost;
}

static enum record_kind classify(const struct records *records, unsigned end, size_t size)
{
    size_t plain = size - MIN(size, records->overhead);
    if (end != records->client)
        return plain == KEEPALIVE_FRAME_SIZE ? RECORD_KEEPALIVE : RECORD_OTHER;
    if (plain == FRAME_HEADER_SIZE)
        return RECORD_GOODBYE;
    if (plain <= 2 * FRAME_HEADER_SIZE || plain == STANDBY_FEEDBACK_FRAME_SIZE)
        return RECORD_OTHER;
    return plain % STATUS_FRAME_SIZE == 0 ? RECORD_STATUS : RECORD_COMMAND;
}

/* A short query has the size of a status update too, but it gets an answer before the next one. */
static void gather_matches(struct records *records, unsigned end, size_t size)
{
    for (size_t i = 0; i < G_N_ELEMENTS(overheads); i++) {
        size_t plain = size - MIN(size, overheads[i]);
        bool is_status = plain == STATUS_FRAME_SIZE;
        if (!is_status && plain != KEEPALIVE_FRAME_SIZE && plain != COPY_BOTH_FRAME_SIZE)
            continue;
        unsigned client = is_status ? end : !end;
        if (!records->matches || records->client != client || records->overhead != overheads[i]) {
            records->client = client;
            records->overhead = overheads[i];
            records->matches = 0;
            records->is_unlike_sql = records->last_was_status = false;
        }
        records->matches++;
        records->is_unlike_sql |= !is_status || records->last_was_status;
        records->last_was_status = is_status;
        return;
    }
    records->last_was_status = false;
    if (end == records->client)
        records->matches = 0;
}

static bool may_hold(size_t size, size_t plain_size)
{
    for (size_t i = 0; i < G_N_ELEMENTS(overheads); i++) {
        if (size == overheads[i] + plain_size)
            return true;
    }
    return false;
}

/* A server sends an error at once. So only after one does ReadyForQuery follow by itself. */
static void note_refusal(struct records *records, unsigned end, size_t size)
{
    if (!may_hold(size, ALERT_SIZE))
        records->has_refused[end] = records->last_end == end && may_hold(size, READY_FRAME_SIZE);
    records->last_end = end;
}

bool records_next(struct records *records, unsigned end, struct span *input, bool is_postgres,
                  enum record_kind *kind)
{
    if (!cut_header(&records->cutters[end], input))
        return false;
    size_t size = records->cutters[end].to_skip;
    records->sizes[end] += size;
    note_refusal(records, end, size);
    if (!records->is_stream) {
        gather_matches(records, end, size);
        records->is_stream = records->is_unlike_sql && records->matches >= (is_postgres ? 2 : 3);
    }
    *kind = records->is_stream ? classify(records, end, size) : RECORD_UNKNOWN;
    if (*kind == RECORD_COMMAND) {
        records->is_stream = false;
        records->matches = 0;
    }
    return true;
}
