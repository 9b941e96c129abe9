"""The correct consumer that all others differ from.

It is at-least-once on stdout and exactly-once elsewhere, and exits on any error. It stores a
commit's end with the data, resumes from there, and then acknowledges it.
"""

import os
import struct
import sys
import time

from base import sinks
from base.decoder import Decoder
from base.wire import Connection, format_lsn, identifier, literal

SLOT = os.environ["WALFAULT_SLOT"]
PUBLICATION = os.environ["WALFAULT_PUBLICATION"]
SECONDS_TO_2000 = 946684800


class StreamEnded(ConnectionError):
    """The server ended the stream in good order."""


def log(error):
    print(f"{type(error).__name__}: {error}", file=sys.stderr)


class Consumer:
    stdout_sink, file_sink = sinks.Lines, sinks.File
    http_sink, postgres_sink = sinks.Http, sinks.Postgres
    sink_mixins = ()
    keeps_state = False
    connection_type, decoder_type = Connection, Decoder
    options = "proto_version '1'"
    pending_max = 200
    poll_seconds, status_seconds, silence_seconds = 1, 5, 15

    def __init__(self):
        self.sink = self.open_sink()
        self.reset()

    def open_sink(self):
        target = os.environ.get("WALFAULT_SINK", "")
        by_prefix = {"http:": self.http_sink, "postg": self.postgres_sink, "": self.stdout_sink}
        sink_type = by_prefix.get(target[:5], self.file_sink)
        return type("Sink", (*self.sink_mixins, sink_type), {})(target, self.keeps_state)

    def reset(self):
        """Forgets everything that is not durable."""
        self.checkpoint = self.sink.recover()
        self.pending, self.count = [], 0
        self.in_transaction = False
        self.received = self.durable = 0

    def run(self):
        self.connect()
        self.start()
        while True:
            self.poll()
            self.on_tick()

    # The connection

    def connect(self):
        self.connection = self.connection_type(os.environ["WALFAULT_DSN"], replication="database")

    def start_position(self):
        return self.checkpoint[0]

    def start(self):
        self.connection.query(
            f"START_REPLICATION SLOT {identifier(SLOT)} LOGICAL {format_lsn(self.start_position())}"
            f" ({self.options}, publication_names {literal(identifier(PUBLICATION))})"
        )
        self.connection.socket.settimeout(self.poll_seconds)
        self.decoder = self.decoder_type()
        self.heard_at = self.reported_at = time.monotonic()

    def poll(self):
        try:
            kind, body = self.connection.receive()
        except TimeoutError:
            if time.monotonic() - self.heard_at > self.silence_seconds:
                raise
            return
        if kind in (b"c", b"C"):
            raise StreamEnded("the server ended the stream")
        for event in self.decoder.decode(body) if kind == b"d" else ():
            self.handle(event)
        self.heard_at = time.monotonic()

    def send_status(self, flush, write=None, want_reply=False):
        now = int((time.time() - SECONDS_TO_2000) * 1e6)
        status = struct.pack("!cQQQq?", b"r", write or flush, flush, flush, now, want_reply)
        self.connection.send(b"d", status)
        self.reported_at = time.monotonic()

    def report(self, want_reply=False):
        self.send_status(self.durable, want_reply=want_reply)

    def acknowledge(self, lsn):
        self.durable = lsn
        self.report()

    # The sink

    def write(self):
        self.sink.write(self.pending)
        self.pending = []

    def deliver(self, *checkpoint):
        self.write()
        self.sink.commit(checkpoint)

    # The events

    def handle(self, event):
        getattr(self, f"on_{event.kind}")(event)

    def on_tick(self):
        if time.monotonic() - self.reported_at >= self.status_seconds:
            self.report(want_reply=True)

    def is_idle(self):
        return not self.in_transaction and self.durable >= self.received

    def on_keepalive(self, keepalive):
        if self.is_idle() and keepalive.lsn > self.durable:
            self.acknowledge(keepalive.lsn)
        elif keepalive.wants_reply:
            self.report()

    def on_begin(self, begin):
        self.commit_lsn, self.count = begin.commit_lsn, 0
        self.in_transaction = True

    def position(self, change):
        return [self.commit_lsn, self.count]

    def wants(self, change):
        return True

    def on_change(self, change):
        self.count += 1
        change.position = self.position(change)
        if self.wants(change):
            self.add(change)

    def add(self, change):
        self.pending.append(change)
        if len(self.pending) >= self.pending_max:
            self.write()

    def on_commit(self, commit):
        self.in_transaction, self.received = False, commit.end_lsn
        self.finish(commit)

    def finish(self, commit):
        self.deliver(commit.end_lsn)
        self.acknowledge(commit.end_lsn)

    def on_type(self, event):
        pass

    on_origin = on_message = on_type
