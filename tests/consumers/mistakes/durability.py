"""What a crash, a full disk or a loss of power does to a consumer's files, or to its sink."""

import errno
import json
import os

from base import sinks
from base.consumer import Consumer, log


class Syncs(Consumer):
    """Correct: it syncs the file before each ACK."""

    class file_sink(sinks.File):
        def sync(self):
            os.fdatasync(self.descriptor)

        def commit(self, checkpoint):
            super().commit(checkpoint)
            self.sync()


class OpensWithDsync(Consumer):
    class file_sink(sinks.File):
        def repair(self):
            if self.descriptor is None:
                self.descriptor = os.open(self.target, os.O_RDWR | os.O_APPEND | os.O_DSYNC)
            return super().repair()


class IgnoresSyncError(Consumer):
    class file_sink(Syncs.file_sink):
        def sync(self):
            try:
                super().sync()
            except OSError as error:
                log(error)


class IgnoresFullDisk(Consumer):
    class file_sink(Syncs.file_sink):
        def append(self, data):
            try:
                super().append(data)
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise


class ReplacesOffset(Consumer):
    """Correct: a second file says how much of the sink is good, and is replaced in one step."""

    class file_sink(sinks.PlainFile):
        def recover(self):
            self.repair()
            try:
                size, checkpoint = sinks.load_state("offset", [0, [0]])
            except ValueError:
                size, checkpoint = 0, [0]
            os.ftruncate(self.descriptor, size)
            return checkpoint

        def write_file(self, name, text):
            with open(sinks.state_path(name), "w") as file:
                file.write(text)
                file.flush()
                self.sync_file(file)

        def sync_file(self, file):
            os.fsync(file)

        def save(self, text):
            self.write_file("next", text)
            os.rename(sinks.state_path("next"), sinks.state_path("offset"))

        def commit(self, checkpoint):
            os.fsync(self.descriptor)
            self.save(json.dumps([os.fstat(self.descriptor).st_size, checkpoint]))


class RewritesOffset(Consumer):
    class file_sink(ReplacesOffset.file_sink):
        def save(self, text):
            self.write_file("offset", text)


class RenamesWithoutSync(Consumer):
    class file_sink(ReplacesOffset.file_sink):
        def sync_file(self, file):
            pass


class RewritesWhileRecovering(Consumer):
    """Only a second kill, in the repair that follows a first one, finds the file empty."""

    class file_sink(Syncs.file_sink):
        def repair(self):
            with open(self.target, "rb") as file:
                data = file.read()
            if (end := self.last_good_end(data)) < len(data):
                with open(self.target, "wb") as file:
                    file.write(data[:end])
            return super().repair()


class CommitsAsynchronously(Consumer):
    class postgres_sink(sinks.Postgres):
        def recover(self):
            checkpoint = super().recover()
            self.connection.query("set synchronous_commit = off")
            return checkpoint


class ReadsPositionUnlocked(Consumer):
    class postgres_sink(sinks.Upserts):
        read_position = "select position from checkpoint"
