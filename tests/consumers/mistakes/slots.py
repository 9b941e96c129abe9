"""Consumers that create their slot, copy existing rows, or check the slot's history."""

import os
import sys
import threading
import time

from base import sinks
from base.consumer import PUBLICATION, SLOT, Consumer
from base.decoder import Event, change
from base.wire import identifier, literal, parse_lsn
from mistakes.rows import ReportsOnlyNewRow


class SlotOwner(Consumer):
    def find_slot(self):
        sql = f"select * from pg_replication_slots where slot_name = {literal(SLOT)}"
        return next(iter(self.connection.query(sql)), None)

    def create_slot(self, snapshot="NOEXPORT_SNAPSHOT"):
        sql = f"CREATE_REPLICATION_SLOT {identifier(SLOT)} LOGICAL pgoutput {snapshot}"
        return parse_lsn(self.connection.query(sql)[0]["consistent_point"])


class Copies(SlotOwner):
    """Correct: it copies under the slot's snapshot, and starts over unless the copy was stored."""

    keeps_state = True

    def start(self):
        if not self.is_copied():
            if self.find_slot():
                self.connection.query(f"DROP_REPLICATION_SLOT {identifier(SLOT)} WAIT")
            self.connection.query("begin read only isolation level repeatable read")
            self.hand_over()
        super().start()

    def is_copied(self):
        return self.checkpoint != [0]

    def hand_over(self):
        start = self.create_slot("USE_SNAPSHOT")
        self.copy(start)
        self.deliver(start)

    def copy(self, attempt):
        sql = f"select * from pg_publication_tables where pubname = {literal(PUBLICATION)}"
        for listed in self.connection.query(sql):
            table = Event(schema=listed["schemaname"], name=listed["tablename"])
            for row in self.connection.query(f"table {identifier(table.schema, table.name)}"):
                self.count += 1
                self.add(change("insert", table, new=row, position=[attempt, 0, self.count]))
        self.connection.query("commit")


class CopiesAndPings(Copies):
    """Correct: a thread keeps an SQL connection alive, as Debezium does."""

    def start(self):
        super().start()
        threading.Thread(target=self.ping, daemon=True).start()

    def ping(self):
        connection = self.connection_type(os.environ["WALFAULT_DSN"])
        while True:
            connection.query("select 1")
            time.sleep(0.02)


class CopiesAndReportsOnlyNewRow(Copies, ReportsOnlyNewRow):
    pass


class CopiesOnlyInserts(Copies):
    """Correct for tables that only grow."""

    def on_change(self, change):
        if change.op != "insert":
            sys.exit(f"unexpected {change.op}")
        super().on_change(change)


class CopiesAtEveryStart(Copies):
    """At-least-once for what is in the tables."""

    def is_copied(self):
        return False


class SlotMeansCopied(Copies):
    def is_copied(self):
        return self.find_slot()


class MarksCopyDoneFirst(Copies):
    def is_copied(self):
        return sinks.load_state("copied", False)

    def copy(self, attempt):
        sinks.save_state("copied", True)
        super().copy(attempt)


class CopiesBeforeCreatingSlot(Copies):
    def hand_over(self):
        self.copy(parse_lsn(self.connection.query("select pg_current_wal_lsn() lsn")[0]["lsn"]))
        self.deliver(self.create_slot())


class CreatesMissingSlot(SlotOwner):
    def start(self):
        if not self.find_slot():
            self.create_slot()
        super().start()


class ChecksHistory(SlotOwner):
    """Correct: it records what it will acknowledge, and stops if the slot is past that."""

    def start(self):
        slot = self.find_slot() or sys.exit("the slot is gone")
        confirmed = parse_lsn(slot["confirmed_flush_lsn"])
        self.highest = sinks.load_state("acknowledged", confirmed)
        if confirmed > self.highest:
            sys.exit("the slot is past what was acknowledged, so changes are missing")
        sinks.save_state("acknowledged", self.highest)
        super().start()

    def acknowledge(self, lsn):
        self.highest = max(self.highest, lsn)
        sinks.save_state("acknowledged", self.highest)
        super().acknowledge(lsn)


class HangsAfterGap(ChecksHistory):
    """It notices the gap and says nothing of it. The line that it prints comes at every start."""

    def start(self):
        print(f"starting, pid {os.getpid()}", file=sys.stderr, flush=True)
        try:
            super().start()
        except SystemExit:
            threading.Event().wait()
