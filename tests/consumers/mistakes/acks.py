"""When a position is acknowledged."""

from base.consumer import Consumer
from base.decoder import Event, change
from base.sinks import load_state, save_state


class AckAfter(Consumer):
    """The base consumer, unchanged."""


class AckFirst(Consumer):
    def finish(self, commit):
        self.acknowledge(commit.end_lsn)
        self.deliver(commit.end_lsn)


class WriteFieldFirst(Consumer):
    """Correct: the write field gives nothing up."""

    def finish(self, commit):
        self.send_status(self.durable, write=commit.end_lsn)
        super().finish(commit)


class AcksRows(Consumer):
    """Correct: neither does a row's position, nor the start of the commit record."""

    def on_change(self, change):
        if self.count < 10:
            self.send_status(change.lsn)
        super().on_change(change)

    def finish(self, commit):
        self.send_status(commit.commit_lsn)
        super().finish(commit)


class AcksEveryTenSeconds(Consumer):
    """Correct, and no keepalive hurries it."""

    status_seconds, silence_seconds = 10, 25

    def acknowledge(self, lsn):
        self.durable = lsn

    def on_keepalive(self, keepalive):
        if self.is_idle():
            self.durable = max(self.durable, keepalive.lsn)


class SetsOnlyWriteField(Consumer):
    def report(self, want_reply=False):
        self.send_status(0, write=self.durable, want_reply=want_reply)


class AcksOneBehind(Consumer):
    """Correct: it delivers at once, and acknowledges the transaction before."""

    previous = 0

    def finish(self, commit):
        self.deliver(commit.end_lsn)
        self.acknowledge(self.previous)
        self.previous = commit.end_lsn


class DeliversOneBehind(Consumer):
    """Correct: a transaction is delivered and acknowledged when the next one begins."""

    def on_begin(self, begin):
        if self.received:
            self.deliver(self.received)
            self.acknowledge(self.received)
        super().on_begin(begin)

    def finish(self, commit):
        pass


class DeliversOneBehindAcksCurrent(DeliversOneBehind):
    def finish(self, commit):
        self.acknowledge(commit.end_lsn)


class Spools(Consumer):
    """Correct: it acknowledges before the sink has the rows, but from a spool of its own."""

    pending_max = float("inf")

    def reset(self):
        super().reset()
        for op, name, old, new, position in load_state("spool", []):
            self.pending.append(change(op, Event(name=name), old, new, position=position))
        self.write()

    def spool(self):
        save_state("spool", [[c.op, c.table.name, c.old, c.new, c.position] for c in self.pending])

    def finish(self, commit):
        self.spool()
        self.acknowledge(commit.end_lsn)
        self.write()
        self.spool()


class SpoolsAndNeverReplays(Spools):
    def reset(self):
        Consumer.reset(self)
