"""A user's real schema: dumps of it in each form, and its triggers and identity columns."""

import shlex
import subprocess

import pytest

from support.postgres import Database
from support.program import ROOT, WALFAULT
from support.verify import BRIEF, verify

PYTHON = ROOT / "examples/python"
INTO_POSTGRES = ("--sink", "postgres", "--expect", "exactly-once")
WORKLOAD = "insert into t (v) values ('{token}');\nupdate t set v = '{token}' where id = 1;"

TRIGGERS = """
    create table t (id bigint generated always as identity primary key, v text, changed timestamptz,
                    number int generated always as identity);
    create table audit (id serial primary key, what text);
    create function touch() returns trigger language plpgsql as
        $$ begin new.changed := clock_timestamp(); return new; end $$;
    create function note() returns trigger language plpgsql as
        $$ begin insert into public.audit (what) values (tg_op); return null; end $$;
"""
TOUCH = "create trigger touch before update on t for each row execute function touch();"
AUDIT = "create trigger noted after insert or update on t for each row execute function note();"

WITH_ROLES = """
    create role shop_owner; create role shop_reader;
    create schema extra authorization shop_owner;
    create table t (id serial primary key, v text default 'x');
    alter table t owner to shop_owner, enable row level security;
    grant select on t to shop_reader;
    create policy own on t to shop_reader using (true);
    comment on policy own on t is 'mine';
    alter default privileges for role shop_owner grant select on tables to shop_reader;
    alter database shop owner to shop_owner;
    alter role shop_reader in database shop set work_mem = '5MB';
    comment on database shop is 'the shop';
    create subscription elsewhere connection 'port=1' publication p
        with (connect = false, slot_name = none);
"""


@pytest.fixture(scope="module")
def shop(server, admin):
    admin.sql("create database shop")
    database = Database(server, "shop")
    database.sql(WITH_ROLES)
    yield database
    database.sql("drop subscription elsewhere")


def dump(database, *options):
    command = [database.server.bin / "pg_dump", "--schema-only", *options, database.dsn()]
    return subprocess.run(command, check=True, capture_output=True).stdout


def verify_with(folder, schema, *arguments, **variables):
    if isinstance(schema, str):
        (folder / "schema.sql").write_text(schema)
        schema = "schema.sql"
    (folder / "work.sql").write_text(WORKLOAD)
    own = ("--schema", schema, "--workload", "work.sql", "--only", "kill")
    return verify(folder, *own, *BRIEF, *arguments, env=variables)


def test_a_dump_of_another_server(shop, tmp_path):
    newer = "SET transaction_timeout = 0;\n"
    in_one = "BEGIN; SET SESSION AUTHORIZATION shop_owner;"
    in_one += "GRANT SELECT,MAINTAIN ON TABLE public.t TO shop_reader; COMMIT;"
    schema = newer + dump(shop, "--clean", "--create").decode() + in_one
    result = verify_with(tmp_path, schema, *INTO_POSTGRES, "--", PYTHON / "to_postgres.py")
    assert result.returncode == 0
    assert result.stderr.count('role "shop_owner" does not exist') == 1


def test_a_dump_never_drops_its_database_on_a_given_server(shop, tmp_path):
    schema = dump(shop, "--clean", "--create").decode()
    given = ("--publisher", shop.dsn().replace("shop", "postgres"))
    assert verify_with(tmp_path, schema, *given, "--", PYTHON / "to_stdout.py").returncode == 0
    assert shop.sql("select from t") == []


@pytest.mark.parametrize("form", ["-Fc", "-Fd", "-Ft", "-Z1"])
def test_an_archive_gets_the_command_that_makes_sql_of_it(shop, tmp_path, form):
    dump(shop, form, "-f", tmp_path / "the dump")
    result = verify_with(tmp_path, tmp_path / "the dump", "--", "true")
    assert result.returncode == 2 and "UTF-8" not in result.stderr
    advised = f"PATH={shlex.quote(str(shop.server.bin))}:$PATH; {result.stderr.splitlines()[-1]}"
    subprocess.run(advised, shell=True, check=True, cwd=tmp_path)
    assert "CREATE TABLE public.t" in (tmp_path / "schema.sql").read_text()


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ("\\connect a\n\\connect b\n", "schema.sql:2: this is a second database"),
        ("create table t (v text);\ndrop table u;", 'schema.sql:2: table "u" does not exist'),
        ("grant select on nothing to public;", 'schema.sql:1: relation "nothing" does not exist'),
    ],
)
def test_other_mistakes_are_still_reported(tmp_path, schema, message):
    result = verify_with(tmp_path, schema, "--", "true")
    assert result.returncode == 2 and message in result.stderr


@pytest.mark.parametrize(
    "example",
    [PYTHON / "to_postgres.py", WALFAULT.parent / "examples/c/to_postgres"],
    ids=["py", "c"],
)
def test_the_examples_apply_as_a_replica_does(tmp_path, example):
    schema = TRIGGERS + TOUCH + AUDIT
    assert verify_with(tmp_path, schema, *INTO_POSTGRES, "--", example).returncode == 0


@pytest.mark.parametrize(
    ("trigger", "name"),
    [(TOUCH, "touch on t"), (AUDIT + "alter table audit drop constraint audit_pkey", "noted on t")],
    ids=["touch", "audit"],
)
def test_a_trigger_that_fires_in_the_sink_is_named(tmp_path, trigger, name):
    example = (PYTHON / "to_postgres.py").read_text()
    (tmp_path / "careless.py").write_text(example.replace("cursor.execute(AS_REPLICA)", ""))
    consumer = ["--fail-fast", "--", "/usr/bin/python3", "careless.py"]
    result = verify_with(tmp_path, TRIGGERS + trigger, *INTO_POSTGRES, *consumer, PYTHONPATH=PYTHON)
    assert [finding["cause"] for finding in result.report["findings"]] == ["sink-trigger"]
    assert f"It is the trigger {name}." in result.stdout


def test_a_trigger_that_was_turned_off_is_not_blamed(tmp_path):
    example = (PYTHON / "to_postgres.py").read_text()
    (tmp_path / "wrong.py").write_text(
        example.replace("if name not in fixed", "if name not in [*fixed, 'changed']")
    )
    consumer = ["--fail-fast", "--", "/usr/bin/python3", "wrong.py"]
    result = verify_with(tmp_path, TRIGGERS + TOUCH, *INTO_POSTGRES, *consumer, PYTHONPATH=PYTHON)
    assert result.returncode == 1 and "It is the trigger" not in result.stdout
