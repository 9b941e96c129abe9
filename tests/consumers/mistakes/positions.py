"""Which position is stored, compared, acknowledged or resumed from."""

from base import sinks
from base.consumer import SLOT, Consumer
from base.wire import format_lsn, literal, parse_lsn


class ResumesByOrdinal(Consumer):
    """Correct: it checkpoints rows as they come, and skips up to the checkpoint after a restart."""

    keeps_state = True

    def start_position(self):
        return 0

    def wants(self, change):
        return change.position > self.checkpoint

    def add(self, change):
        self.pending.append(change)
        # Deep in a large transaction, a checkpoint for each row would only make the suite slow.
        if self.count <= 50:
            self.deliver(*change.position)

    def finish(self, commit):
        if self.pending:
            self.deliver(*self.pending[-1].position)
        self.acknowledge(commit.end_lsn)


class OrdinalKeys(sinks.Http):
    def key(self, change):
        return change.key


class ResumesByRowLsn(ResumesByOrdinal):
    http_sink = OrdinalKeys

    def position(self, change):
        change.key = f"{self.commit_lsn}-{self.count}"
        return [self.commit_lsn, change.lsn]


class RowLsnKeys(sinks.Http):
    def key(self, change):
        return change.lsn


class RowLsnAsKey(Consumer):
    http_sink = RowLsnKeys


class SkipsBelowStoredEnd(Consumer):
    """Correct: it starts at the slot's position, and skips what committed before its checkpoint."""

    keeps_state = True

    def start_position(self):
        return 0

    def wants(self, change):
        return self.commit_lsn >= self.checkpoint[0]

    def finish(self, commit):
        if commit.end_lsn > self.checkpoint[0]:
            self.deliver(commit.end_lsn)
        self.acknowledge(commit.end_lsn)


class SkipsUpToStoredEnd(SkipsBelowStoredEnd):
    def wants(self, change):
        return self.commit_lsn > self.checkpoint[0]


class SkipsRowsBelowStoredEnd(SkipsBelowStoredEnd):
    def wants(self, change):
        return change.lsn >= self.checkpoint[0]


class DropsOlderCommits(Consumer):
    """Correct: commit positions rise."""

    highest = 0

    def order(self, change):
        return self.commit_lsn

    def wants(self, change):
        if is_new := self.order(change) >= self.highest:
            self.highest = self.order(change)
        return is_new


class DropsOlderRows(DropsOlderCommits):
    def order(self, change):
        return change.lsn


class ComparesPaddedText(DropsOlderCommits):
    highest = ""

    def order(self, change):
        return f"{self.commit_lsn >> 32:08X}/{self.commit_lsn & 0xFFFFFFFF:08X}"


class ComparesText(ComparesPaddedText):
    def order(self, change):
        return format_lsn(self.commit_lsn)


class ComparesLowHalf(DropsOlderCommits):
    def order(self, change):
        return self.commit_lsn & 0xFFFFFFFF


class AcksPlusOne(Consumer):
    def finish(self, commit):
        self.deliver(commit.end_lsn)
        self.acknowledge(commit.end_lsn + 1)


class AcksPlusLength(Consumer):
    def finish(self, commit):
        self.deliver(commit.end_lsn)
        self.acknowledge(commit.lsn + commit.size)


class AcksCommitStartPlusOne(Consumer):
    """Correct: that covers this transaction and no other."""

    def finish(self, commit):
        self.deliver(commit.end_lsn)
        self.received = commit.commit_lsn + 1
        self.acknowledge(self.received)


class StartsAtSlotPosition(Consumer):
    def start_position(self):
        sql = f"select * from pg_replication_slots where slot_name = {literal(SLOT)}"
        confirmed = self.connection.query(sql)[0]["confirmed_flush_lsn"]
        return max(parse_lsn(confirmed), self.checkpoint[0])


class StartsAtWalEnd(Consumer):
    def start_position(self):
        return parse_lsn(self.connection.query("IDENTIFY_SYSTEM")[0]["xlogpos"])


class ReplacesPositionAtOnce(StartsAtWalEnd):
    """Correct: without a position it would start from now, but it is never without one."""

    class postgres_sink(sinks.Postgres):
        # A lock on the row would find none, if a commit in flight replaces it.
        read_position = "lock checkpoint; select position from checkpoint"

        def recover(self):
            try:
                return super().recover()
            except IndexError:
                self.connection.query("insert into checkpoint values ('[0]')")
                return None

        def commit(self, checkpoint):
            self.execute("delete from checkpoint")
            self.between_delete_and_insert()
            self.execute(f"insert into checkpoint values ('{list(checkpoint)}')")
            self.end_transaction()

        def between_delete_and_insert(self):
            pass

    def start_position(self):
        return self.checkpoint[0] if self.checkpoint else super().start_position()


class DeletesPositionFirst(ReplacesPositionAtOnce):
    """A kill between its two commits leaves no position, and then it starts from now."""

    class postgres_sink(ReplacesPositionAtOnce.postgres_sink):
        def between_delete_and_insert(self):
            self.end_transaction()
