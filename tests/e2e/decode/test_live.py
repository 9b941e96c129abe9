"""`walfault decode DSN`: where it starts and stops, what it prints, and how it explains failure."""

import json
import os
import pty
import signal
import subprocess

import pytest

from support.decode import Decode
from support.postgres import Database, reserve_port, running_server
from support.program import WALFAULT, wait_until, walfault
from support.watch import slot_column


def ids(events):
    return [int(event["new"]["id"]) for event in events if event["type"] == "insert"]


def test_looking_leaves_the_slot_where_it_was(published, backlog):
    before = slot_column(published, "confirmed_flush_lsn")
    xid = int(published.value("insert into t values (1, null) returning xmin"))
    first = backlog()
    begin, relation, insert, commit = first.events
    assert insert == {"type": "insert", "lsn": begin["lsn"], "xid": xid} | {
        "schema": "public",
        "table": "t",
        "new": {"id": "1", "v": None},
    }
    assert (relation["type"], commit["commit_lsn"]) == ("relation", begin["final_lsn"])
    assert (backlog().events, first.stderr) == (first.events, "")
    assert slot_column(published, "(confirmed_flush_lsn, active)::text") == f"({before},f)"


def test_until_stops_before_the_first_commit_at_or_after_it(published, backlog):
    with published.connect().cursor() as straddling:
        straddling.execute("begin; insert into t values (2)")
        published.sql("insert into t values (1)")
        between = published.value("select pg_current_wal_flush_lsn()")
        published.sql("checkpoint")
        straddling.execute("commit")
    last = backlog().events[-1]
    assert ids(backlog("--until", between).events) == [1]
    assert ids(backlog("--until", last["commit_lsn"]).events) == [1]
    assert ids(backlog("--until", last["end_lsn"]).events) == [1, 2]
    assert backlog("--until", "0/0").events == []


def test_create_makes_the_slot_once_and_the_plugin_comes_from_it(published):
    command = ["decode", published.dsn(), "--slot", "new", "--until", "now"]
    made = walfault(*command, "--create", "--plugin", "wal2json")
    assert (made.returncode, made.stdout) == (0, "")
    assert "pg_drop_replication_slot('new')" in made.stderr
    published.sql("insert into t values (1)")
    again = walfault(*command, "--create", "-o", "format-version=2")
    assert again.stderr == ""
    assert ids(map(json.loads, again.stdout.splitlines())) == [1]


def test_the_environment_can_stand_for_the_dsn_and_names_stay_text(published):
    published.sql("""create publication "it's ""a"", b" for table t; insert into t values (1)""")
    published.create_slot("later")
    published.sql("insert into t values (2)")
    env = {"PGHOST": "127.0.0.1", "PGPORT": published.server.port, "PGUSER": "postgres"}
    names = ["--publication", 'it\'s "a", b', "--publication", "p, p"]
    result = walfault("decode", published.name, "--slot=later", "--until=now", *names, env=env)
    assert ids(map(json.loads, result.stdout.splitlines())) == [2]


def test_options_choose_the_protocol_version(published, backlog):
    published.sql(f"alter database {published.name} set logical_decoding_work_mem = '64kB'")
    published.sql("insert into t select generate_series(1, 1000)")
    events = backlog("-o", "streaming=on", "--keepalives").events
    assert {"stream_start", "stream_commit", "keepalive"} < {event["type"] for event in events}
    assert ids(events) == list(range(1, 1001))


def test_bytes_that_are_not_utf8_are_kept(server, admin):
    admin.sql("create database bytes encoding sql_ascii template template0")
    database = Database(server, "bytes")
    database.sql("create table t (v text); create publication p for all tables")
    database.create_slot()
    database.sql(r"insert into t values (E'caf\xe9')")
    result = walfault("decode", database.dsn(), "--slot=s", "--publication=p", "--until=now")
    admin.drop_slots()
    assert json.loads(result.stdout.splitlines()[2])["new"] == {"v": {"hex": "636166e9"}}


def on_terminal(command, **env):
    screen, terminal = pty.openpty()
    subprocess.run(command, stdout=terminal, env=os.environ | {"TERM": "xterm"} | env, check=True)
    shown = os.read(screen, 1 << 16).decode()
    os.close(screen)
    os.close(terminal)
    return shown


