"""`proxy --audit` on a real server, with real clients where they can play the part."""

import json
import re
import signal
import subprocess

import pytest

from support.manual import blocks_to_run, command_lines
from support.postgres import Database, running_server
from support.program import ROOT, wait_until, walfault
from support.runs import code_blocks
from support.watch import confirmed, slot_column, watch
from support.wire import frame


@pytest.fixture
def audit(start_proxy, tmp_path):
    def start(*rules, timeout=None, **options):
        setting = ["--sender-timeout", timeout] if timeout else []
        arguments = ["--audit", "--capture", tmp_path / "proxy.pcap", *setting]
        proxy = start_proxy(*rules, arguments=arguments, log=True, **options)
        proxy.audit_capture = lambda: findings_in_capture(tmp_path / "proxy.pcap", *setting)
        return proxy

    return start


def findings_in_capture(path, *arguments):
    result = walfault("decode", path, "--audit", *arguments)
    kinds = [json.loads(line)["kind"] for line in result.stdout.splitlines()]
    assert result.returncode == (1 if kinds else 0), result.stderr
    assert f"audit: {len(kinds)} finding" in result.stderr
    return kinds


def findings(proxy, captured=None):
    """Stops the proxy, and returns the kinds that it found. Its notes and its log have to agree on
    them, and so has its capture, unless that is to show the kinds `captured`."""
    notes = proxy.stop()
    kinds = [record["kind"] for record in proxy.records() if record["type"] == "finding"]
    assert re.findall(r'^conn \d+: audit: (\S+) on slot "', notes, re.M) == kinds
    assert f"audit: {len(kinds)} finding" in notes
    assert proxy.audit_capture() == (kinds if captured is None else captured)
    return kinds


def leave(database, client):
    client.close()
    wait_until(lambda: not slot_column(database, "active"), "the slot to be free")


def recvlogical(database, dsn, slot="s", options=("proto_version=1", "publication_names=p")):
    command = [database.server.bin / "pg_recvlogical", "-d", dsn, "-S", slot, "--start", "-n"]
    return subprocess.Popen([*command, "-f", "/dev/null", *(f"--option={o}" for o in options)])


def test_a_timeout_is_explained(published, audit, stream):
    published.sql("insert into t values (1)")
    proxy = audit("drop ack skip=1", timeout="1s")
    client = stream(proxy.port, options="-c wal_sender_timeout=1s")
    client.socket.sendall(2 * frame("d", b"r" + bytes(33)))
    assert watch(client, "nothing") == "begin relation 1 commit FIN"
    proxy.stop()
    assert proxy.audit_capture()[-1] == "timeout"
    assert re.search(
        r"timeout on slot \"s\": nothing came from the client for \S+ after ack of 0/0, .* "
        r'given is commit at .* The proxy\'s rule "drop ack skip=1" last fired',
        proxy.notes(),
    )


def test_a_start_past_a_commit_that_was_cut_off(published, audit, stream, connect):
    published.sql("insert into t values (1)")
    proxy = audit("cut before commit times=1")
    client = stream(proxy.port)
    assert watch(client, "commit") == "begin relation 1 FIN"
    leave(published, client)
    end = published.value("select pg_current_wal_lsn()")
    connect(proxy.port).log_in(published.name, replication="database").query(
        f"START_REPLICATION SLOT s LOGICAL {end} (proto_version '1', publication_names 'p')", "W"
    )
    assert findings(proxy) == ["skipped"]


def test_an_ack_past_a_dropped_transaction(published, audit, stream):
    published.sql("begin; insert into t values (1); commit; insert into t values (2)")
    proxy = audit("drop txn nth=1")
    client = stream(proxy.port)
    client.ack(client.events(4)[-1].lsn)
    proxy.wait_for_note("audit: skipped")
    assert findings(proxy, captured=[]) == ["skipped"]


def test_an_ack_ahead_of_the_stream(published, audit, stream):
    proxy = audit("set ack to flush=+1MB")
    client = stream(proxy.port)
    position = client.event(keepalives=True).lsn
    client.ack(position)
    wait_until(lambda: confirmed(published) > position)
    published.sql("insert into t values (1)")
    watch(client, "commit")
    assert findings(proxy, captured=[]) == ["early-ack"]


def test_a_client_that_never_gets_past_a_transaction(published, audit, stream):
    published.sql("insert into t values (1)")
    proxy = audit()
    for _ in range(3):
        client = stream(proxy.port)
        watch(client, "commit")
        leave(published, client)
    assert findings(proxy) == ["repeated", "repeated", "loop"]
    example = json.loads(code_blocks("audit.md", "json")[0])
    assert [record for record in proxy.records() if record.get("kind")][0].keys() == example.keys()


