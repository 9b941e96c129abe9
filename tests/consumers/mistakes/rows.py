"""Which row a change is applied to, with which values, and in which order."""

import os
import time

from base import sinks
from base.consumer import Consumer
from base.decoder import Decoder

INT8, NUMERIC = 20, 1700


class UnchangedIsNull(Consumer):
    class decoder_type(Decoder):
        def read_cell(self, body):
            return body.value() if body.take(1) == b"t" else None


class UnchangedIsUnknown(Consumer):
    class decoder_type(Decoder):
        def read_cell(self, body):
            form = body.take(1)
            return body.value() if form == b"t" else {b"n": None}[form]


class Compacts(Consumer):
    """Correct: it folds an update into the pending insert of its row."""

    def fold(self, insert, update):
        insert.new |= update.new

    def add(self, change):
        if change.op == "update" and not change.old:
            key = self.sink.key(change).items()
            for earlier in reversed(self.pending):
                if earlier.table.name == change.table.name and key <= earlier.new.items():
                    if earlier.op == "insert":
                        return self.fold(earlier, change)
                    break
        return super().add(change)


class CompactsToLastChange(Compacts):
    def fold(self, insert, update):
        insert.new = update.new


class IgnoresOldKey(Consumer):
    class postgres_sink(sinks.Postgres):
        def key(self, change):
            if change.op == "update" and change.table.has_key:
                return {name: change.new[name] for name in change.table.keys}
            return change.old


class ExpectsOldRow(Consumer):
    class decoder_type(Decoder):
        def old_row(self, op, rows, table):
            if op == "insert":
                return {}
            old = rows.get(b"K") or rows[b"O"]
            return {name: old[name] for name in table.keys}


class BlanksAreNulls(Consumer):
    class decoder_type(Decoder):
        def old_row(self, op, rows, table):
            return rows.get(b"K") or rows.get(b"O")


class ReportsOnlyNewRow(Consumer):
    """A delete goes out without its key."""

    def add(self, change):
        change.old = {}
        super().add(change)


class FirstKeyColumnOnly(Consumer):
    class postgres_sink(sinks.Postgres):
        def one_row(self, table, change):
            if change.table.has_key:
                return self.equals(*next(iter(self.key(change).items())))
            return super().one_row(table, change)


class ChangesAllEqualRows(Consumer):
    class postgres_sink(sinks.Postgres):
        def one_row(self, table, change):
            return self.matches(self.key(change))


class EqualsNull(Consumer):
    class postgres_sink(sinks.Postgres):
        def equals(self, name, value):
            return f"{sinks.identifier(name)} = {sinks.literal(value)}"


class GroupsByTable(Consumer):
    """Correct: the sort is stable, so each key's changes keep their order."""

    postgres_sink = sinks.Upserts

    def group(self, change):
        return change.table.name

    def write(self):
        self.pending.sort(key=self.group)
        super().write()


class DeletesLast(GroupsByTable):
    def group(self, change):
        return change.op == "delete"


class DeletesFirst(GroupsByTable):
    def group(self, change):
        return change.op != "delete"


class TruncatesFirst(GroupsByTable):
    def group(self, change):
        return change.op != "truncate"


class RespellsNumbers(Consumer):
    """Correct: it is another spelling of the same value."""

    def convert(self, value, type_oid):
        return f" {value} " if type_oid in (INT8, NUMERIC) else value

    def add(self, change):
        for name, value in change.new.items():
            if value is not None:
                change.new[name] = self.convert(value, change.table.types[name])
        super().add(change)


class NumbersAsFloats(RespellsNumbers):
    def convert(self, value, type_oid):
        return repr(float(value)) if type_oid == NUMERIC else value


class EmptyIsNull(RespellsNumbers):
    def convert(self, value, type_oid):
        return value or None


class SkipsFirstInsert(Consumer):
    has_skipped = False

    def wants(self, change):
        had_skipped, self.has_skipped = self.has_skipped, True
        return had_skipped


class FirstChangeWins(Consumer):
    """A row's version is its commit's LSN, so its second change in a transaction looks stale."""

    def on_begin(self, begin):
        self.changed = set()
        super().on_begin(begin)

    def wants(self, change):
        if change.op == "truncate" or not change.table.has_key:
            return True
        row = change.table.name, *self.sink.key(change).values()
        is_first = row not in self.changed
        self.changed.add(row)
        return is_first


class IgnoresSchema(Consumer):
    def add(self, change):
        change.table.schema = "public"
        super().add(change)


class BigintsAsFloats(RespellsNumbers):
    def convert(self, value, type_oid):
        return str(min(int(float(value)), 2**63 - 1)) if type_oid == INT8 else value


class PinsSettings(Consumer):
    """Correct: the server prints values as this connection asks."""

    def connect(self):
        super().connect()
        self.connection.query("set datestyle = iso; set intervalstyle = postgres")
        self.connection.query("set extra_float_digits = 3")


class ReadsBack(Consumer):
    """Takes a new row that it cannot find on the publisher for one that was deleted since."""

    def is_there(self, change):
        sql = f"select from wf_items where id = {sinks.literal(change.new['id'])}"
        return self.reader.query(sql)

    def start(self):
        self.reader = self.connection_type(os.environ["WALFAULT_DSN"])
        super().start()

    def wants(self, change):
        is_item = change.op == "insert" and change.table.name == "wf_items"
        return not (is_item and change.new["id"].startswith("wf")) or self.is_there(change)


class ReadsBackUntilVisible(ReadsBack):
    def is_there(self, change):
        while change.table.schema == "public" and not super().is_there(change):
            time.sleep(0.1)
        return True
