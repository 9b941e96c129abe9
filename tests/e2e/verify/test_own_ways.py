"""Consumers with a config file, tables of their own and hooks; and mistakes in those files."""

import re
import shutil
import subprocess

import pytest

from support.manual import block_to_run, blocks_to_run
from support.postgres import reserve_port
from support.program import ROOT, walfault
from support.runs import output_of
from support.verify import BRIEF, RUN, verify

SCHEMA, WORKLOAD = blocks_to_run("docs/configuring.md", "sql")
CONFIG = block_to_run("docs/configuring.md", "yaml", "notifier")
OWN_TABLES = ("--schema", "schema.sql", "--workload", "workload.sql")


def write(folder, **files):
    for name, text in files.items():
        path = folder / name.replace("_", ".")
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        path.chmod(0o755)


def as_windows_saves(text):
    return b"\xef\xbb\xbf" + text.replace("\n", "  \r\n").encode()


@pytest.mark.manual
@pytest.mark.parametrize("save", [str, as_windows_saves], ids=["plain", "windows"])
def test_the_manuals_project_works_from_another_folder(tmp_path, save):
    project = tmp_path / "a project"
    project.mkdir()
    write(
        project,
        walfault_yaml=save(CONFIG),
        schema_sql=save(SCHEMA),
        workload_sql=save(WORKLOAD),
        notifier_conf=save("export WALFAULT_DSN='{dsn}' WALFAULT_SINK='{sink}' KEPT='${dsn}'\n"),
        notifier=f'#!/bin/sh\nunset WALFAULT_DSN WALFAULT_SINK\n. "$2"\nexec {RUN} acks.AckAfter\n',
    )
    result = verify(tmp_path, *BRIEF, "--config", "a project/walfault.yaml")
    assert (result.returncode, result.report["faults"] > 0) == (0, True)


def test_a_loss_in_ones_own_workload_names_its_line_and_replays(tmp_path):
    write(tmp_path, schema_sql=SCHEMA, workload_sql=WORKLOAD)
    result = verify(tmp_path, *BRIEF, *OWN_TABLES, "--fail-fast", "--", RUN, "acks.AckFirst")
    assert result.returncode == 1
    assert "insert on orders" in result.stdout
    assert "line 4 of the workload" in result.stdout
    assert walfault("run", "walfault-out", cwd=tmp_path).returncode == 1


def test_fixed_keys_and_random_defaults_are_no_finding(tmp_path):
    write(
        tmp_path,
        schema_sql="""create table "Odd ""t" (id int primary key, u uuid unique default
                          gen_random_uuid(), "a b" text);
                      insert into "Odd ""t" (id) values (1);""",
        workload_sql="""insert into "Odd ""t" (id, "a b") values (2, '{token}'); begin;
                        insert into "Odd ""t" (id, "a b") values (3, '{token}'); rollback;""",
    )
    sink = ["--sink", "postgres", "--expect", "exactly-once"]
    result = verify(tmp_path, *BRIEF, *OWN_TABLES, *sink, "--", RUN, "acks.AckAfter")
    assert result.returncode == 0
    assert "1 token of the workload never came" in result.stdout


def test_compare_decides_what_has_to_be_equal(tmp_path):
    write(
        tmp_path,
        schema_sql="create table t (id text primary key, note text)",
        workload_sql="insert into t values ('{token}', '')",
    )
    arguments = [*BRIEF, *OWN_TABLES, "--sink", "postgres", "--only", "kill", "--compare"]
    mangler = ["--", RUN, "rows.EmptyIsNull"]
    assert verify(tmp_path, *arguments, "select count(*) from t;", *mangler).returncode == 0
    assert verify(tmp_path, *arguments, "select count(note) from t", *mangler).returncode == 1


def test_hooks_surround_each_trial_and_a_command_reads_the_sink(tmp_path):
    write(
        tmp_path,
        walfault_yaml=f"""
            consumer: exec {ROOT}/examples/python/to_stdout.py >> topics/{{sink}}
            sink: command
            slot: fixed_slot
            publication: fixed
            setup: echo {{slot}} $WALFAULT_PUBLICATION >> setups; touch topics/{{trial}}
            sink-read: cat topics/{{sink}}
            teardown: rm topics/{{trial}}
        """,
    )
    (tmp_path / "topics").mkdir()
    result = verify(tmp_path, *BRIEF, "--only", "lost-acks")
    assert result.returncode == 0
    assert (tmp_path / "setups").read_text() == "fixed_slot fixed\n" * result.report["trials"]
    assert list((tmp_path / "topics").iterdir()) == []
    once = verify(tmp_path, *BRIEF, "--only", "lost-acks", "--expect", "exactly-once")
    assert [finding["kind"] for finding in once.report["findings"]] == ["duplicated"]


@pytest.fixture
def redis_port(tmp_path):
    with reserve_port() as reserved:
        port = str(reserved.getsockname()[1])
        command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
        with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
            assert any("Ready to accept" in line for line in server.stdout)
            yield port
            server.terminate()


