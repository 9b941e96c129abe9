"""Turns the messages of a pgoutput stream into events. One decoder serves one connection."""

from types import SimpleNamespace as Event

from base.wire import Reader

# Each field is a name and a size in bytes, which is 0 for a string.
COMMIT = {"flags": 1, "commit_lsn": 8, "end_lsn": 8, "time": 8}
PREPARE = {"prepare_lsn": 8, "end_lsn": 8, "time": 8, "xid": 4, "gid": 0}
FIXED = {
    b"B": ("begin", {"commit_lsn": 8, "time": 8, "xid": 4}),
    b"C": ("commit", COMMIT),
    b"O": ("origin", {}),
    b"Y": ("type", {}),
    b"M": ("message", {}),
    b"S": ("stream_start", {"xid": 4, "is_first": 1}),
    b"E": ("stream_stop", {}),
    b"c": ("stream_commit", {"xid": 4} | COMMIT),
    b"A": ("stream_abort", {"xid": 4, "subxid": 4}),
    b"b": ("begin_prepare", PREPARE),
    b"P": ("prepare", {"flags": 1} | PREPARE),
    b"K": ("commit_prepared", COMMIT | {"xid": 4, "gid": 0}),
    b"r": (
        "rollback_prepared",
        {"flags": 1, "prepare_end_lsn": 8, "end_lsn": 8, "times": 16, "xid": 4},
    ),
}
OPS = {b"I": "insert", b"U": "update", b"D": "delete"}


def change(op, table, old=None, new=None, **fields):
    return Event(kind="change", op=op, table=table, old=old or {}, new=new or {}, **fields)


class Decoder:
    def __init__(self):
        self.tables = {}
        self.is_streaming = False

    def decode(self, data):
        """Returns the events of one CopyData."""
        body = Reader(data)
        envelope, lsn = body.take(1), body.number(8)
        if envelope == b"k":
            return [Event(kind="keepalive", lsn=lsn, wants_reply=data[-1])]
        body.take(16)
        events = self.read_message(body.take(1), body)
        for event in events:
            event.lsn, event.size = lsn, len(data) - 25
        return events

    def read_message(self, tag, body):
        if tag in FIXED:
            kind, layout = FIXED[tag]
            if tag in b"SE":
                self.is_streaming = tag == b"S"
            fields = {name: body.number(n) if n else body.string() for name, n in layout.items()}
            return [Event(kind=kind, **fields)]
        subxid = body.number(4) if self.is_streaming else None
        if tag == b"R":
            self.remember_table(body.number(4), self.read_table(body))
            return []
        if tag == b"T":
            count, _flags = body.number(4), body.take(1)
            tables = [self.tables[body.number(4)] for _ in range(count)]
            return [change("truncate", table, subxid=subxid) for table in tables]
        table = self.tables[body.number(4)]
        rows = {kind: self.read_row(body, table) for kind in iter(lambda: body.take(1), b"")}
        old = self.old_row(OPS[tag], rows, table)
        return [change(OPS[tag], table, old, rows.get(b"N"), subxid=subxid)]

    def read_table(self, body):
        table = Event(schema=body.string(), name=body.string(), columns=[], keys=[], types={})
        table.has_key = body.take(1) in b"di"
        for _ in range(body.number(2)):
            is_key, name = body.number(1), body.string()
            table.types[name], _modifier = body.number(4), body.take(4)
            table.columns.append(name)
            if is_key:
                table.keys.append(name)
        return table

    def remember_table(self, oid, table):
        self.tables[oid] = table

    def read_row(self, body, table):
        cells = [self.read_cell(body) for _ in range(body.number(2))]
        pairs = zip(table.columns, cells, strict=False)
        return {name: cell for name, cell in pairs if cell is not ...}

    def read_cell(self, body):
        """Returns the text, None for NULL, or an ellipsis for an unchanged value."""
        form = body.take(1)
        return body.value() if form == b"t" else {b"n": None, b"u": ...}[form]

    def old_row(self, op, rows, table):
        old = rows.get(b"K") or rows.get(b"O") or {}
        return {name: old[name] for name in table.keys if name in old}
