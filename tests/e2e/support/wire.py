"""A PostgreSQL client on a bare socket, which shows exactly what arrives."""

import socket
import struct
from dataclasses import dataclass

from support.program import PATIENCE

PROTOCOL_3 = 196608
PGOUTPUT_KINDS = {
    "B": "begin",
    "C": "commit",
    "R": "relation",
    "I": "insert",
    "U": "update",
    "D": "delete",
    "T": "truncate",
}


def frame(tag, body=b""):
    return tag.encode() + struct.pack("!I", len(body) + 4) + body


def startup_packet(**parameters):
    pairs = "".join(f"{name}\0{value}\0" for name, value in parameters.items())
    return frame("", struct.pack("!I", PROTOCOL_3) + pairs.encode() + b"\0")


def lsn_text(lsn):
    return f"{lsn >> 32:X}/{lsn & 0xFFFFFFFF:X}"


class Closed(Exception):
    """The peer sent FIN. `partial` is what had come of an unfinished message."""

    def __init__(self, partial):
        self.partial = partial


class ServerError(Exception):
    def __init__(self, body):
        fields = {field[:1]: field[1:] for field in body.decode().split("\0")}
        self.severity, self.code, self.message = fields["S"], fields["C"], fields["M"]
        super().__init__(f"{self.code} {self.message}")


@dataclass
class Event:
    """The body of one CopyData of a pgoutput stream."""

    body: bytes

    @property
    def kind(self):
        if self.body[:1] == b"k":
            return "keepalive"
        return PGOUTPUT_KINDS.get(chr(self.payload[0]), "other")

    @property
    def lsn(self):
        return int.from_bytes(self.body[1:9])

    @property
    def payload(self):
        return self.body[25:]

    @property
    def wants_reply(self):
        return self.kind == "keepalive" and self.body[17] == 1

    @property
    def row(self):
        """The text values of an insert."""
        values, rest = [], self.payload[8:]
        while rest:
            size = int.from_bytes(rest[1:5]) if rest[:1] == b"t" else -4
            values.append(rest[5 : 5 + size].decode() if size >= 0 else None)
            rest = rest[5 + size :]
        return values


class Client:
    def __init__(self, port, host="127.0.0.1"):
        self.socket = socket.create_connection((host, port), timeout=PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.buffer = bytearray()
        self.pid = None

    def close(self):
        self.socket.close()

    def fill(self, size):
        while len(self.buffer) < size:
            if not (data := self.socket.recv(1 << 18)):
                raise Closed(bytes(self.buffer))
            self.buffer += data

    def receive(self):
        """Returns the next message's tag and body. An ErrorResponse is raised."""
        self.fill(5)
        size = 1 + int.from_bytes(self.buffer[1:5])
        self.fill(size)
        tag, body = chr(self.buffer[0]), bytes(self.buffer[5:size])
        del self.buffer[:size]
        if tag == "E":
            raise ServerError(body)
        return tag, body

    def receive_until(self, last_tag):
        messages = [self.receive()]
        while messages[-1][0] != last_tag:
            messages.append(self.receive())
        return messages

    def send(self, tag, body=b""):
        self.socket.sendall(frame(tag, body))

    def log_in(self, database, **parameters):
        self.socket.sendall(startup_packet(user="postgres", database=database, **parameters))
        self.pid = int.from_bytes(dict(self.receive_until("Z"))["K"][:4])
        return self

    def query(self, text, until="Z"):
        self.send("Q", text.encode() + b"\0")
        return self.receive_until(until)

    def start_replication(self, slot="s", options="proto_version '1', publication_names 'p'"):
        self.query(f"START_REPLICATION SLOT {slot} LOGICAL 0/0 ({options})", until="W")
        return self

    def event(self, keepalives=False):
        while True:
            tag, body = self.receive()
            if tag == "d" and (keepalives or body[:1] != b"k"):
                return Event(body)

    def events(self, count):
        return [self.event() for _ in range(count)]

    def ack(self, lsn, reply=False):
        self.send("d", b"r" + struct.pack("!QQQq?", lsn, lsn, lsn, 0, reply))
