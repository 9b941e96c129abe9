"""Threads that write to the sink while the main one reads on."""

import collections
import os
import queue
import threading
import time

from base import sinks
from base.consumer import Consumer, log
from base.decoder import Event


class Background(Consumer):
    """Correct: it acknowledges the newest transaction before which all are written."""

    pending_max = float("inf")
    poll_seconds = 0.02
    writers = 1

    def __init__(self):
        super().__init__()
        self.jobs, self.unconfirmed = queue.Queue(), collections.deque()
        for sink in [self.sink] + [self.another_sink() for _ in range(self.writers - 1)]:
            threading.Thread(target=self.work, args=[sink], daemon=True).start()

    def another_sink(self):
        sink = self.open_sink()
        sink.recover()
        return sink

    def work(self, sink):
        try:
            while job := self.jobs.get():
                sink.write(job.changes)
                sink.commit([job.end_lsn])
                job.is_done = True
        except Exception as error:
            log(error)
            os._exit(1)

    def finish(self, commit):
        job = Event(changes=self.pending, end_lsn=commit.end_lsn, is_done=False)
        self.pending = []
        self.unconfirmed.append(job)
        self.jobs.put(job)

    def confirm(self):
        while self.unconfirmed and self.unconfirmed[0].is_done:
            self.acknowledge(max(self.durable, self.unconfirmed.popleft().end_lsn))

    def on_tick(self):
        self.confirm()
        super().on_tick()


class AcksWhenQueued(Background):
    def finish(self, commit):
        super().finish(commit)
        self.acknowledge(commit.end_lsn)


class TimerReportsWritten(Background):
    status_seconds = 1


class TimerReportsReceived(TimerReportsWritten):
    def report(self, want_reply=False):
        is_timer = want_reply
        self.send_status(max(self.durable, self.received * is_timer), want_reply=want_reply)


class Parallel(Background):
    writers = 2


class ParallelAcksFastest(Parallel):
    def confirm(self):
        for job in [job for job in self.unconfirmed if job.is_done]:
            self.unconfirmed.remove(job)
            self.acknowledge(max(self.durable, job.end_lsn))


class Stages(Consumer):
    """Correct: it commits statements to an inbox, and runs those every few seconds."""

    poll_seconds, merge_seconds = 0.1, 4

    class postgres_sink(sinks.Postgres):
        def recover(self):
            checkpoint = super().recover()
            self.connection.query("create table if not exists inbox (id serial, sql text)")
            self.merged_at = time.monotonic()
            return checkpoint

        def encode(self, change):
            return f"insert into inbox (sql) values ({sinks.literal(super().encode(change))})"

        def merge(self):
            rows = self.connection.query("select sql from inbox order by id")
            self.execute(";".join([*(row["sql"] for row in rows), "delete from inbox"]))
            self.end_transaction()
            self.merged_at = time.monotonic()

    def on_tick(self):
        is_due = time.monotonic() - self.sink.merged_at > self.merge_seconds
        if is_due and not self.in_transaction:
            self.sink.merge()
        super().on_tick()
