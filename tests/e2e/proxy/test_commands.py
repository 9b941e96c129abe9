"""Rules apply however a client words or sends its commands."""

import os
import re
import select
import signal
import struct
import subprocess

import pytest

from support.program import wait_until, walfault
from support.wire import ServerError, frame

OPTIONS = "(proto_version '1', publication_names 'p')"


@pytest.mark.parametrize(
    "start", ["SLOT s LOGICAL 100000000/500000001", "SLOT\vs\fLOGICAL 0/0000000000000000001"]
)
def test_a_start_that_the_server_takes_is_understood(published, start_proxy, connect, start):
    if "\v" in start and published.connection.server_version < 170000:
        start = start.replace("\v", "\f")
    published.sql("insert into t values (1)")
    proxy = start_proxy("drop insert")
    client = connect(proxy.port).log_in(published.name, replication="database")
    client.query(f"START_REPLICATION {start} {OPTIONS}", until="W")
    assert [event.kind for event in client.events(3)] == ["begin", "relation", "commit"]
    assert 'streaming slot "s" from 0/1\n' in proxy.stop()


def test_a_stream_that_is_not_understood_is_reported(published, start_proxy, connect, tmp_path):
    position = published.value("select pg_current_wal_flush_lsn()")
    proxy = start_proxy("drop insert", arguments=["--capture", tmp_path / "c.pcap"])
    for command in f"{position}", f"SLOT s LOGICAL 0/0 {OPTIONS}" + " " * (1 << 20):
        client = connect(proxy.port).log_in(published.name, replication="database")
        client.query(f"START_REPLICATION {command}", until="W")
    notes = proxy.stop()
    assert "conn 1: the stream is physical" in notes
    assert "conn 2: cannot parse the command that started the stream" in notes
    assert "conn 1: the stream is physical" in walfault("decode", tmp_path / "c.pcap").stderr


def test_copy_finds_its_table_among_comments_and_statements(published, start_proxy, connect):
    published.sql("insert into t values (1, 'a'); create table u as select 2")
    client = connect(start_proxy("drop copy table=t").port)
    client.log_in(published.name, replication="database")
    replies = client.query(
        "BEGIN; /* c */ COPY t TO STDOUT; copy u to stdout; COPY (SELECT * FROM t) TO STDOUT; END"
    )
    assert [body for tag, body in replies if tag == "d"] == [b"2\n"]


@pytest.mark.parametrize("mode", ["simple", "extended", "prepared"])
@pytest.mark.parametrize("position", ["before", "after"])
def test_each_run_of_a_query_counts_once(published, start_proxy, tmp_path, mode, position):
    (tmp_path / "script").write_text("select 1;\ninsert into t select count(*) from t;\n")
    proxy = start_proxy(f"cut {position} query match=^insert nth=5")
    command = [published.server.bin / "pgbench", "-n", "-t9", "-M", mode, "-f", tmp_path / "script"]
    result = subprocess.run([*command, published.dsn(proxy.port)], capture_output=True, check=False)
    assert b"actually processed: 4/9" in result.stdout
    assert "matched 5, fired 1" in proxy.stop()


def parse(name, text):
    return frame("P", f"{name}\0{text}\0\0\0".encode())


def bind(name, *values):
    counted = b"".join(struct.pack("!I", len(value)) + value for value in values)
    return frame(
        "B", f"\0{name}\0".encode() + struct.pack("!HH", 0, len(values)) + counted + b"\0\0"
    )


def execute(rows=0):
    return frame("E", struct.pack("!xI", rows))


def test_a_run_is_known_by_its_own_statement(db, start_proxy, connect):
    rules = ["match=length", "match=series", "match=41", ""]
    proxy = start_proxy(
        *(f"delay query {rule} for=0" for rule in rules), "set query match=41 to text='select 42'"
    )
    client = connect(proxy.port).log_in(db.name)
    client.socket.sendall(
        parse("a", "select length($1::text)")
        + parse("b", "select generate_series(1, 2)")
        + parse("", "select 41")
        + (bind("a", b"x" * (2 << 20)) + execute()) * 2
        + (bind("b") + execute(1) + execute(1)) * 3
        + (bind("") + execute()) * 2
        + frame("S")
    )
    rows = [int(body[6:]) for tag, body in client.receive_until("Z") if tag == "D"]
    assert rows == [2 << 20] * 2 + [1, 2] * 3 + [42] * 2
    assert re.findall(r"matched (\d+)", proxy.stop()) == ["2", "3", "2", "7", "1"]


def test_after_a_prepared_commit_means_after_it_ran(published, start_proxy, connect):
    client = connect(start_proxy("cut after query match=commit").port).log_in(published.name)
    client.query("begin; insert into t values (1)")
    client.socket.sendall(parse("", "commit") + bind("") + execute() + frame("S"))
    wait_until(lambda: published.sql("select from t"), "the commit")


def test_an_error_after_a_large_query_waits_until_all_of_it_is_out(published, start_proxy, connect):
    proxy = start_proxy("fail after query match=^insert")
    client = connect(proxy.port).log_in(published.name)
    os.kill(client.pid, signal.SIGSTOP)
    try:
        client.send("Q", b"insert into t values (1)" + b" " * (32 << 20) + b"\0")
        proxy.wait_for_note("hit query")
        assert select.select([client.socket], [], [], 0)[0] == []
    finally:
        os.kill(client.pid, signal.SIGCONT)
    with pytest.raises(ServerError, match="57P01"):
        client.receive()
    wait_until(lambda: published.sql("select from t"), "the insert")
