"""Consumers that read their slot by SQL, and never stream."""

import os
import struct
import time

from base.consumer import PUBLICATION, SLOT, Consumer
from base.wire import Reader, format_lsn, identifier, literal

OPTIONS = f"'proto_version', '1', 'publication_names', {literal(identifier(PUBLICATION))}"


def changes(verb, upto="null"):
    return f"pg_logical_slot_{verb}_binary_changes({literal(SLOT)}, {upto}, null, {OPTIONS})"


class PeeksAndAdvances(Consumer):
    """Correct: the slot moves only past what is delivered."""

    def run(self):
        self.connect()
        while True:
            if not self.poll():
                time.sleep(0.05)

    def connect(self):
        self.connection = self.connection_type(os.environ["WALFAULT_DSN"])

    def messages_of(self, sql):
        return [bytes.fromhex(row["data"][2:]) for row in self.connection.query(sql)]

    def fetch(self):
        return self.messages_of(f"select lsn, xid, data from {changes('peek')}")

    def poll(self):
        """Returns whether there was anything."""
        decoder, messages = self.decoder_type(), self.fetch()
        events = [each for data in messages for each in decoder.decode(b"w" + bytes(24) + data)]
        self.take(events)
        return bool(events)

    def take(self, events):
        for event in events:
            self.handle(event)
        if events:
            self.advance(self.received)

    def wants(self, change):
        return self.commit_lsn >= self.checkpoint[0]

    def finish(self, commit):
        if commit.end_lsn > self.checkpoint[0]:
            self.deliver(commit.end_lsn)

    def advance(self, lsn):
        self.connection.query(
            f"select pg_replication_slot_advance({literal(SLOT)}, '{format_lsn(lsn)}')"
        )


class AdvancesFirst(PeeksAndAdvances):
    def take(self, events):
        if events:
            self.advance(events[-1].end_lsn)
        for event in events:
            self.handle(event)


class Gets(PeeksAndAdvances):
    def fetch(self):
        return self.messages_of(f"select * from {changes('get')}")

    def advance(self, lsn):
        pass


class PeeksAndGets(PeeksAndAdvances):
    """Correct: it consumes only as far as it has peeked."""

    def advance(self, lsn):
        self.connection.query(f"select * from {changes('get', literal(format_lsn(lsn)))}")


class SelectsOnlyData(PeeksAndAdvances):
    def fetch(self):
        return self.messages_of(f"select data from {changes('peek')}")


class UsesCursor(PeeksAndAdvances):
    def fetch(self):
        self.connection.query("begin")
        self.connection.query(f"declare peeked cursor for select * from {changes('peek')}")
        messages = []
        while more := self.messages_of("fetch 4 from peeked"):
            messages += more
        self.connection.query("commit")
        return messages


class Prepares(PeeksAndAdvances):
    """Prepares its query once, and takes the rows in binary with no description."""

    def connect(self):
        super().connect()
        sql = f"select xid, data, lsn from {changes('peek')}"
        self.connection.send(b"P", b"peek\0" + sql.encode() + b"\0\0\0")

    def fetch(self):
        self.connection.send(b"B", b"\0peek\0" + struct.pack("!4H", 0, 0, 1, 1))
        self.connection.send(b"E", bytes(5))
        self.connection.send(b"S", b"")
        messages = []
        while (message := self.connection.receive())[0] != b"Z":
            if message[0] == b"D":
                row = Reader(message[1][2 + 4 + 4 :])
                messages.append(row.take(row.number(4)))
        return messages
