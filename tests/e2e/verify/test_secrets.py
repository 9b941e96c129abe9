"""A given server's password reaches no output and no file, however a program prints it."""

import pytest

from support.program import ROOT, walfault
from support.verify import BRIEF, verify

PASSWORD = "hunt'er2"

PRINTS = r"""
exec >&2
echo "{\"password\": \"$PGPASSWORD\"}"
echo "Config { password: Some(\"$PGPASSWORD\") } $WALFAULT_DSN $(printf '\342\200\256')"
printf '%0295d %s\n' 0 "$PGPASSWORD"
set -x; false --password "$PGPASSWORD"
"""


@pytest.fixture
def given(db, admin, tmp_path):
    admin.sql("drop role if exists scram; create role scram superuser login password %s", PASSWORD)
    (tmp_path / "prints").write_text(PRINTS)
    yield ["--publisher", db.dsn(user="scram")]
    admin.sql("drop role scram")


def check_hidden(folder, result):
    files = [path for path in folder.rglob("*") if path.is_file()]
    shown = result.stdout + result.stderr
    assert '{"password": "***"}' in shown and "\u202e" not in shown
    assert "hunt" not in shown
    assert [path.name for path in files if "hunt" in path.read_text()] == []
    return {path.suffix for path in files}


REPORTS = ["--junit", "r.xml", "--html", "r.html"]
VARIABLES = {"PGPASSWORD": PASSWORD}


def test_a_finding_with_its_log_and_history(given, tmp_path):
    (tmp_path / "s.sql").write_text("create table t (id serial primary key, v text)")
    (tmp_path / "w.sql").write_text(
        "insert into t (v) values ('{token}');\nupdate t set v = '{token} lost'"
    )
    consumer = f"bash prints; {ROOT}/examples/python/to_stdout.py | sed -u '/ lost/d'"
    options = [*given, *REPORTS, *BRIEF, "--schema", "s.sql", "--workload", "w.sql"]
    result = verify(tmp_path, *options, "--", "sh", "-c", consumer, env=VARIABLES)
    assert result.returncode == 1
    (log,) = tmp_path.rglob("*.log")
    result.stdout += log.read_text().replace("\u202e", "")
    assert {".json", ".jsonl", ".log", ".html", ".xml"} <= check_hidden(tmp_path, result)


def test_a_consumer_that_cannot_start(given, tmp_path):
    result = verify(tmp_path, *given, *REPORTS, "--", "bash", "prints", env=VARIABLES)
    assert result.returncode == 3
    check_hidden(tmp_path, result)


def test_a_scenario(given, tmp_path):
    (tmp_path / "a.yaml").write_text("steps: [exec: bash prints]")
    check_hidden(tmp_path, walfault("run", "a.yaml", *given, *REPORTS, cwd=tmp_path, env=VARIABLES))
