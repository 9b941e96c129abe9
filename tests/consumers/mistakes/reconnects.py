"""Consumers that outlive their connection."""

import os
import signal
import time

from base import sinks
from base.consumer import SLOT, Consumer, StreamEnded, log
from base.wire import Connection, ServerError, identifier

SLOT_IS_ACTIVE = "55006"


class Reconnects(Consumer):
    postgres_sink = sinks.Upserts
    connection = None
    backoff_seconds = 0.05
    survives = OSError

    def run(self):
        while True:
            try:
                if self.connection:
                    self.connection.socket.close()
                    self.forget_connection()
                super().run()
            except self.survives as error:
                log(error)
                self.on_error(error)

    def forget_connection(self):
        self.reset()

    def on_error(self, error):
        time.sleep(self.backoff_seconds)

    def give_up(self):
        """The reading stops, and the rest of the service keeps the process alive."""
        while True:
            signal.pause()


class OnlyLogsErrors(Reconnects):
    def on_error(self, error):
        self.give_up()


class StopsOnServerError(Reconnects):
    def on_error(self, error):
        if isinstance(error, ServerError) and error.code == "57P01":
            self.give_up()
        super().on_error(error)


class StopsOnCleanEnd(Reconnects):
    def on_error(self, error):
        if isinstance(error, StreamEnded):
            self.give_up()
        super().on_error(error)


class StopsOnBusySlot(Reconnects):
    def on_error(self, error):
        if isinstance(error, ServerError) and error.code == SLOT_IS_ACTIVE:
            self.give_up()
        super().on_error(error)


class ReplacesBusySlot(Reconnects):
    def on_error(self, error):
        if isinstance(error, ServerError) and error.code == SLOT_IS_ACTIVE:
            connection = Connection(os.environ["WALFAULT_DSN"], replication="database")
            connection.query(f"DROP_REPLICATION_SLOT {identifier(SLOT)} WAIT")
            connection.query(f"CREATE_REPLICATION_SLOT {identifier(SLOT)} LOGICAL pgoutput")
        super().on_error(error)


class KeepsPendingRows(Reconnects):
    def forget_connection(self):
        pending = self.pending
        self.reset()
        self.pending = pending


class ReconnectsOnAnyError(Reconnects):
    survives = Exception


class KeepsPartialMessage(ReconnectsOnAnyError):
    """One read buffer serves every stream."""

    leftover = b""

    def forget_connection(self):
        self.leftover = bytes(self.connection.buffer)
        self.reset()

    def start(self):
        super().start()
        self.connection.buffer[:0] = self.leftover


class CountsFromCommit(Reconnects):
    """Correct: the count within a transaction is cleared by a commit and by a reconnect."""

    def on_begin(self, begin):
        self.commit_lsn, self.in_transaction = begin.commit_lsn, True

    def on_commit(self, commit):
        super().on_commit(commit)
        self.count = 0


class KeepsCount(CountsFromCommit):
    def forget_connection(self):
        count = self.count
        self.reset()
        self.count = count
