"""What follows a change that could not be delivered."""

import time

from base import sinks
from base.consumer import Consumer, log


class Retries(Consumer):
    """Correct: it delivers the transaction again, unless the sink turns out to have it."""

    pending_max = float("inf")

    def deliver(self, *checkpoint):
        changes = self.pending
        try:
            super().deliver(*checkpoint)
        except BrokenPipeError:
            raise
        except OSError as error:
            log(error)
            time.sleep(0.05)
            if self.sink.recover() != list(checkpoint):
                self.pending = changes
                self.deliver(*checkpoint)
            self.pending = []


class LogsAndCarriesOn(Retries):
    def deliver(self, *checkpoint):
        try:
            Consumer.deliver(self, *checkpoint)
        except OSError as error:
            log(error)
            self.sink.recover()
            self.pending = []


class AnyStatus(sinks.Http):
    def check(self, status):
        pass


class IgnoresHttpStatus(Consumer):
    http_sink = AnyStatus


class SkipsWhatItCannotEncode(Consumer):
    encoding = "ascii"

    def wants(self, change):
        try:
            "".join(filter(None, change.new.values())).encode(self.encoding)
        except UnicodeError as error:
            log(error)
            return False
        return True


class EncodesEverything(SkipsWhatItCannotEncode):
    encoding = "utf-8"


class RetriesInPlace(Consumer):
    """Correct: a change that the receiver refuses is tried again before the next one."""

    class http_sink(sinks.Http):
        def requeue(self, waiting, change):
            waiting.insert(0, change)

        def write(self, changes):
            waiting = list(changes)
            while waiting:
                change = waiting.pop(0)
                if self.post(self.key(change), self.encode(change)) // 100 != 2:
                    self.requeue(waiting, change)
                    time.sleep(0.05)


class RetriesLast(Consumer):
    class http_sink(RetriesInPlace.http_sink):
        def requeue(self, waiting, change):
            waiting.append(change)
