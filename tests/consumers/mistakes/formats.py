"""Correct consumers that shape their output in other ways."""

import csv
import gzip
import io
import json
import os
import urllib.parse

from base import sinks
from base.consumer import Consumer


def fields(change):
    return {"op": change.op, "table": change.table.name, "old": change.old, "new": change.new}


class Csv(Consumer):
    """A value with a line break spans lines."""

    class stdout_sink(sinks.Lines):
        def encode(self, change):
            text = io.StringIO()
            csv.writer(text).writerow([change.op, *change.old.values(), *change.new.values()])
            return text.getvalue().removesuffix("\n").encode()


class IndentedJson(Consumer):
    """Gives each value twice, and logs to the same output."""

    class stdout_sink(sinks.Lines):
        def recover(self):
            self.append(b"starting\n")
            return super().recover()

        def encode(self, change):
            summary = " ".join(filter(None, change.new.values()))
            return json.dumps(fields(change) | {"summary": summary}, indent=2).encode()


class ReplacesFile(Consumer):
    """Writes the whole file anew, and renames it into place."""

    class file_sink(sinks.File):
        def recover(self):
            checkpoint = super().recover()
            self.data = self.repair()
            return checkpoint

        def append(self, data):
            self.data += data

        def commit(self, checkpoint):
            super().commit(checkpoint)
            with open(f"{self.target}.next", "wb") as file:
                file.write(self.data)
            os.rename(f"{self.target}.next", self.target)


class Urllib(sinks.Http):
    """One POST for each transaction, each on a new connection."""

    headers = {}

    def body(self, changes):
        return json.dumps(list(map(fields, changes))).encode()

    def write(self, changes):
        import urllib.request

        if changes:
            headers = self.headers | {"Idempotency-Key": self.key(changes[0])}
            request = urllib.request.Request(self.target, self.body(changes), headers)
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            direct.open(request, timeout=10).close()


class PostsTransactions(Consumer):
    http_sink = Urllib


class PostsForms(Consumer):
    class http_sink(Urllib):
        def body(self, changes):
            return urllib.parse.urlencode({"changes": super().body(changes)}).encode()


class PostsChunks(Consumer):
    class http_sink(Urllib):
        def body(self, changes):
            data = super().body(changes)
            return (data[start : start + 100] for start in range(0, len(data), 100))


class PostsGzip(Consumer):
    class http_sink(Urllib):
        headers = {"Content-Encoding": "gzip"}

        def body(self, changes):
            return gzip.compress(super().body(changes))


class PostsKeyInBody(Consumer):
    """For --dedupe json:meta.id."""

    class http_sink(sinks.Http):
        def write(self, changes):
            for change in changes:
                body = fields(change) | {"meta": {"id": change.position}}
                self.check(self.post("", json.dumps(body).encode()))


class PostsGzipMembers(Consumer):
    """Compresses each change apart, and joins the results."""

    class http_sink(PostsGzip.http_sink):
        def body(self, changes):
            return b"".join(gzip.compress(json.dumps(fields(each)).encode()) for each in changes)


class WritesOnce(Consumer):
    """Trusts a blocking write to take all its bytes, as it does unless a signal interrupts it."""

    pending_max = float("inf")

    class stdout_sink(sinks.Lines):
        def append(self, data):
            os.write(self.descriptor, data)
