"""A quick subset of tests/consumers, the examples and the recipes. bench/verify runs all the
consumers in full, and ci/recipes all the recipes."""

import importlib
import json
from pathlib import Path

import pytest

import manifest
from manifest import Subject
from support.program import PATIENCE, ROOT, WALFAULT, walfault

QUICK = ("--without=large", "--jobs=1", f"--patience={PATIENCE}s")

# A wrong consumer, a sink, and the only faults to try.
CATCHES = [
    ("acks.AckFirst", "file", "kill"),
    ("batches.RepliesWithKeepalivePosition", "http", "kill"),
    ("positions.SkipsUpToStoredEnd", "stdout", "kill"),
    ("positions.AcksPlusOne", "stdout", "kill"),
    ("replays.CheckpointAfterData", "postgres", "kill"),
    ("reconnects.KeepsPendingRows", "file", "cut"),
    ("errors.IgnoresHttpStatus", "http", "sink-error"),
    ("rows.UnchangedIsNull", "postgres", "backlog"),
    ("streams.IgnoresSavepointAbort", "stdout", "backlog"),
    ("slots.SlotMeansCopied", "stdout", "kill"),
]


def verify_recipe(out, recipe, *flags):
    config = ROOT / "examples/recipes" / recipe / "walfault.yaml"
    return manifest.verify(WALFAULT, out, f"--config={config}", *QUICK, *flags)


def find_case(consumer, sink):
    return next(c for c in manifest.CASES if (c.wrong.consumer, c.wrong.sink) == (consumer, sink))


@pytest.mark.parametrize(("consumer", "sink", "faults"), CATCHES)
def test_a_short_replay_fails_the_wrong_consumer_and_not_its_twin(tmp_path, consumer, sink, faults):
    case = find_case(consumer, sink)
    run = case.wrong.verify(WALFAULT, tmp_path, *QUICK, "--fail-fast", f"--only={faults}")
    assert run.status == 1, run.output
    (finding,) = run.report["findings"]
    assert finding["kind"] in case.findings, run.output
    assert finding["transactions"] <= 3 and finding["faults"] <= 2, run.output

    replay, report = Path(finding["replay"]), tmp_path / "replays.json"
    replays = walfault("run", replay, case.replay_for_twin(replay), "--json", report)
    outcomes = {
        each["name"]: each["status"] for each in json.loads(report.read_text())["scenarios"]
    }
    assert outcomes == {replay.stem: "failed", "twin": "passed"}, replays.stdout


@pytest.mark.parametrize("sink", manifest.SINKS)
@pytest.mark.parametrize("language", ["c", "python"])
def test_an_example_keeps_its_promise(tmp_path, language, sink):
    folder, suffix = (WALFAULT.parent, "") if language == "c" else (ROOT, ".py")
    program = folder / "examples" / language / f"to_{sink}{suffix}"
    example = Subject(str(program), sink, manifest.usual_promise(sink))
    run = example.verify(WALFAULT, tmp_path, *QUICK, "--only=lost-acks-kill", "--budget=2s")
    assert run.status == 0, run.output


@pytest.mark.parametrize("recipe", ["pg_recvlogical", "psycopg2", "subscriber"])
def test_a_quick_recipe_passes(tmp_path, recipe):
    run = verify_recipe(tmp_path, recipe, "--only=kill", "--budget=2s")
    assert run.status == 0, run.output


def test_pg_recvlogical_is_not_exactly_once():
    replay = walfault("run", ROOT / "examples/recipes/pg_recvlogical/duplicated.yaml")
    assert replay.returncode == 1
    assert "reached the sink more than once" in replay.stdout


def test_the_manifest_lists_every_consumer_and_no_other(monkeypatch):
    monkeypatch.setenv("WALFAULT_SLOT", "slot")
    monkeypatch.setenv("WALFAULT_PUBLICATION", "publication")
    classes = {
        f"{path.stem}.{name}": member
        for path in (manifest.FOLDER / "mistakes").glob("*.py")
        for name, member in vars(importlib.import_module(f"mistakes.{path.stem}")).items()
        if hasattr(member, "on_commit") and member.__module__ == f"mistakes.{path.stem}"
    }
    subjects = [subject for case in manifest.CASES for subject in (case.wrong, *case.twins)]
    listed = {each.consumer for each in subjects + manifest.CORRECT if "/" not in each.consumer}
    leaves = {name for name, member in classes.items() if not member.__subclasses__()}
    assert leaves <= listed <= classes.keys()
