"""A small PostgreSQL client. It starts several times faster than psycopg2, acknowledges nothing by
itself, and lets a consumer get the framing wrong."""

import re
import socket
import struct

URI = re.compile(r"postgres(?:ql)?://([^:@]+)(?::([^@]*))?@([^:/]+):(\d+)/([^?]+)")
CLEARTEXT_REQUEST = struct.pack("!I", 3)


class ServerError(OSError):
    def __init__(self, body):
        fields = {field[:1]: field[1:].decode() for field in body.split(b"\0")}
        self.code = fields[b"C"]
        super().__init__(f"{self.code} {fields[b'M']}")


def dial(host, port):
    peer = socket.socket()
    peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    peer.connect((host.encode(), int(port)))
    return peer


def literal(value):
    return "null" if value is None else "'" + str(value).replace("'", "''") + "'"


def identifier(*names):
    return ".".join('"' + name.replace('"', '""') + '"' for name in names)


def format_lsn(lsn):
    return f"{lsn >> 32:X}/{lsn & 0xFFFFFFFF:X}"


def parse_lsn(text):
    high, low = text.split("/")
    return int(high, 16) << 32 | int(low, 16)


class Reader:
    def __init__(self, data):
        self.data, self.at = data, 0

    def take(self, size):
        self.at += size
        return self.data[self.at - size : self.at]

    def number(self, size):
        return int.from_bytes(self.take(size), "big")

    def string(self):
        return self.take(self.data.index(b"\0", self.at) + 1 - self.at)[:-1].decode()

    def value(self):
        size = self.number(4)
        return None if size == 0xFFFFFFFF else self.take(size).decode()


class Connection:
    def __init__(self, uri, **parameters):
        user, password, host, port, database = URI.match(uri).groups()
        self.socket = dial(host, port)
        self.buffer = bytearray()
        parameters |= {"user": user, "database": database, "client_encoding": "UTF8"}
        pairs = "".join(f"{name}\0{value}\0" for name, value in parameters.items())
        self.send(b"", struct.pack("!I", 3 << 16) + pairs.encode() + b"\0")
        while (message := self.receive())[0] != b"Z":
            if message == (b"R", CLEARTEXT_REQUEST):
                self.send(b"p", password.encode() + b"\0")
            elif message[0] == b"R" and any(message[1][:4]):
                from base.scram import log_in

                log_in(self, password)

    def send(self, kind, body):
        self.socket.sendall(kind + struct.pack("!I", len(body) + 4) + body)

    def receive_bytes(self, size):
        if not (data := self.socket.recv(size)):
            raise ConnectionError("the server closed the connection")
        return data

    def read_frame(self):
        """A timeout keeps the bytes read so far."""
        while len(self.buffer) < 5 or len(self.buffer) <= int.from_bytes(self.buffer[1:5], "big"):
            self.buffer += self.receive_bytes(65536)
        size = 1 + int.from_bytes(self.buffer[1:5], "big")
        frame = bytes(self.buffer[:size])
        del self.buffer[:size]
        return frame[:1], frame[5:]

    def receive(self):
        kind, body = self.read_frame()
        if kind == b"E":
            raise ServerError(body)
        return kind, body

    def query(self, sql):
        """Returns rows as dictionaries. After an error, make a new connection."""
        self.send(b"Q", sql.encode() + b"\0")
        rows = []
        while (message := self.receive())[0] not in (b"Z", b"W"):
            kind, body = message[0], Reader(message[1])
            if kind == b"T":
                names = [(body.string(), body.take(18))[0] for _ in range(body.number(2))]
            elif kind == b"D":
                rows.append({name: body.value() for name in names[: body.number(2)]})
        return rows
