"""Targets and filters pick the right messages out of a real server's stream."""

import re

import psycopg2
import pytest

WORKLOAD = [
    "create type mood as enum ('ok'); create schema other",
    "create table other.t (id int primary key, m mood, body text)",
    "alter table other.t replica identity full, alter body set storage external",
    "insert into t values (1, 'one'), (2, null); update t set id = 3 where id = 2",
    "insert into other.t values (1, 'ok', repeat('x', 5000)); update other.t set id = 2",
    "delete from t where id = 1; select pg_logical_emit_message(true, 'note', 'hello')",
    "select pg_replication_origin_create(current_database())",
    "select pg_replication_origin_session_setup(current_database())",
    "truncate other.t cascade",
    "select pg_replication_origin_session_reset()",
    "select pg_replication_origin_drop(current_database())",
]
BIG = "insert into t select i, repeat('y', 500) from generate_series({0}, {0} + 299) i"

MATCHES = {
    "insert table=t": 3,
    "insert table=public.t": 2,
    "update": 2,
    "delete key.id=1": 1,
    "row": 6,
    "row schema=other": 2,
    "insert new.v=null": 1,
    "insert new.v='null'": 0,
    "update old.m=ok unchanged=body": 1,
    "row match=^on": 1,
    "type name=mood": 2,
    "relation identity=full columns=body": 2,
    "truncate table=other.t cascade=true": 1,
    "message prefix=note content=hello": 1,
    "origin": 1,
    "txn table=other.t": 2,
    "txn match=hello": 1,
    "commit slot=other": 0,
    "delete slot=s app=tester": 1,
    "any app=other": 0,
    "connect user=postgres": 1,
    "query match=^START_REPLICATION": 1,
    "raw": 0,
}


def matches(proxy):
    """How often each `delay ... for=0`, which changes nothing, has matched."""
    counts = re.findall(r'"delay (.*) for=0": matched (\d+)', proxy.stop())
    return {pattern: int(count) for pattern, count in counts}


def read_to_marker(database, client):
    database.sql("select pg_logical_emit_message(false, 'marker', '')")
    database.sql("create table flushed ()")
    while b"marker" not in client.event().payload:
        pass


def test_targets_and_filters(published, start_proxy, connect):
    for statement in WORKLOAD:
        published.sql(statement)
    proxy = start_proxy(*(f"delay {pattern} for=0" for pattern in MATCHES))
    client = connect(proxy.port)
    client.log_in(published.name, replication="database", application_name="tester")
    client.start_replication(options="proto_version '1', publication_names 'p', messages")
    read_to_marker(published, client)
    assert matches(proxy) == MATCHES


def test_streamed_and_prepared_transactions(published, start_proxy, connect):
    if published.connection.server_version < 150000:
        pytest.skip("two-phase decoding needs PostgreSQL 15")
    published.sql("select pg_create_logical_replication_slot('two', 'pgoutput', false, true)")
    xid = published.value(f"{BIG.format(1000)}; select pg_current_xact_id()")
    for gid, work, outcome in [
        ("small", "insert into t values (1)", "commit"),
        ("undone", "insert into t values (2)", "rollback"),
        ("big", BIG.format(2000), "commit"),
    ]:
        published.sql(f"begin; {work}; prepare transaction '{gid}'")
        published.sql(f"{outcome} prepared '{gid}'")
    expected = {
        f"insert xid={xid}": 300,
        "insert table=t new.id=1007": 1,
        f"stream_start xid={xid} first=true": 1,
        "stream_commit": 1,
        "stream_prepare gid=big": 1,
        "begin_prepare": 2,
        "prepare gid=small": 1,
        "insert gid=small": 1,
        "txn gid=small": 1,
        "commit_prepared": 2,
        "rollback_prepared gid=undone": 1,
        "stream_abort": 1,
    }
    proxy = start_proxy(*(f"delay {pattern} for=0" for pattern in expected))
    client = connect(proxy.port)
    small_memory = "-c logical_decoding_work_mem=64kB"
    client.log_in(published.name, replication="database", options=small_memory)
    options = "proto_version '3', publication_names 'p', messages, streaming, two_phase"
    client.start_replication("two", options)
    published.sql(f"begin; {BIG.format(3000)}")
    published.connect().cursor().execute("create table flushing ()")
    while b"3000" not in client.event().payload:
        pass
    published.sql("rollback")
    read_to_marker(published, client)
    assert matches(proxy) == expected
    assert "txn rules do not apply to streamed transactions" in proxy.notes()


def test_keepalives_can_be_changed(published, start_proxy, stream):
    client = stream(start_proxy("set keepalive to lsn=1/23 reply=true").port)
    client.ack(0, reply=True)
    keepalive = client.event(keepalives=True)
    assert (keepalive.lsn, keepalive.wants_reply) == (0x100000023, True)


def test_connections_and_queries(db, start_proxy):
    proxy = start_proxy(
        "fail connect nth=1 code=53300 message='sorry, too many clients'",
        "set query match=41 to text='select 42'",
        "cut query match=(?i)^delete",
    )
    with pytest.raises(psycopg2.OperationalError, match="FATAL: +sorry, too many clients"):
        db.connect(proxy.port)
    cursor = db.connect(proxy.port).cursor()
    cursor.execute("select 41")
    assert cursor.fetchall() == [(42,)]
    with pytest.raises(psycopg2.OperationalError, match="closed the connection"):
        cursor.execute("DELETE from nothing")


def test_copy_is_the_rows_of_a_table_sync_and_no_other(published, start_proxy, connect):
    published.sql("insert into t values (1, 'w'), (2, 'k'), (3, 'r')")
    proxy = start_proxy("drop copy table=t match=k")

    def copied(**parameters):
        client = connect(proxy.port).log_in(published.name, **parameters)
        return [body for tag, body in client.query("COPY public.t TO STDOUT") if tag == "d"]

    assert copied(replication="database") == [b"1\tw\n", b"3\tr\n"]
    assert len(copied()) == 3
