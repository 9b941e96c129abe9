/* sent.h: turns the WAL messages of one stream into facts. */
#pragma once

#include "harness/verify/system/recorder.h"

/* Zeroed, it is a new stream's. */
struct sent {
    bool in_transaction;
    unsigned changes;    /* of the open transaction */
    uint64_t insert_lsn; /* of the last message, if that was an insert */
    uint64_t commit_lsn; /* of the last commit */
};

/* `message` holds the event's tokens. Of one that yields several events, only the first has it. */
void record_sent(struct recorder *recorder, struct sent *sent, const struct wal_event *event,
                 struct span message, const char *part);
