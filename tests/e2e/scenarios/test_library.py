"""The library as a whole: its schema, its page, other versions, and that its claims can fail."""

import json
import os
import re
import subprocess

import jsonschema
import pytest
import yaml

from support.program import ROOT, WALFAULT, walfault

LIBRARY = sorted((ROOT / "scenarios").glob("*/*.yaml"))

# Between them they use the parts of the protocol that differ most by version.
QUICK = ["cross-version", "duplicate-dropped-ack", "stream-abort", "two-phase-pgoutput"]


def script(name, *arguments):
    environment = os.environ | {"WALFAULT": str(WALFAULT)}
    command = [ROOT / "ci" / name, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def schema():
    document = json.loads(walfault("run", "--schema").stdout)
    jsonschema.Draft7Validator.check_schema(document)
    return jsonschema.Draft7Validator(document)


def test_the_schema_accepts_every_scenario(schema):
    assert len(LIBRARY) > 84
    assert [path for path in LIBRARY if not schema.is_valid(yaml.safe_load(path.read_text()))] == []
    assert schema.is_valid({"subscriber": None, "steps": ["clear", {"ack": 0, "within": "${t}"}]})


@pytest.mark.parametrize(
    "text",
    [
        "about: no steps",
        "{abuot: x, steps: [clear]}",
        "{servers: {east: {setings: {}}}, steps: [clear]}",
        "steps: [sql]",
        "steps: [slq: x]",
        "steps: [{sql: x, slot: s}]",
        "steps: [{sql: x, retruns: 1}]",
        "steps: [{sql: x, within: 5}]",
        "steps: [{sql: x, blocks: perhaps}]",
        "steps: [subscribe: sub]",
    ],
)
def test_the_schema_refuses_what_walfault_refuses(schema, run_scenario, text):
    assert not schema.is_valid(yaml.safe_load(text))
    assert run_scenario(text, "--check").returncode == 2


def test_every_key_is_described_for_editors_and_in_the_manual(schema):
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    scenario = schema.schema["properties"]
    steps = scenario["steps"]["anyOf"][0]["items"]["anyOf"]
    nested = [scenario[key]["anyOf"][0] for key in ("requires", "publisher")]
    maps = [schema.schema, *steps, *nested]
    keys = [item for each in maps for item in each.get("properties", {}).items()]
    assert [name for name, key in keys if not key["description"]] == []
    assert [name for name, _ in keys if not re.search(f"`{name}[`:]", manual)] == []


def test_the_page_lists_every_scenario():
    page = (ROOT / "docs/library.md").read_text()
    listed = [link.split(")")[0] for link in page.split("(../")[1:]]
    assert sorted(listed) == sorted(str(path.relative_to(ROOT)) for path in LIBRARY), (
        "run ci/matrix --page"
    )


def test_a_sample_of_altered_claims_is_caught():
    files = [next(path for path in LIBRARY if path.stem == name) for name in QUICK[1:]]
    result = script("mutate", "--every", "5", *files)
    assert result.returncode == 0, result.stdout + result.stderr


def test_a_claim_that_cannot_fail_is_reported(tmp_path):
    (tmp_path / "weak.yaml").write_text("steps:\n- exec: echo one\n  prints: ^|one\n")
    result = script("mutate", tmp_path / "weak.yaml")
    assert result.returncode == 1
    assert "weak.yaml:2: not caught" in result.stdout


def test_the_oldest_and_the_newest_version(tmp_path):
    installed = script("matrix", "--install", "14", "18")
    if installed.returncode == 3:
        pytest.skip(installed.stderr.strip())
    options = [f"--pg={folder}" for folder in installed.stdout.split()]
    options += [f"--filter={name}" for name in QUICK]
    result = walfault("run", ROOT / "scenarios", "--strict", *options)
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.endswith(f"{2 * len(QUICK)} passed, 0 failed\n")
