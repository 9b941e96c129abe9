"""Rules apply however a client words or sends its commands."""


import pytest

from support.program import walfault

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
