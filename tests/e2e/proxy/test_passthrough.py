"""Whatever no rule is about works through the proxy as it does without."""

import concurrent.futures
import socket
import subprocess

import psycopg2
import pytest

from support.postgres import Database, reserve_port
from support.program import PATIENCE, wait_until
from support.wire import Closed, ServerError

# They would wreck any traffic that was mistaken for a logical stream.
STREAM_RULES = ["corrupt data", "drop keepalive", "drop ack"]


def test_sql_with_a_password_large_values_and_copy(db, start_proxy, tmp_path):
    db.sql("drop role if exists scram; create role scram login superuser password 'secret'")
    proxy = start_proxy(*STREAM_RULES)
    connection = db.connect(proxy.port, user="scram", password="secret")
    cursor = connection.cursor()
    value = "wk" * 1_500_000
    cursor.execute("create table c (v text); select %s", [value])
    assert cursor.fetchone() == (value,)
    rows = tmp_path / "rows"
    rows.write_text(f"{'w' * 40}\n{'k' * 40}\n{'r' * 40}\n" * 1000)
    with rows.open() as source, (tmp_path / "back").open("w") as back:
        cursor.copy_expert("copy c from stdin", source)
        cursor.copy_expert("copy c to stdout", back)
    assert (tmp_path / "back").read_text() == rows.read_text()
    connection.close()
    db.sql("drop table c; drop role scram")
    assert proxy.stop().count("matched 0, fired 0") == len(STREAM_RULES)


def test_a_query_can_be_cancelled(db, start_proxy):
    connection = db.connect(start_proxy().port)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        sleeping = pool.submit(connection.cursor().execute, f"select pg_sleep({PATIENCE})")
        wait_until(lambda: db.sql("select from pg_stat_activity where wait_event = 'PgSleep'"))
        connection.cancel()
        assert isinstance(sleeping.exception(), psycopg2.errors.QueryCanceled)


def test_a_subscription_copies_its_table_and_follows_it(published, admin, start_proxy):
    published.sql("insert into t select i, 'old' from generate_series(1, 2000) i")
    proxy = start_proxy("delay copy for=0")
    admin.sql(f"create database {published.name}_copy")
    copy = Database(published.server, f"{published.name}_copy")
    copy.sql("create table t (id int primary key, v text)")
    create = "create subscription s connection %s publication p with (create_slot = false)"
    copy.sql(create, published.dsn(proxy.port))
    try:
        wait_until(lambda: copy.value("select srsubstate = 'r' from pg_subscription_rel"))
        published.sql("update t set v = 'new' where id % 2 = 0")
        rows = "select * from t order by id"
        wait_until(lambda: copy.sql(rows) == published.sql(rows), "equal tables")
    finally:
        copy.sql("alter subscription s disable; alter subscription s set (slot_name = none)")
        copy.sql("drop subscription s")
    assert "matched 2000," in proxy.stop()


def test_physical_replication_delivers_the_servers_own_wal(db, start_proxy, tmp_path):
    proxy = start_proxy(*STREAM_RULES)
    db.sql("select pg_create_physical_replication_slot('physical', true)")
    db.sql("create table filler as select generate_series(1, 1000)")
    segment = db.value("select pg_walfile_name(pg_switch_wal())")
    db.sql("create table later ()")
    command = [db.server.bin / "pg_receivewal", "-d", db.dsn(proxy.port), "-D", tmp_path]
    command += ["-S", "physical", "--no-sync", "--no-loop"]
    command += ["-E", db.value("select pg_current_wal_flush_lsn() - 1")]
    if db.connection.server_version < 150000:
        pytest.skip("pg_receivewal starts from its slot's position since PostgreSQL 15")
    original = (db.server.data / "pg_wal" / segment).read_bytes()
    subprocess.run(command, check=True, timeout=PATIENCE)
    assert (tmp_path / segment).read_bytes() == original
    assert "physical replication" in proxy.stop()


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


@pytest.mark.parametrize("host", ["[::1]", "localhost"])
def test_ipv6_and_host_names(db, start_proxy, connect, host):
    if host == "[::1]" and not has_ipv6():
        pytest.skip("this machine has no IPv6 loopback")
    proxy = start_proxy(listen=f"{host}:0", upstream=f"{host}:{db.server.port}")
    client = connect(proxy.port, host.strip("[]")).log_in(db.name)
    assert dict(client.query("select 'through'"))["D"].endswith(b"through")


def test_an_unreachable_upstream_is_an_error_response(start_proxy, connect):
    with reserve_port() as holder:
        upstream = f"127.0.0.1:{holder.getsockname()[1]}"
        client = connect(start_proxy(upstream=upstream).port)
        with pytest.raises(ServerError, match=f"08001 .* {upstream}: Connection refused"):
            client.log_in("any")
        with pytest.raises(Closed):
            client.receive()


def test_many_connections_keep_apart_and_do_not_wait_for_a_held_one(db, start_proxy, connect):
    proxy = start_proxy("delay query match=held")
    clients = [connect(proxy.port).log_in(db.name) for _ in range(50)]
    clients.pop().send("Q", b"select 'held'\0")
    for client in clients:
        client.send("Q", b"select pg_backend_pid()\0")
    for client in reversed(clients):
        assert int(dict(client.receive_until("Z"))["D"][6:]) == client.pid


def test_a_client_that_stops_reading_holds_the_server_up(db, start_proxy, connect):
    client = connect(start_proxy().port).log_in(db.name)
    client.send("Q", b"select repeat('x', 100000) from generate_series(1, 100000)\0")
    overdue = """select from pg_stat_activity where pid = %s and wait_event = 'ClientWrite'
                 and clock_timestamp() > query_start + '1s'"""
    wait_until(lambda: db.sql(overdue, client.pid), "the server to be stuck")
    db.sql("select pg_cancel_backend(%s)", client.pid)
    with pytest.raises(ServerError, match="57014"):
        for _ in range(500):
            assert client.receive()[0] in "TD"
