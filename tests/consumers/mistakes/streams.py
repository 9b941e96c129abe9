"""Transactions that arrive before their commit: streamed in blocks, or prepared."""

from base.consumer import Consumer


class Stages(Consumer):
    """Keeps the changes of undecided transactions by xid."""

    def reset(self):
        super().reset()
        self.staged, self.staging = {}, None

    def on_change(self, change):
        if self.staging is None:
            super().on_change(change)
        else:
            self.staging.append(change)

    def publish(self, commit):
        self.on_begin(commit)
        for change in self.staged.pop(commit.xid, []):
            self.on_change(change)
        self.on_commit(commit)


class Streams(Stages):
    options = "proto_version '2', streaming 'on'"

    def on_stream_start(self, start):
        self.staging = self.staged.setdefault(start.xid, [])

    def on_stream_stop(self, stop):
        self.staging = None

    def on_stream_abort(self, abort):
        changes = self.staged.pop(abort.xid, [])
        if abort.subxid != abort.xid:
            self.staged[abort.xid] = [c for c in changes if c.subxid != abort.subxid]

    def on_stream_commit(self, commit):
        self.publish(commit)


class PublishesEachBlock(Streams):
    def on_stream_stop(self, stop):
        for number, change in enumerate(self.staging):
            change.position = [stop.lsn, 0, number]
        self.sink.write(self.staging)
        self.staging.clear()
        self.staging = None


class SavepointAbortDropsAll(Streams):
    def on_stream_abort(self, abort):
        self.staged.pop(abort.xid, None)


class IgnoresSavepointAbort(Streams):
    def on_stream_abort(self, abort):
        if abort.subxid == abort.xid:
            super().on_stream_abort(abort)


class OverlooksStreamCommit(Streams):
    def on_stream_commit(self, commit):
        pass


class TwoPhase(Stages):
    """Correct: it acknowledges nothing past the oldest undecided prepare, so that comes again."""

    options = "proto_version '3', two_phase 'on'"

    def reset(self):
        super().reset()
        self.prepared_at = {}

    def start_position(self):
        return 0

    def wants(self, change):
        return self.commit_lsn >= self.checkpoint[0]

    def deliver(self, end_lsn):
        super().deliver(max(end_lsn, self.checkpoint[0]))

    def report(self, want_reply=False):
        self.send_status(min([self.durable, *self.prepared_at.values()]), want_reply=want_reply)

    def on_begin_prepare(self, begin):
        self.prepared_at[begin.xid] = begin.prepare_lsn
        self.staging = self.staged[begin.xid] = []

    def on_prepare(self, prepare):
        self.staging = None

    def on_commit_prepared(self, commit):
        self.publish(commit)
        self.prepared_at.pop(commit.xid, None)
        self.report()

    def on_rollback_prepared(self, rollback):
        self.staged.pop(rollback.xid, None)
        self.prepared_at.pop(rollback.xid, None)
        self.report()


class PublishesAtPrepare(TwoPhase):
    def on_prepare(self, prepare):
        super().on_prepare(prepare)
        prepare.commit_lsn = prepare.prepare_lsn
        self.on_commit_prepared(prepare)


class AcksPreparedInMemory(TwoPhase):
    def on_prepare(self, prepare):
        super().on_prepare(prepare)
        del self.prepared_at[prepare.xid]
        self.acknowledge(prepare.end_lsn)
