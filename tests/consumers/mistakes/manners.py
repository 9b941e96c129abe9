"""Habits that lose nothing, but earn advice."""

import contextlib
import threading
import time

from base.consumer import Consumer


class AcksOnlyCommits(Consumer):
    def is_idle(self):
        return False


class ConfirmsOnDemand(Consumer):
    """Enough for a publisher to shut down."""

    def on_keepalive(self, keepalive):
        if keepalive.wants_reply:
            super().on_keepalive(keepalive)


class Heartbeat(Consumer):
    """Reports from a thread that the sink cannot block."""

    def start(self):
        super().start()
        threading.Thread(target=self.beat, daemon=True).start()

    def beat(self):
        with contextlib.suppress(OSError):
            while True:
                time.sleep(0.5)
                self.report()


class BuffersWholeTransaction(Consumer):
    pending_max = float("inf")


class AnswersOnlyWhenAsked(Consumer):
    """Has no status timer, and a request for a reply waits behind the rows that came before it."""

    status_seconds = silence_seconds = float("inf")


class TakesItsTime(Consumer):
    """Correct: its sink limits it to three changes a second."""

    pending_max, row_seconds = 1, 0.3

    def write(self):
        time.sleep(self.row_seconds * len(self.pending))
        super().write()


class WritesRowByRow(TakesItsTime):
    """Correct, and slow enough for a large transaction to outlast a short patience."""

    row_seconds = 0.002


class CollectsLate(Consumer):
    """Correct: like a large young heap, it keeps its garbage, whatever the transactions' sizes."""

    garbage = []

    def write(self):
        self.garbage += self.pending
        super().write()
