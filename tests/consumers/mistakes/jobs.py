"""Batch jobs, which exit with 0 when they have caught up."""

import sys
import time

from base import sinks
from base.consumer import SLOT, Consumer
from base.wire import format_lsn, literal
from mistakes.polls import PeeksAndAdvances, changes


class Job(Consumer):
    """Correct: it exits once the server has been silent for a moment, keepalives included."""

    keeps_state = True
    poll_seconds, idle_seconds = 0.05, 0.15
    has_caught_up = False

    def on_keepalive(self, keepalive):
        self.has_caught_up = True
        if keepalive.wants_reply:
            self.report()

    def on_tick(self):
        is_idle = time.monotonic() - self.heard_at > self.idle_seconds
        if is_idle and self.has_caught_up and not self.in_transaction:
            self.end_run()
            sys.exit(0)

    def end_run(self):
        pass


class BookmarksFirst(Job):
    def finish(self, commit):
        sinks.save_state("bookmark", commit.end_lsn)
        super().finish(commit)

    def start_position(self):
        return sinks.load_state("bookmark", 0)


class SkipsRowsBelowBookmark(Job):
    """A transaction that was open when the last run ended has rows before that run's bookmark."""

    def wants(self, change):
        return change.lsn >= self.checkpoint[0]


class NeverAcknowledges(Job):
    def acknowledge(self, lsn):
        pass


class AdvancesInNextRun(NeverAcknowledges):
    """Correct: it first moves the slot to its bookmark, and streams only if anything is left."""

    def start(self):
        position = literal(format_lsn(self.checkpoint[0]))
        self.connection.query(
            "select pg_replication_slot_advance(slot_name, greatest(confirmed_flush_lsn,"
            f" {position})) from pg_replication_slots where slot_name = {literal(SLOT)}"
        )
        if not self.connection.query(f"select lsn from {changes('peek')} limit 1"):
            sys.exit(0)
        super().start()


class PollsOnce(PeeksAndAdvances):
    def run(self):
        self.connect()
        self.poll()
