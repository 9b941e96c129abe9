"""What follows when the sink refuses a change. The wrong ones take some refusals for final."""

import re

from base import sinks
from base.consumer import Consumer, log
from base.wire import ServerError


class DropsOnClientError(Consumer):
    class http_sink(sinks.Http):
        def check(self, status):
            if status == 429 or status >= 500:
                super().check(status)


class TakesRedirectForSuccess(Consumer):
    class http_sink(sinks.Http):
        def check(self, status):
            if status >= 400:
                super().check(status)


class ReadsReplies(Consumer):
    """Correct: status 200 is not enough for a bulk API."""

    class http_sink(sinks.Http):
        def check(self, status):
            super().check(500 if re.search(rb'"errors": *true', self.body) else status)


class SkipsOnSqlError(Consumer):
    pending_max = float("inf")

    def deliver(self, *checkpoint):
        try:
            super().deliver(*checkpoint)
        except ServerError as error:
            if error.code[:2] not in ("23", "42"):
                raise
            log(error)
            self.sink.recover()
            self.pending = []
