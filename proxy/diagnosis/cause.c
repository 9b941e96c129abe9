#include "proxy/diagnosis/cause.h"

static const struct cause_texts texts[CAUSE_COUNT] = {
    [CAUSE_CLIENT_NOT_READING] = {
        "client-not-reading",
        "The client stopped reading, so its TCP window closed and nothing could reach it.",
        "Find what the client waits for. On a subscriber it is usually a lock: look up the apply "
        "worker in pg_stat_activity and pg_blocking_pids(). In your own consumer, send status "
        "updates on a timer while the sink is slow. A higher wal_sender_timeout only buys time.",
        "blocked-subscriber-timeout",
    },
    [CAUSE_CLIENT_NOT_REPLYING] = {
        "client-not-replying",
        "The client's host took the bytes, but the client sent no status update.",
        "Send a status update at least every half of wal_sender_timeout, also in the middle of a "
        "transaction, and answer each keepalive that asks for a reply. On a subscriber, look for a "
        "lock or a slow statement that holds up the apply worker. Or raise wal_sender_timeout.",
        "slow-consumer-timeout",
    },
    [CAUSE_SERVER_BUSY] = {
        "server-busy",
        "The server's host was reachable, but the walsender was too busy to send or to answer.",
        "Raise the timeout that ends the connection (wal_receiver_timeout on a subscriber, "
        "wal_sender_timeout on the publisher) until the walsender gets through, since each "
        "reconnect starts the work again. Look for a table rewrite, a very large transaction or a "
        "slow disk on the publisher, and at spill_bytes in pg_stat_replication_slots.",
        "busy-walsender-timeout",
    },
    [CAUSE_NETWORK_SILENT] = {
        "network-silent",
        "Packets stopped getting through between the two hosts.",
        "Check firewalls, NAT and load balancers on the path, its MTU, and whether the other host "
        "went down. Keep wal_sender_timeout and wal_receiver_timeout switched on, and set "
        "tcp_user_timeout and TCP keepalives, so that both sides notice and the slot is freed.",
        "network-outage-timeout",
    },
    [CAUSE_SLOT_NOT_ADVANCING] = {
        "slot-not-advancing",
        "The client is alive, but the position that it confirms does not move, so WAL piles up.",
        "Report a flush position for each commit that is stored, and a keepalive's position when "
        "nothing is pending. If the client cannot, write to a published table on a timer (in "
        "Debezium, heartbeat.interval.ms and heartbeat.action.query). max_slot_wal_keep_size "
        "protects the disk.",
        "idle-slot-grows",
    },
    [CAUSE_SLOT_IN_USE] = {
        "slot-in-use",
        "The server refused the client, because another process holds the slot.",
        "Look up active_pid of pg_replication_slots in pg_stat_replication. If it serves a second "
        "consumer, stop that one or give it a slot of its own. If its client is gone, end it with "
        "pg_terminate_backend(), and lower wal_sender_timeout so that this happens by itself.",
        "slot-in-use",
    },
    [CAUSE_POISON_MESSAGE] = {
        "poison-message",
        "Each stream fails at the same place, and the next one is sent the same messages again.",
        "Read the error in the log of the side that ends the stream, and repair the row, schema or "
        "code that it names. As a last resort, skip the transaction and lose its changes: ALTER "
        "SUBSCRIPTION ... SKIP with its commit position, or pg_replication_slot_advance().",
        "apply-retry-loop",
    },
    [CAUSE_SHUTDOWN_BLOCKED] = {
        "shutdown-blocked",
        "The server is shutting down, and waits for the client to confirm all that it was sent.",
        "Stop the client, or have it answer a keepalive that asks for a reply with that "
        "keepalive's position as its flush position, once it has stored everything before it.",
        "shutdown-waits-for-ack",
    },
};

const struct cause_texts *cause_texts(enum root_cause cause)
{
    return &texts[cause];
}

const char *cause_name(enum root_cause cause)
{
    return texts[cause].name;
}
