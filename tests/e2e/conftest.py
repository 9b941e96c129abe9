"""Fixtures for the end-to-end tests. Each test process has one server, and each test a database."""

import contextlib
import itertools
import json
import os
import textwrap

import pytest

from support.postgres import Database, running_server
from support.program import walfault
from support.proxy import Proxy
from support.wire import Client

for variable in [name for name in os.environ if name.startswith("PG")]:
    del os.environ[variable]

database_numbers = itertools.count()


@pytest.fixture(scope="session")
def server():
    with running_server() as started:
        yield started


@pytest.fixture(scope="session")
def admin(server):
    return Database(server, "postgres")


@pytest.fixture
def db(server, admin):
    """An empty database. Every slot on the server is dropped after the test."""
    name = f"test_{next(database_numbers)}"
    admin.sql(f"create database {name}")
    database = Database(server, name)
    yield database
    database.connection.close()
    admin.drop_slots()


@pytest.fixture
def published(db):
    """A database with the table t (id, v), a publication p of all tables, and a slot s."""
    db.sql("create table t (id int primary key, v text); create publication p for all tables")
    db.create_slot("s")
    return db


@pytest.fixture
def start_proxy(request, tmp_path):
    """start_proxy(*rules) runs a proxy in front of the server, or of `upstream`, for this test."""
    proxies = []

    def start(*rules, upstream=None, **options):
        upstream = upstream or f"127.0.0.1:{request.getfixturevalue('server').port}"
        proxies.append(Proxy(tmp_path / f"proxy-{len(proxies)}", upstream, rules, **options))
        return proxies[-1]

    yield start
    with contextlib.ExitStack() as each_even_if_one_fails:
        for proxy in proxies:
            each_even_if_one_fails.callback(lambda proxy=proxy: print(proxy.stop()))


@pytest.fixture
def connect():
    """connect(port) opens a raw client, for this test."""
    clients = []

    def open_client(port, host="127.0.0.1"):
        clients.append(Client(port, host))
        return clients[-1]

    yield open_client
    for client in clients:
        client.close()


@pytest.fixture
def stream(published, connect):
    """stream(port) starts a raw client on the slot s."""

    def start(port, **parameters):
        client = connect(port).log_in(published.name, replication="database", **parameters)
        return client.start_replication()

    return start


@pytest.fixture
def run_scenario(tmp_path):
    """run_scenario(text, *arguments) runs case.yaml. The result has --json's data as `report`."""

    def run(text, *arguments, **options):
        (tmp_path / "case.yaml").write_text(textwrap.dedent(text).lstrip("\n"))
        report = tmp_path / "report.json"
        if chosen := os.environ.get("WALFAULT_TEST_PG"):
            arguments += ("--pg", chosen)
        result = walfault("run", "case.yaml", "--json", report, *arguments, cwd=tmp_path, **options)
        result.report = json.loads(report.exists() and report.read_text() or "null")
        print(result.stdout, result.stderr)
        return result

    return run
