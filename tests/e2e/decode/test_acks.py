"""The three modes of --ack."""

import os
import pty
import resource
import signal
import subprocess

import pytest

from support.decode import Decode
from support.postgres import Database, running_server
from support.program import wait_until
from support.watch import slot_column


def position(database):
    return slot_column(database, "confirmed_flush_lsn")


def has_passed(database, lsn):
    return slot_column(database, f"confirmed_flush_lsn >= '{lsn}'")


def outlast_the_sender_timeout(database):
    """Waits until the stream, whose timeout is two seconds, has lived for three."""
    age = "select now() - backend_start > '3s' from pg_stat_replication"
    wait_until(lambda: slot_column(database, "active"))
    wait_until(lambda: database.sql(age) != [(False,)])
    assert slot_column(database, "active")


def impatient(database):
    return database.dsn() + " options='-c wal_sender_timeout=2s'"


def test_auto_acknowledges_what_was_written_and_follows_idle_wal(published, follow, backlog):
    published.sql("insert into t values (1)")
    assert len(backlog("--ack", "auto").events) == 4
    assert backlog().events == []
    running = follow("--ack", "auto")
    published.sql("insert into t values (2)")
    commit = running.events(4)[3]
    wait_until(lambda: has_passed(published, commit["end_lsn"]))
    published.sql("checkpoint")
    idle = published.value("select pg_current_wal_flush_lsn()")
    wait_until(lambda: has_passed(published, idle))


def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    return {"stdout": writing}


def small_disk():
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))}


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (closed_pipe, "Broken pipe"),
        (lambda: {"stdout": os.open("/dev/full", os.O_WRONLY)}, "No space left on device"),
        (lambda: {"preexec_fn": lambda: os.close(1)}, "Bad file descriptor"),
        (small_disk, "File too large"),
    ],
)
def test_auto_never_acknowledges_what_was_not_written(published, follow, backlog, output, cause):
    loop = "for i in 1..600 loop insert into t values (i); commit; end loop"
    published.sql(f"do $$ begin {loop}; end $$")
    running = follow("--ack", "auto", **output())
    assert running.wait() == 3
    assert running.notes() == [f"walfault: cannot write to stdout: {cause}"]
    events = running.events() + backlog().events
    assert len({event["xid"] for event in events if event["type"] == "commit"}) == 600


def test_the_connection_outlives_a_stdout_that_is_not_read(published, follow):
    published.sql("insert into t select generate_series(1, 3000)")
    options = {"dsn": impatient(published), "stdout": subprocess.PIPE}
    running = follow("--ack", "auto", "--until", "now", **options)
    outlast_the_sender_timeout(published)
    assert len(running.process.stdout.readlines()) == 3003
    assert running.wait() == 0


def test_manual_acknowledges_one_event_for_each_enter(published, follow, backlog):
    published.sql("insert into t values (1), (2)")
    running = follow("--ack", "manual", dsn=impatient(published))
    begin, _, _, second, commit = running.events(5)
    before = position(published)
    assert running.notes(1)[0].startswith(f"confirmed_flush_lsn is {before}.")
    outlast_the_sender_timeout(published)
    assert position(published) == before

    assert running.press_enter().startswith(f"acknowledged begin at {begin['lsn']}: ")
    assert running.press_enter().startswith("relation has no position to acknowledge")
    assert f"stays at {begin['lsn']}; its transaction would be sent" in running.press_enter()
    assert f"moved to {second['lsn']}; its transaction would be sent" in running.press_enter()
    assert position(published) == second["lsn"]
    assert f"moved to {commit['lsn']}; this will not be sent again" in running.press_enter()
    running.process.stdin.close()
    assert running.wait() == 0
    assert backlog().events == []


def test_manual_takes_its_enters_from_a_pipe_too(published, backlog):
    published.sql("insert into t values (1)")
    published.sql("insert into t values (2)")
    assert len(backlog("--ack", "manual", stdin=subprocess.DEVNULL).events) == 7
    assert len(backlog("--ack", "manual", input="\n" * 6).events) == 7
    assert len(backlog("--ack", "manual", input="\r\n" * 99).events) == 4
    assert backlog().events == []


def test_an_early_enter_on_a_terminal_acknowledges_nothing(published, follow):
    keyboard, terminal = pty.openpty()
    running = follow("--ack", "manual", stdin=terminal)
    os.write(keyboard, b"\n")
    assert running.notes(2)[1] == "no event is waiting to be acknowledged"
    published.sql("insert into t values (1)")
    running.events(4)
    os.write(keyboard, b"\x04")
    assert (running.wait(), len(running.notes())) == (0, 2)


def test_no_mode_holds_up_a_shutdown(tmp_path):
    with running_server() as server:
        database = Database(server, "postgres")
        readers = []
        for mode in ("never", "auto", "manual"):
            database.create_slot(mode, "test_decoding")
            readers.append(Decode(tmp_path / mode, [database.dsn(), "--slot", mode, "--ack", mode]))
        database.sql("create table t ()")
        for reader in readers:
            reader.events(2)
        readers[2].press_enter()
        os.kill(int((server.data / "postmaster.pid").read_text().split()[0]), signal.SIGINT)
        wait_until(lambda: "is shut down" in server.log(), "the shutdown")
        assert [reader.wait() for reader in readers] == [3, 3, 3]
