"""What version 0.1.0 offered still works. tests/released holds files that it wrote or took."""

import json
import re
import shutil

import pytest

from support.control import Control
from support.program import ROOT, wait_until, walfault
from support.verify import verify

RELEASED = ROOT / "tests/released"
RULES = ["delay insert for=1ms", "drop ack"]
REQUESTS = [
    ("POST", "/populate", [{"name": "b", "upstream": "127.0.0.1:1"}]),
    ("POST", "/proxies", {"name": "a", "upstream": "127.0.0.1:1"}),
    ("POST", "/proxies", {"name": "a", "upstream": "127.0.0.1:1"}),
    ("POST", "/proxies/a/toxics", {"name": "t", "type": "latency"}),
    ("PATCH", "/proxies/a/toxics/t", {"toxicity": 0.5}),
    ("POST", "/proxies/a/rules", {"rule": "drop ack"}),
    ("POST", "/proxies/a/rules", {"rule": "drop nothing"}),
    ("PATCH", "/proxies/a", {"enabled": False}),
    *(("GET", f"/proxies/a/{end}", None) for end in ("toxics", "toxics/t", "rules", "rules/1")),
    *(("GET", path, None) for path in ("/proxies", "/proxies/a/connections", "/version")),
    *(("DELETE", f"/proxies/a{end}", None) for end in ("/rules/1", "/toxics/t", "", "")),
    ("POST", "/reset", None),
]


def stored(name):
    return json.loads((RELEASED / name).read_text())


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def leaves(value, path=""):
    """Yields each scalar with its path, in which the items of a list are not told apart."""
    if isinstance(value, dict):
        for key, each in value.items():
            yield from leaves(each, f"{path}/{key}")
    elif isinstance(value, list):
        for each in value:
            yield from leaves(each, f"{path}/[]")
    else:
        yield path, value


def fields(value):
    """The paths, each with its JSON type."""
    names = {int: "number", float: "number"}
    return {(path, names.get(type(each), type(each))) for path, each in leaves(value)}


@pytest.fixture
def folder(tmp_path):
    """A copy of the files, from which their relative paths lead to the examples."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    return shutil.copytree(RELEASED, tmp_path / "tests/released")


@pytest.mark.parametrize("command", ["verify", "run", "proxy", "decode"])
def test_each_flag_is_still_there(command):
    old, new = (
        set(re.findall(r"^  ((?:-\w, )?--[a-z-]+)", text, re.MULTILINE))
        for text in ((RELEASED / f"{command}.help").read_text(), walfault(command, "--help").stdout)
    )
    assert len(old) > 10 and old - new == set()


def test_each_key_and_word_of_a_scenario_is_still_there():
    current = json.loads(walfault("run", "--schema").stdout)
    old, new = (
        {leaf for leaf in leaves(schema) if not leaf[0].endswith("/description")}
        for schema in (stored("scenario.schema.json"), current)
    )
    assert old and old - new == set()


def test_a_scenario_passes_and_a_replay_fails_until_its_bug_is_fixed(folder):
    replay = folder / "lost-1.yaml"
    (folder / "fixed.yaml").write_text(replay.read_text().replace("ack_first", "to_stdout"))
    files = ["scenario.yaml", "lost-1.yaml", "fixed.yaml"]
    result = walfault("run", *files, "--json", "now.json", cwd=folder)
    report = json.loads((folder / "now.json").read_text())
    statuses = {each["name"]: each["status"] for each in report["scenarios"]}
    assert statuses == {"scenario": "passed", "lost-1": "failed", "fixed": "passed"}
    assert (result.returncode, "lost: 3 committed changes" in result.stdout) == (1, True)
    assert fields(stored("run.json")) - fields(report) == set()


def test_a_walfault_yaml_runs(folder):
    result = verify(folder)
    assert (result.returncode, result.report["faults"] > 0) == (0, True)
    assert "exactly-once delivery to the file sink" in result.stderr


def test_each_key_of_a_walfault_yaml_is_still_there(tmp_path):
    walfault("verify", "--init", cwd=tmp_path)
    old, new = (
        set(re.findall(r"^#?([a-z-]+): ", (each / "walfault.yaml").read_text(), re.MULTILINE))
        for each in (RELEASED, tmp_path)
    )
    assert len(old) > 30 and old - new == set()


def test_the_report_of_verify_has_its_fields(tmp_path):
    flags = ["--budget=0", "--large-rows=20", "--fail-fast"]
    result = verify(tmp_path, *flags, "--", ROOT / "examples/python/ack_first.py")
    assert result.returncode == 1
    assert fields(stored("verify.json")) - fields(result.report) == set()


def test_a_file_of_rules_is_read(start_proxy):
    proxy = start_proxy(upstream="127.0.0.1:1", arguments=["--rules", RELEASED / "rules.txt"])
    rules = (RELEASED / "rules.txt").read_text().splitlines()[1:]
    assert f"with {len(rules)} rules" in proxy.notes()


def test_a_capture_is_decoded_as_before():
    result = walfault("decode", RELEASED / "session.pcap", "--keepalives")
    assert result.returncode == 0
    assert json_lines(result.stdout) == json_lines((RELEASED / "session.decoded.jsonl").read_text())


def play_session(db, proxy, stream):
    db.sql("insert into t values (1, 'a'); update t set v = 'b'; delete from t; truncate t")
    client = stream(proxy.port)
    while (event := client.event()).kind != "commit":
        pass
    client.ack(event.lsn)
    wait_until(lambda: "drop ack" in [record.get("fault") for record in proxy.records()])


def test_the_log_has_its_records_and_fields(published, start_proxy, stream):
    proxy = start_proxy(*RULES, log=True)
    play_session(published, proxy, stream)
    old, new = (
        {record["type"]: record for record in log if record["type"] != "keepalive"}
        for log in (json_lines((RELEASED / "session.log.jsonl").read_text()), proxy.records())
    )
    for kind, before in old.items():
        assert before.get("fault") == new[kind].get("fault")
        assert fields(before) - fields(new[kind]) == set()


def answers_of_control(tmp_path):
    control = Control(tmp_path / "control")
    try:
        return [control.request(*request) for request in REQUESTS]
    finally:
        control.stop()


def test_each_route_answers_with_its_status_and_fields(tmp_path):
    answers = zip(REQUESTS, stored("control.json"), answers_of_control(tmp_path), strict=True)
    for request, (old_status, old_body), (status, body) in answers:
        assert (status, fields(old_body) - fields(body)) == (old_status, set()), request