def test_an_idle_slot(db, audit, connect):
    db.sql("create table other (v text); create publication p")
    db.create_slot()
    proxy = audit(timeout="1s")
    client = connect(proxy.port).log_in(db.name, replication="database").start_replication()
    position = client.event(keepalives=True).lsn
    db.sql("insert into other select repeat('x', 1000) from generate_series(1, 2000)")

    def is_reported():
        client.ack(position, reply=True)
        client.event(keepalives=True)
        return "audit: idle" in proxy.notes()

    wait_until(is_reported)
    client.ack(position, reply=True)
    client.event(keepalives=True)
    proxy.stop()
    assert "idle" in proxy.audit_capture()


def test_a_shutdown_that_waits_for_an_ack(audit, connect):
    with running_server() as server:
        db = Database(server, "postgres")
        db.sql("create table t (id int); create publication p for all tables")
        db.create_slot()
        db.sql("insert into t values (1)")
        proxy = audit(upstream=f"127.0.0.1:{server.port}")
        client = connect(proxy.port).log_in("postgres", replication="database").start_replication()
        position = client.events(4)[0].lsn
        server.process.send_signal(signal.SIGINT)

        def is_reported():
            client.ack(position)
            wait_until(lambda: client.event(keepalives=True).wants_reply)
            return "audit: shutdown" in proxy.notes()

        wait_until(is_reported)
        assert server.process.poll() is None
        assert findings(proxy) == ["shutdown"]


def test_healthy_clients_report_nothing(published, admin, audit):
    """A subscriber, pg_recvlogical on two plugins and psycopg2: busy, idle, then pinged."""
    proxy = audit("ping keepalive every=2 reply=false")
    dsn = published.dsn(proxy.port)
    slots = {"sub": "pgoutput", "text": "test_decoding", "python": "pgoutput"}
    for name, plugin in slots.items():
        published.create_slot(name, plugin)
    published.sql("insert into t values (0)")
    admin.sql(f"create database {published.name}_sub")
    subscriber = Database(published.server, f"{published.name}_sub")
    subscriber.sql("create table t (id int primary key, v text)")
    subscriber.sql(
        "create subscription sub connection %s publication p with (create_slot=off)", dsn
    )
    variables = {"WALFAULT_DSN": dsn, "WALFAULT_SLOT": "python", "WALFAULT_PUBLICATION": "p"}
    example = ["/usr/bin/python3", ROOT / "examples/python/to_stdout.py"]
    clients = [recvlogical(published, dsn), recvlogical(published, dsn, "text", ())]
    clients.append(subprocess.Popen(example, env=variables, stdout=subprocess.DEVNULL))
    try:
        for i in range(1, 100):
            published.sql("insert into t values (%s, repeat('x', 2000))", i)
        end = int(published.value("select pg_current_wal_lsn() - '0/0'"))

        def all_have_confirmed():
            published.sql("select pg_logical_emit_message(false, 'more', ''), txid_current()")
            return all(confirmed(published, slot) >= end for slot in ["s", *slots])

        wait_until(all_have_confirmed)
        wait_until(lambda: subscriber.value("select count(*) from t") == 100)
    finally:
        for client in clients:
            client.terminate()
            client.wait()
        subscriber.sql("drop subscription sub")
    assert findings(proxy) == []
    assert re.search(r"audit: 0 findings in [4-9] streams", proxy.notes())


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/captures/*.pcap")), ids=lambda p: p.stem)
def test_the_reference_captures_report_nothing(path):
    assert findings_in_capture(path) == []


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("decode x.pcap --sender-timeout 1s", 2, "add --audit"),
        ("decode x.pcap --audit --sender-timeout 60", 2, '2s or 5min, not "60"'),
        ("decode --slot s --audit", 2, "use walfault proxy --audit"),
        ("proxy --sender-timeout 1s", 2, "add --audit"),
        ("proxy --capture - --log -", 2, "cannot both write to -"),
        ("proxy --capture absent/x.pcap", 2, "cannot open absent/x.pcap: No such file"),
        ("proxy --capture /dev/full", 3, "cannot write /dev/full: No space left"),
    ],
)
def test_a_wrong_use_is_explained(arguments, status, message, tmp_path):
    arguments = arguments.replace("proxy", "proxy --listen 0 --upstream 127.0.0.1:1")
    result = walfault(*arguments.split(), cwd=tmp_path)
    assert result.returncode == status
    assert message in result.stderr


@pytest.mark.manual
def test_the_commands_of_the_manual(published, start_proxy, stream, tmp_path):
    recording, auditing, decoding = command_lines(*blocks_to_run("docs/audit.md", "sh"))
    options = [word for line in (recording, auditing) for word in line.split()[6:]]
    proxy = start_proxy(arguments=options, cwd=tmp_path)
    stream(proxy.port).event(keepalives=True)
    assert "audit: 0 findings in 1 stream" in proxy.stop()
    result = walfault(*decoding.split()[1:], cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "audit: 0 findings in 1 stream\n")
