"""Message kinds, and tables that change or are not what they seem."""

from base.consumer import Consumer
from base.decoder import Decoder


class SkipsOtherKinds(Consumer):
    options = "proto_version '1', messages 'true'"


class KnowsAllBut(SkipsOtherKinds):
    def handle(self, event):
        if self.unknown in (event.kind, getattr(event, "op", None)):
            raise ValueError(f"unexpected message: {self.unknown}")
        super().handle(event)


class CrashesOnType(KnowsAllBut):
    unknown = "type"


class CrashesOnOrigin(KnowsAllBut):
    unknown = "origin"


class CrashesOnMessage(KnowsAllBut):
    unknown = "message"


class CrashesOnTruncate(KnowsAllBut):
    unknown = "truncate"


class DropsTruncate(SkipsOtherKinds):
    def wants(self, change):
        return change.op != "truncate"


class KeepsFirstRelation(Consumer):
    class decoder_type(Decoder):
        def remember_table(self, oid, table):
            self.tables.setdefault(oid, table)


class MapsPartitions(Consumer):
    """Correct: it takes only the tables that it knows, and counts their partitions among them."""

    condition = "true"

    def start(self):
        sql = f"select relname from pg_class where relkind in ('r', 'p') and {self.condition}"
        self.known = {row["relname"] for row in self.connection.query(sql)}
        super().start()

    def wants(self, change):
        if change.table.name not in self.known:
            raise LookupError(f"a restart will find out about {change.table.name}")
        return True


class ParentTablesOnly(MapsPartitions):
    condition = "not relispartition"

    def wants(self, change):
        return change.table.name in self.known


class ListsTablesAtStart(Consumer):
    """Passes on only the tables that hold rows of their own, as they were when it started."""

    def start(self):
        rows = self.connection.query("select relname from pg_class where relkind = 'r'")
        self.known = {row["relname"] for row in rows}
        super().start()

    def wants(self, change):
        return change.table.name in self.known
