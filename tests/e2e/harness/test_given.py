"""--publisher and --subscriber, on servers that hold somebody else's things."""

import contextlib
import json
import re
import shlex
import shutil

import pytest

from support.manual import block_to_run
from support.postgres import Database, reserve_port, running_server, unprivileged
from support.program import wait_until, walfault
from support.runs import (
    PASSING,
    REPLICATING,
    in_background,
    inventory,
    output_of,
    write_files,
)

SECRET = "it's s3cret"
OTHERS = f"""
    create role scram superuser login password $${SECRET}$$;
    create table t (id int); create publication p for table t; insert into t values (7)
"""
HOLDING = """
    steps:
      - sql: create table t (id int)
        at: [publisher, subscriber]
      - sql: create publication p for table t
      - subscribe: sub
        publication: p
      - slot: spare
      - sql: begin; insert into t values (1); prepare transaction 'held'
      - exec: touch holding; sleep 600
        within: 10min
"""


@contextlib.contextmanager
def lived_in_server(**settings):
    with running_server(**settings) as server:
        admin = Database(server, "postgres")
        admin.sql(OTHERS)
        yield admin


def dsn(admin, more=""):
    password = SECRET.replace("'", "\\'")
    return f"{admin.dsn(user='scram')} password='{password}' {more}"


def run_given(folder, *arguments, **options):
    result = walfault("run", *arguments, "--json", "r.json", cwd=folder, **options)
    print(result.stdout, result.stderr)
    text = (folder / "r.json").read_text()
    assert "s3cret" not in result.stdout + result.stderr + text
    result.told = {
        one["name"]: one.get("message", "passed")
        for one in json.loads(text or "{}").get("scenarios", [])
    }
    return result


def check_passes_and_skips(home, flags):
    files = {
        "replicates.yaml": REPLICATING,
        "restarts.yaml": "steps: [restart: publisher]",
        "setting.yaml": "publisher: {settings: {max_wal_senders: 3}}\n" + PASSING,
        "global.yaml": "steps: [sql: drop role scram]",
        "clash.yaml": "steps: [slot: theirs]",
        "role.yaml": "steps: [{read: s, user: postgres}]",
        "elsewhere.yaml": "steps: [{sql: drop table t, session: x, database: postgres}]",
        "failing.yaml": "steps: [exec: env | grep -E 'PGPASS|DSN'; false]",
    }
    write_files(home / "suite", files)
    told = run_given(home, "suite", *flags).told
    assert told["replicates"] == "passed"
    assert "needs a throw-away server" in told["restarts"]
    assert "needs max_wal_senders = 3" in told["setting"]
    assert "reaches beyond the scratch database" in told["global"]
    assert "has a slot of that name" in told["clash"]
    assert "would give the role postgres a password" in told["role"]
    assert "works in another database" in told["elsewhere"]
    assert "PGPASSWORD=***" in told["failing"]


def test_a_pair_is_left_as_it_was_found(home):
    with lived_in_server() as publisher, lived_in_server() as subscriber:
        publisher.create_slot("theirs")
        publisher.sql("create database walfault_0123456789abcdef01234567")
        flags = ["--publisher", dsn(publisher), "--subscriber", dsn(subscriber)]
        before = inventory(publisher), inventory(subscriber)

        check_passes_and_skips(home, flags)
        assert (inventory(publisher), inventory(subscriber)) == before

        write_files(home, {"hold.yaml": HOLDING})
        with in_background(home, "run", "hold.yaml", *flags) as run:
            wait_until(lambda: (home / "holding").exists() or run.poll() is not None)
            assert publisher.value("select count(*) from pg_replication_slots") == 3
        assert (inventory(publisher), inventory(subscriber)) == before
        assert publisher.sql("table t") == subscriber.sql("table t") == [(7,)]
        assert "s3cret" not in publisher.server.log() + subscriber.server.log()


@pytest.mark.manual
def test_the_manuals_command(home):
    command = shlex.split(block_to_run("docs/run.md", "sh", "--publisher"))[2:]
    with running_server() as first, running_server() as second:
        for name, server in ("db1", first), ("db2", second):
            command = [word.replace(name, f"127.0.0.1 port={server.port}") for word in command]
        told = run_given(home, *command, "--filter", "no-ack-resend").told
    assert told == {"no-ack-resend": "passed"}


def test_a_publisher_that_takes_only_tls(home):
    key, certificate = home / "server.key", home / "server.crt"
    request = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    )
    output_of(*request.split(), "-keyout", key, "-out", certificate)
    if account := unprivileged():
        shutil.chown(key, account["user"])
    with lived_in_server(ssl="on", ssl_cert_file=certificate, ssl_key_file=key) as publisher:
        (publisher.server.data / "pg_hba.conf").write_text("hostssl all all all scram-sha-256\n")
        publisher.sql("select pg_reload_conf()")
        variables = {"PGPASSWORD": SECRET, "PGSSLROOTCERT": certificate}
        uri = f"postgresql://scram@localhost:{publisher.server.port}/postgres?sslmode=verify-full"
        filters = ["--filter", "no-ack-resend", "--filter", "duplicate-dropped-ack"]
        told = run_given(home, *filters, "--publisher", uri, env=variables).told
        assert told["no-ack-resend"] == "passed"
        assert re.search("--subscriber|throw-away", told["duplicate-dropped-ack"])


def test_a_server_that_will_not_do(home):
    write_files(home, {"a.yaml": PASSING})
    with lived_in_server(wal_level="replica") as server, reserve_port() as closed:
        server.sql("create role plain login")
        cases = [
            ([dsn(server)], 3, "start it with -c wal_level=logical"),
            ([server.dsn(user="plain")], 3, "grant it CREATEDB"),
            ([dsn(server, "password=s3cret")], 3, "password authentication failed"),
            ([dsn(server, f"port={closed.getsockname()[1]}")], 3, "Connection refused"),
            ([dsn(server, "colour=red")], 2, "no connection string"),
            (["colour=red"], 2, 'invalid connection option "colour"'),
            (["PASSWORD=it s3cret"], 2, "no connection string"),
            ([dsn(server), "--subscriber", dsn(server)], 2, "the same server"),
        ]
        for arguments, code, message in cases:
            result = run_given(home, "a.yaml", "--publisher", *arguments)
            assert (result.returncode, message in result.stderr) == (code, True)
