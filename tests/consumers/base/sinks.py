"""The sinks. `write` takes changes, `commit` makes them durable along with a checkpoint, which is a
list of numbers, and `recover` undoes what it can of the rest and returns the last checkpoint."""

import json
import os
import re

from base.wire import Connection, dial, identifier, literal


def state_path(name):
    return os.path.join(os.environ["WALFAULT_STATE_DIR"], name)


def load_state(name, default):
    try:
        with open(state_path(name)) as file:
            return json.load(file)
    except FileNotFoundError:
        return default


def save_state(name, value):
    with open(state_path("next"), "w") as file:
        json.dump(value, file)
    os.rename(state_path("next"), state_path(name))


class Lines:
    """Standard output. It forgets checkpoints, unless `keeps_state` puts them in a file apart."""

    descriptor = 1

    def __init__(self, target, keeps_state):
        self.target, self.keeps_state = target, keeps_state

    def encode(self, change):
        fields = {"op": change.op, "table": change.table.name, "old": change.old, "new": change.new}
        return json.dumps(fields, ensure_ascii=False).encode()

    def append(self, data):
        while data:
            data = data[os.write(self.descriptor, data) :]

    def write(self, changes):
        self.append(b"".join(self.encode(change) + b"\n" for change in changes))

    def commit(self, checkpoint):
        if self.keeps_state:
            save_state("checkpoint", checkpoint)

    def recover(self):
        return load_state("checkpoint", [0])


class PlainFile(Lines):
    """Only appends. A line that a crash cut short is removed."""

    descriptor = None

    def last_good_end(self, data):
        return data.rfind(b"\n") + 1

    def repair(self):
        if self.descriptor is None:
            self.descriptor = os.open(self.target, os.O_RDWR | os.O_APPEND | os.O_CREAT)
        with open(self.target, "rb") as file:
            data = file.read()
        end = self.last_good_end(data)
        os.ftruncate(self.descriptor, end)
        return data[:end]

    def recover(self):
        self.repair()
        return super().recover()


class File(PlainFile):
    """Ends each transaction with a checkpoint line, and removes whatever follows the last one."""

    def last_good_end(self, data):
        return data.rfind(b"]\n") + 2 if b"]\n" in data else 0

    def commit(self, checkpoint):
        self.append(json.dumps(checkpoint).encode() + b"\n")

    def recover(self):
        data = self.repair()
        return json.loads(data[data.rfind(b"[") :]) if data else [0]


class Http(Lines):
    def recover(self):
        self.host, self.port, self.path = re.match(r"http://(.+?):(\d+)(.*)", self.target).groups()
        self.socket = None
        return super().recover()

    def key(self, change):
        return "-".join(map(str, change.position))

    def post(self, key, body):
        """Returns the status."""
        if not self.socket:
            self.socket = dial(self.host, self.port)
            self.replies = self.socket.makefile("rb")
        head = f"POST {self.path or '/'} HTTP/1.1\r\nHost: {self.host}\r\n"
        head += f"Idempotency-Key: {key}\r\nContent-Length: {len(body)}\r\n\r\n"
        self.socket.sendall(head.encode() + body)
        reply = b""
        while not reply.endswith(b"\r\n\r\n"):
            if not (line := self.replies.readline()):
                raise ConnectionError("the receiver closed the connection")
            reply += line.lower()
        length = re.search(rb"content-length: *(\d+)", reply)
        self.body = self.replies.read(int(length[1])) if length else b""
        if b"connection: close" in reply:
            self.socket = None
        return int(reply.split()[1])

    def check(self, status):
        if status // 100 != 2:
            raise ConnectionError(f"the receiver answered {status}")

    def write(self, changes):
        for change in changes:
            self.check(self.post(self.key(change), self.encode(change)))


class Postgres:
    connection = None
    # The lock waits for a commit that the previous connection left in flight.
    read_position = "select position from checkpoint for update"

    def __init__(self, target, keeps_state):
        self.target = target

    def recover(self):
        if self.connection:
            self.connection.socket.close()
        self.connection = Connection(self.target)
        self.is_open = False
        create = "create table if not exists checkpoint as select '[0]' as position"
        rows = self.connection.query(f"{create}; {self.read_position}")
        return json.loads(rows[0]["position"])

    def execute(self, sql):
        self.connection.query(sql if self.is_open else f"begin; {sql}")
        self.is_open = True

    def write(self, changes):
        if changes:
            self.execute(";".join(map(self.encode, changes)))

    def commit(self, checkpoint):
        self.execute(f"update checkpoint set position = {literal(json.dumps(checkpoint))}")
        self.end_transaction()

    def end_transaction(self):
        self.connection.query("commit")
        self.is_open = False

    def encode(self, change):
        return getattr(self, change.op)(identifier(change.table.schema, change.table.name), change)

    def insert(self, table, change):
        return f"insert into {table} {self.columns(change)} values {self.values(change)}"

    def update(self, table, change):
        assignments = f"{self.columns(change)} = row{self.values(change)}"
        return f"update {table} set {assignments} where {self.one_row(table, change)}"

    def delete(self, table, change):
        return f"delete from {table} where {self.one_row(table, change)}"

    def truncate(self, table, change):
        return f"truncate {table}"

    def columns(self, change):
        return f"({', '.join(map(identifier, change.new))})"

    def values(self, change):
        return f"({', '.join(map(literal, change.new.values()))})"

    def key(self, change):
        return change.old or {name: change.new[name] for name in change.table.keys}

    def equals(self, name, value):
        return f"{identifier(name)} {'is' if value is None else '='} {literal(value)}"

    def matches(self, key):
        return " and ".join(self.equals(name, value) for name, value in key.items())

    def one_row(self, table, change):
        match = self.matches(self.key(change))
        return f"{match} and ctid = (select ctid from {table} where {match} limit 1)"


class Upserts(Postgres):
    """Takes a repeated change without an error. Only a table without a key shows the repeat."""

    def make_room(self, table, change):
        """Deletes a row that has the new key."""
        key = {name: change.new[name] for name in change.table.keys}
        return f"delete from {table} where {self.matches(key)}"

    def insert(self, table, change):
        sql = super().insert(table, change)
        return f"{self.make_room(table, change)}; {sql}" if change.table.has_key else sql

    def update(self, table, change):
        sql = super().update(table, change)
        if change.table.has_key and any(change.new.get(k, v) != v for k, v in change.old.items()):
            old_exists = f"exists (select from {table} where {self.matches(change.old)})"
            return f"{self.make_room(table, change)} and {old_exists}; {sql}"
        return sql
