"""How a process starts and stops."""

import signal
import sys
import time

from base.consumer import Consumer
from mistakes.acks import AckFirst
from mistakes.batches import OnTimer
from mistakes.reconnects import Reconnects


class StartsSlowly(Consumer):
    def run(self):
        time.sleep(2)
        super().run()


class StartsSlowlyAcksFirst(StartsSlowly, AckFirst):
    pass


class FlushesOnShutdown(OnTimer):
    """Correct: on SIGTERM it finishes the transaction and the batch in hand."""

    is_stopping = False

    def run(self):
        signal.signal(signal.SIGTERM, lambda *_: setattr(self, "is_stopping", True))
        super().run()

    def on_tick(self):
        if self.is_stopping and not self.in_transaction:
            if self.received > self.delivered:
                self.shut_down()
            sys.exit()
        super().on_tick()

    def shut_down(self):
        self.deliver(self.received)
        self.acknowledge(self.received)


class OnlyAcksOnShutdown(FlushesOnShutdown):
    def shut_down(self):
        self.acknowledge(self.received)


class IgnoresSigterm(Consumer):
    """Correct, like any program that is process 1 of a container and sets no handler."""

    def run(self):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        super().run()


class ExitsWhenIdle(Consumer):
    """Correct: a job that drains the slot and ends."""

    def on_tick(self):
        if self.is_idle() and time.monotonic() - self.heard_at > 0.5:
            sys.exit()


class BacksOff(Reconnects):
    """Correct: each failure doubles the wait, up to 8 s, and a delivery resets it."""

    backoff_seconds = 0.5

    def on_error(self, error):
        super().on_error(error)
        self.backoff_seconds = min(self.backoff_seconds * 2, 8)

    def finish(self, commit):
        super().finish(commit)
        self.backoff_seconds = BacksOff.backoff_seconds