def test_a_terminal_gets_aligned_text_that_cannot_steer_it(published):
    published.sql('create table "a\x1b[2J" ("b\x07" text)')
    published.sql('insert into "a\x1b[2J" values (%s)', "\r\x9b31m\u202e\x7f é")
    command = [WALFAULT, "decode", published.dsn(), "--slot=s", "--publication=p", "--until=now"]
    lines = on_terminal(command, NO_COLOR="1").splitlines()
    assert lines[-2][21:] == (
        r'insert    public."a\u001B[2J" new."b\u0007"="\r\u009B31m\u202E\u007F é"'
    )
    assert all(line.isprintable() for line in lines)
    assert "\x1b[32minsert\x1b[0m" in on_terminal(command)
    assert all(
        line.isprintable() for line in on_terminal([*command, "--format=json"]).split("\r\n")
    )


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("--slot none", 3, 'slot "none" does not exist; add --create'),
        ("--slot s", 2, 'needs --publication NAME\nThis database has "p".'),
        ("--slot n --create --publication P", 3, 'CREATE PUBLICATION "P" FOR ALL TABLES'),
        ("--slot s --plugin wal2json", 2, 'slot "s" uses pgoutput, not wal2json'),
        ("--slot s --publication p -o publication_names=p", 2, "not both"),
        ("--slot s --publication p -o proto_version=99", 2, "proto_version=99"),
        ("--slot Bad --create --publication p", 2, "lower case letters"),
        ("--slot n --create --plugin nosuch", 3, " the plugin "),
        ("--slot physical", 3, "is physical"),
        ("--slot elsewhere", 3, 'belongs to database "postgres"'),
    ],
)
def test_obstacles_are_explained(published, admin, arguments, status, message):
    admin.sql("select pg_create_physical_replication_slot('physical')")
    admin.create_slot("elsewhere")
    result = walfault("decode", published.dsn(), "--until", "now", *arguments.split())
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr
    assert published.value("select count(*) from pg_replication_slots") == 3


def test_a_wrong_wal_level_and_a_missing_server_are_explained():
    with running_server(wal_level="replica") as server:
        result = walfault("decode", Database(server, "postgres").dsn(), "--slot", "s", "--create")
    assert result.returncode == 3
    assert "ALTER SYSTEM SET wal_level = logical" in result.stderr
    with reserve_port() as holder:
        dsn = f"postgresql://u:secret@127.0.0.1:{holder.getsockname()[1]}/d"
        result = walfault("decode", dsn, "--slot", "s")
    assert result.returncode == 3
    assert "cannot connect" in result.stderr
    assert "secret" not in result.stderr


def test_a_busy_slot_is_explained_and_a_signal_frees_it(published, follow, backlog):
    first = follow()
    wait_until(lambda: slot_column(published, "active"))
    assert "Stop the other one" in backlog(status=3).stderr
    first.process.send_signal(signal.SIGINT)
    assert (first.wait(), first.notes()) == (0, [])
    assert not slot_column(published, "active")


@pytest.mark.parametrize(
    ("rule", "status", "message"),
    [
        ("cut before commit", 3, "lost the connection: the server, or something on the way"),
        ("fail before commit code=57P01", 3, "57P01"),
        ("freeze before commit", 3, "silent for 2s"),
        ("corrupt insert bytes=99", 1, "cannot parse the message at"),
    ],
)
def test_a_broken_stream_is_explained(published, backlog, start_proxy, rule, status, message):
    published.sql("insert into t values (1)")
    dsn = published.dsn(start_proxy(rule, arguments=["--seed=1"]).port)
    result = backlog(*["--timeout", "2s"] * ("freeze" in rule), dsn=dsn, status=status)
    assert message in result.stderr
    assert ("will be sent again" in result.stderr) == (status == 3)
    assert len(result.events) == (3 if status == 3 else 4)


def test_tcpdump_sees_what_the_reader_saw(published, backlog, tmp_path):
    published.sql("insert into t select i, repeat('x', 500) from generate_series(1, 40) as i")
    command = ["tcpdump", "-i", "lo", "--immediate-mode", "-B65536", "-U", "-w", "-"]
    command += ["port", str(published.server.port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as tcpdump:
        if b"listening on" not in tcpdump.stderr.readline():
            pytest.skip("this user may not capture packets")
        piped = Decode(tmp_path / "piped", ["-"], stdin=tcpdump.stdout)
        try:
            live = backlog(dsn=published.dsn(host="::1")).events
            assert piped.events(len(live)) == [event | {"conn": 1} for event in live]
        finally:
            tcpdump.terminate()
        assert piped.wait() == 0


@pytest.mark.parametrize(("rule", "count"), [("drop commit", 3), ("duplicate txn", 8)])
def test_until_ends_and_shows_all_whatever_a_proxy_does(
    published, backlog, start_proxy, rule, count
):
    published.sql("insert into t values (1)")
    assert len(backlog(dsn=published.dsn(start_proxy(rule).port)).events) == count


def test_an_interrupted_create_leaves_no_slot(published, follow):
    with published.connect().cursor() as blocker:
        blocker.execute("begin; insert into t values (1)")
        running = follow("--slot", "new", "--create")
        assert "once the open transactions have ended" in running.notes(1)[0]
        running.process.send_signal(signal.SIGINT)
        assert running.wait() == 0
        wait_until(lambda: published.value("select count(*) from pg_replication_slots") == 1)
