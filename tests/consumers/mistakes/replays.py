"""What happens to a transaction that is sent again."""

import os
import threading

from base import sinks
from base.consumer import Consumer


class FreshKeys(sinks.Http):
    def key(self, change):
        return os.urandom(16).hex()


class TrustsTheSlot(Consumer):
    """At-least-once on every sink, and no more."""

    file_sink, http_sink, postgres_sink = sinks.PlainFile, FreshKeys, sinks.Upserts

    def start_position(self):
        return 0


class AcksCommitStart(TrustsTheSlot):
    """At-least-once, with the last transaction repeated at every restart."""

    def finish(self, commit):
        self.deliver(commit.end_lsn)
        self.acknowledge(commit.commit_lsn)


class CheckpointWithData(Consumer):
    postgres_sink = sinks.Upserts


class TwoTransactions(sinks.Upserts):
    def commit(self, checkpoint):
        self.end_transaction()
        super().commit(checkpoint)


class CheckpointAfterData(Consumer):
    file_sink, http_sink, postgres_sink = sinks.PlainFile, FreshKeys, TwoTransactions
    keeps_state = True


class CheckpointBeforeData(Consumer):
    """At-most-once."""

    file_sink, http_sink = sinks.PlainFile, FreshKeys
    keeps_state = True
    pending_max = float("inf")

    def deliver(self, *checkpoint):
        self.sink.commit(checkpoint)
        self.write()


class AckBeforeData(CheckpointBeforeData):
    """Meant to be at-most-once, but an acknowledgement can be lost."""

    keeps_state = False

    def finish(self, commit):
        self.acknowledge(commit.end_lsn)
        self.write()


class AcksThenRetriesLater(AckBeforeData):
    """It means to be at-most-once, but its HTTP client tries a failed request again."""

    class http_sink(sinks.Http):
        def post(self, key, body):
            try:
                return super().post("", body)
            except ConnectionError:
                self.socket = None
                again = sinks.Http(self.target, keeps_state=False)
                again.recover()
                threading.Timer(1, again.post, ["", body]).start()
                return 200


class RepeatsLastRow(Consumer):
    """Off by one: a transaction of several rows ends with its last one twice, fault or no fault."""

    def finish(self, commit):
        self.pending += self.pending[1:][-1:]
        super().finish(commit)


class RepeatsAfterRestart(Consumer):
    """Half a second after a restart, a timer writes the last change that it found once more."""

    def start(self):
        lines = [line for line in self.sink.repair().splitlines(True) if line.startswith(b"{")]
        if lines:
            threading.Timer(0.5, self.sink.append, lines[-1:]).start()
        super().start()
