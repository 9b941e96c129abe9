"""Several transactions delivered together, on a timer."""

import time

from base.consumer import SLOT, Consumer
from base.decoder import Decoder, Event, change


class OnTimer(Consumer):
    poll_seconds, batch_seconds = 0.05, 0.1
    delivered, delivered_at = 0, 0

    def finish(self, commit):
        pass

    def on_tick(self):
        is_due = time.monotonic() - self.delivered_at >= self.batch_seconds
        if is_due and self.received > self.delivered and not self.in_transaction:
            self.deliver(self.received)
            self.delivered, self.delivered_at = self.received, time.monotonic()
            self.acknowledge(max(self.durable, self.delivered))
        super().on_tick()


class AcksOnReceipt(OnTimer):
    def finish(self, commit):
        self.acknowledge(commit.end_lsn)


class AcksKeepalives(OnTimer):
    def is_idle(self):
        return True


class RepliesWithKeepalivePosition(OnTimer):
    """Wrong only when a keepalive asks for a reply."""

    def on_keepalive(self, keepalive):
        if keepalive.wants_reply:
            self.acknowledge(keepalive.lsn)
        else:
            super().on_keepalive(keepalive)


class NewestFirst(OnTimer):
    """Loses nothing, but delivers the transactions of a batch out of order."""

    def write(self):
        self.pending.sort(key=lambda change: -change.position[0])
        super().write()


class Lingers(OnTimer):
    batch_seconds = 2


class LingersAcksOnReceipt(Lingers, AcksOnReceipt):
    pass


class ByCount(Consumer):
    """Correct: nothing is delivered or acknowledged until twenty transactions have come."""

    held = 0

    def finish(self, commit):
        self.held += 1
        if self.held == 20:
            self.held = 0
            super().finish(commit)


class ReversesRows(Consumer):
    """Keeps the order of transactions, and not that of their rows."""

    def write(self):
        self.pending.reverse()
        super().write()


class CheckpointsFullBatches(Consumer):
    """A full batch is stored with its transaction's position, though more rows may follow.

    It first computes for a second, as if it compressed the batch."""

    keeps_state = True
    pending_max = 10000

    def add(self, change):
        self.pending.append(change)
        if len(self.pending) == self.pending_max:
            compressed_at = time.monotonic() + 1
            while time.monotonic() < compressed_at:
                pass
            self.sink.commit([self.commit_lsn + 1])
            self.write()


class ReadsTestDecoding(OnTimer):
    """Correct. This plugin also sends the transactions that change nothing."""

    def start(self):
        self.connection.query(f"START_REPLICATION SLOT {SLOT} LOGICAL 0/0")
        self.connection.socket.settimeout(self.poll_seconds)
        self.decoder = self.decoder_type()
        self.heard_at = self.reported_at = time.monotonic()

    class decoder_type(Decoder):
        def decode(self, data):
            lsn, text = int.from_bytes(data[1:9], "big"), data[25:].decode(errors="replace")
            if data[:1] == b"k":
                return super().decode(data)
            if text.startswith("message:"):  # It may come before any transaction.
                return []
            if text.startswith(("BEGIN", "COMMIT")):
                return [Event(kind=text.split()[0].lower(), commit_lsn=lsn, end_lsn=lsn)]
            return [change("text", Event(name=""), new={"text": text})]


class AcksEmptyTransactions(ReadsTestDecoding):
    def finish(self, commit):
        if not self.count:
            self.acknowledge(commit.end_lsn)
