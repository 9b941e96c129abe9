"""Consumers that keep the present rows in SQLite, for the command sink. They need keys."""

import json
import sqlite3

from base import sinks
from base.consumer import Consumer
from mistakes.jobs import Job


class Store:
    """A delivery that is made again leaves the same rows."""

    locking, synchronous = "normal", "full"

    def recover(self):
        self.database = sqlite3.connect(sinks.state_path("store.db"))
        self.database.execute(f"pragma locking_mode = {self.locking}")
        self.database.execute(f"pragma synchronous = {self.synchronous}")
        self.database.execute(
            "create table if not exists rows (name, key, row, unique (name, key))"
        )
        return [0]

    def key(self, change, row):
        return change.table.name, json.dumps([row[name] for name in change.table.keys])

    def remove(self, change):
        key = self.key(change, change.old)
        self.database.execute("delete from rows where name = ? and key = ?", key)

    def write(self, changes):
        for change in changes:
            if change.op == "truncate":
                self.database.execute("delete from rows where name = ?", [change.table.name])
            if change.old:
                self.remove(change)
            if change.new:
                row = *self.key(change, change.new), json.dumps(change.new)
                self.database.execute("replace into rows values (?, ?, ?)", row)

    def commit(self, checkpoint):
        self.database.commit()


class KeepsRows(Consumer):
    store = Store

    def open_sink(self):
        return self.store()


class KeepsDeletedRows(KeepsRows):
    class store(Store):
        def remove(self, change):
            pass


class TurnsSyncOff(KeepsRows):
    class store(Store):
        synchronous = "off"


class LoadsInBatches(KeepsRows, Job):
    """Correct: a batch job whose store cannot be read while it runs."""

    class store(Store):
        locking = "exclusive"