@pytest.mark.manual
def test_the_manuals_outside_service_is_cut_and_held(tmp_path, redis_port):
    config = block_to_run("docs/configuring.md", "yaml", "redis-cli")
    config = config.replace("6379", redis_port).replace("redis-cli", f"redis-cli -p {redis_port}")
    write(tmp_path, walfault_yaml=config)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    faults = "sink-lost-reply,sink-cut,sink-stall"
    result = verify(tmp_path, *BRIEF, "--expect", "exactly-once", "--only", faults, "--verbose")
    assert result.returncode == 0
    assert re.search(r"Tried: sink-stall \d+, .*sink-lost-reply", result.stdout)
    assert output_of("redis-cli", "-p", redis_port, "dbsize") == "0"


def test_the_http_sink_gives_the_reply_that_was_asked_for(tmp_path):
    script = f"""/usr/bin/python3 -c "
import os, urllib.request as r
assert r.urlopen(os.environ['WALFAULT_SINK'], b'x').read() == b'[1]'
" && exec {RUN} acks.AckAfter"""
    write(tmp_path, reply_json="[1]")
    arguments = [*BRIEF, "--sink", "http", "--only", "backlog"]
    command = ["--", "sh", "-c", script]
    assert verify(tmp_path, *arguments, "--sink-reply", "reply.json", *command).returncode == 0
    assert verify(tmp_path, *arguments, *command).returncode == 3


GOOD = {
    "walfault_yaml": f"consumer: [{RUN}, acks.AckAfter]\nschema: s.sql\nworkload: w.sql\n",
    "s_sql": "create table t (id text primary key);\n",
    "w_sql": "insert into t values ('{token}');\n",
    "c_conf": "a\n",
}


@pytest.mark.parametrize(
    ("file", "added", "expected"),
    [
        ("s_sql", "\ncreate table u (\n  id nonsense);", 's.sql:4: type "nonsense"'),
        ("w_sql", "insert into t values ('a'), ('a');", "w.sql:2: duplicate key"),
        ("w_sql", "insert into t\nvalues ('{tokn}');", "w.sql:3: unknown placeholder {tokn}"),
        ("w_sql", "begin;", "w.sql:2: this transaction is never ended"),
        ("c_conf", "x = {slott}", "c.conf:2: unknown placeholder {slott}"),
        ("walfault_yaml", "setup: echo oh no >&2; false", "(?s)walfault.yaml:4: setup.*oh no"),
        ("walfault_yaml", "teardown: exit 5", "walfault.yaml:4: teardown.*code 5"),
        ("walfault_yaml", "kill: 'true'\npatience: 2s", "walfault.yaml:4: kill.*still connected"),
        ("walfault_yaml", "sink: command\nsink-read: nope\npatience: 5s", "yaml:5: sink-read"),
        ("walfault_yaml", "sink: postgres\ncompare: table u", 'yaml:5: compare.*"u" does not'),
        ("walfault_yaml", "sinc: http", 'walfault.yaml:4: unknown key "sinc"; did you mean "sink"'),
        ("walfault_yaml", "Schema: s.sql", "walfault.yaml:4"),
        ("walfault_yaml", "grace: soon", "walfault.yaml:4: grace: expected a duration"),
        ("walfault_yaml", "setup: {trial}", "walfault.yaml:4: setup.*needs quotes"),
        ("walfault_yaml", "template: none.conf", "walfault.yaml:4: template.*none.conf"),
    ],
)
def test_a_mistake_is_the_users_and_no_finding(tmp_path, file, added, expected):
    write(tmp_path, **GOOD | {file: GOOD[file] + added})
    template = ["--template", "c.conf"] if file == "c_conf" else []
    result = verify(tmp_path, *BRIEF, "--only", "kill", *template)
    assert result.returncode == 2
    assert re.search(expected, result.stderr)
    assert not (tmp_path / "walfault-out").exists()


def test_init_writes_a_file_that_works_and_keeps_an_old_one(tmp_path):
    shutil.copy(ROOT / "examples/python/pgoutput.py", tmp_path)
    shutil.copy(ROOT / "examples/python/to_file.py", tmp_path)
    init = ["verify", "--init", "--sink", "file", "--", "./to_file.py"]
    assert walfault(*init, cwd=tmp_path).returncode == 0
    text = (tmp_path / "walfault.yaml").read_text()
    flags = re.findall(
        r"^ +(?:-j, )?--([a-z-]+)", walfault("verify", "--help").stdout, re.MULTILINE
    )
    assert {flag for flag in flags if f"{flag}: " not in text} == {"config", "init", "recheck"}
    assert verify(tmp_path, *BRIEF, "--only", "backlog").returncode == 0
    assert walfault("verify", "--init", cwd=tmp_path).returncode == 2
    assert (tmp_path / "walfault.yaml").read_text() == text
