"""Databases that are not in UTF-8, and values that walfault cannot take as they are."""

import json
import resource

import pytest

from support.postgres import Database
from support.program import WALFAULT, walfault

PLUGINS = ["pgoutput", "test_decoding", "wal2json", "decoderbufs"]

# In LATIN1 the last two letters are the bytes of "é" in UTF-8.
MISLEADING = ["café", "Ã©"]


@pytest.fixture
def encoded(server, admin, request):
    """encoded(encoding, plugin) gives a database with a table "tä" ("vé"), and a slot s."""

    def create(encoding, plugin):
        name = f"{encoding}_{plugin}"
        admin.sql(f"create database {name} encoding {encoding} template template0")
        database = Database(server, name)
        database.connection.set_client_encoding("UTF8")
        database.connection.autocommit = True
        database.sql("create table t (v text); create publication p for all tables")
        database.create_slot("s", plugin)
        request.addfinalizer(database.connection.close)
        return database

    yield create
    admin.drop_slots()


def decode(*source):
    result = walfault("decode", *source)
    events = map(json.loads, result.stdout.splitlines())
    result.rows = [(event["table"], event["new"]) for event in events if event["type"] == "insert"]
    return result


def decode_slot(dsn):
    return decode(dsn, "--slot=s", "--publication=p", "--until=now")


@pytest.mark.parametrize("plugin", PLUGINS)
def test_latin1_comes_as_utf8(encoded, start_proxy, tmp_path, plugin):
    database = encoded("latin1", plugin)
    database.sql('create table "tä" ("vé" text)')
    database.sql('insert into "tä" values (%s), (%s), (%s)', *MISLEADING, "à")
    capture = tmp_path / "c.pcap"
    rule = "set insert table=tä new.vé=à to new.vé=ü"
    proxy = start_proxy(rule, arguments=["--capture", capture])
    expected = [("tä", {"vé": value}) for value in [*MISLEADING, "ü"]]
    assert decode_slot(database.dsn(proxy.port)).rows == expected
    proxy.stop()
    assert decode(capture).rows == expected


@pytest.mark.parametrize(
    ("encoding", "text"), [("win1252", "€"), ("latin9", "€"), ("koi8r", "ж"), ("euc_jp", "日本①")]
)
def test_other_encodings(encoded, encoding, text):
    database = encoded(encoding, "test_decoding")
    database.sql("insert into t values (%s)", text)
    assert decode_slot(database.dsn()).rows == [("t", {"v": text})]


def test_a_value_without_a_form_in_utf8_gets_advice_that_helps(encoded):
    database = encoded("win1252", "pgoutput")
    database.sql(r"insert into t values (E'\x81')")
    refused = decode_slot(database.dsn())
    assert refused.returncode == 3
    assert "22P05" in refused.stderr and "Run the command again" not in refused.stderr
    assert "add client_encoding=SQL_ASCII to the DSN" in refused.stderr
    followed = decode_slot(database.dsn() + " client_encoding=SQL_ASCII")
    assert followed.rows == [("t", {"v": {"hex": "81"}})]


def test_running_out_of_memory_is_not_put_down_to_the_server(published, backlog):
    published.sql("insert into t values (1, repeat('x', 70 << 20))")

    def set_cap():
        if b"__asan_init" not in WALFAULT.read_bytes():
            resource.setrlimit(resource.RLIMIT_DATA, (64 << 20, 64 << 20))

    cap = {"ASAN_OPTIONS": "max_allocation_size_mb=64:allocator_may_return_null=1"}
    stderr = backlog(status=3, env=cap, preexec_fn=set_cap).stderr
    assert "too little memory" in stderr and "closed it" not in stderr
