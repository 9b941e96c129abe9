"""Reads manifest.toml as cases, and runs `walfault verify` on them. Tests and bench share it."""

import json
import os
import subprocess
import tempfile
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).resolve().parent
ROOT = FOLDER.parent.parent
# Those that need no service. A few consumers name the command sink.
SINKS = ("stdout", "file", "http", "postgres")


@dataclass(frozen=True)
class Run:
    """What one `walfault verify` printed, and wrote with --json."""

    status: int
    output: str
    report: dict[str, Any]

    def kinds(self, key: str) -> list[str]:
        return [item["kind"] for item in self.report.get(key, [])]


@dataclass(frozen=True)
class Subject:
    """A consumer, and what it is verified against."""

    consumer: str
    sink: str
    expect: str
    flags: tuple[str, ...] = ()

    def __str__(self) -> str:
        return " ".join([self.consumer, self.sink, self.expect, *self.flags])

    def command(self) -> list[str]:
        if "/" in self.consumer:
            program, *arguments = self.consumer.split()
            return [str(ROOT / program), *arguments]
        return [str(FOLDER / "run"), self.consumer]

    def verify(self, walfault: Path, out: Path, *flags: str) -> Run:
        promise = ["--sink", self.sink, "--expect", self.expect, *self.flags]
        return verify(walfault, out, *promise, *flags, "--", *self.command())


@dataclass(frozen=True)
class Case:
    """A wrong consumer on one sink."""

    mistake: str
    wrong: Subject
    twins: Sequence[Subject]
    findings: Sequence[str]
    causes: Sequence[str]
    advice: str | None
    only: str | None

    def __str__(self) -> str:
        return f"{self.wrong} {self.mistake}"

    @property
    def consumer(self) -> str:
        return self.wrong.consumer

    def replay_for_twin(self, replay: Path) -> Path:
        """Writes a copy of the replay that runs the closest twin instead."""
        head, key, rest = replay.read_text().partition("consumer:")
        wrong, twin = self.wrong.command()[-1], self.twins[0].command()[-1]
        if wrong not in rest:
            raise ValueError(f"{replay} does not run {wrong}")
        copy = replay.with_name("twin.yaml")
        copy.write_text(head + key + rest.replace(wrong, twin, 1))
        return copy


def recheck(walfault: Path, history: Path) -> Run:
    with tempfile.NamedTemporaryFile("r") as report:
        command = [str(walfault), "verify", "--recheck", str(history), "--json", report.name]
        done = subprocess.run(command, capture_output=True, text=True, check=False, cwd="/")
        text = Path(report.name).read_text()
    return Run(done.returncode, done.stdout + done.stderr, json.loads(text or "{}"))


def check_saved_histories(walfault: Path, report: dict[str, Any], folder: Path) -> None:
    """Each history that a run has saved has to give the same story when it is judged again."""
    for key in "findings", "advice":
        for saved in filter(lambda each: each.get("history"), report.get(key, [])):
            again = recheck(walfault, folder / saved["history"])
            if saved["story"] not in [each["story"] for each in again.report.get(key, [])]:
                raise AssertionError(f"{saved['history']} is judged otherwise:\n{again.output}")


def verify(
    walfault: Path, out: Path, *arguments: str, variables: Mapping[str, str] | None = None
) -> Run:
    out.mkdir(parents=True, exist_ok=True)
    report = out / "report.json"
    report.unlink(missing_ok=True)
    command = [str(walfault), "verify", "--out", str(out), "--json", str(report), *arguments]
    environment = {**os.environ, **(variables or {})}
    with (out / "output.txt").open("w") as file:
        status = subprocess.call(command, stdout=file, stderr=file, env=environment, cwd=ROOT)
    data = json.loads(report.read_text()) if report.exists() else {}
    check_saved_histories(walfault, data, ROOT)
    return Run(status, (out / "output.txt").read_text(errors="replace"), data)


def usual_promise(sink: str) -> str:
    return "at-least-once" if sink in ("stdout", "command") else "exactly-once"


def subjects_of(consumer: str, entry: dict[str, Any]) -> Iterator[Subject]:
    for sink in entry.get("sinks", SINKS):
        expect = entry.get("expect", usual_promise(sink))
        yield Subject(consumer, sink, expect, tuple(entry.get("flags", ())))


def case_of(mistake: str, wrong: Subject, entry: dict[str, Any]) -> Case:
    twins = [replace(wrong, consumer=twin) for twin in entry.get("twins", ["acks.AckAfter"])]
    findings = entry.get("finding", ["lost"]) + (["corrupt"] if wrong.sink == "postgres" else [])
    return Case(
        mistake,
        wrong,
        twins,
        findings,
        entry.get("cause", []),
        entry.get("advice"),
        entry.get("only"),
    )


TABLES = tomllib.loads((FOLDER / "manifest.toml").read_text())
OTHER_CORRECT = [each for item in TABLES.pop("correct").items() for each in subjects_of(*item)]
CASES = [
    case_of(mistake, wrong, entry)
    for mistake, entries in TABLES.items()
    for consumer, entry in entries.items()
    for wrong in subjects_of(consumer, entry)
]
TWINS = [twin for case in CASES if case.only or not case.advice for twin in case.twins]
CORRECT = list(dict.fromkeys(TWINS + OTHER_CORRECT))
