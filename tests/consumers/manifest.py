"""Reads manifest.toml as cases, and runs `walfault verify` on them. The tests and bench share it."""

import json
import subprocess
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).resolve().parent
ROOT = FOLDER.parent.parent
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
            return [str(ROOT / self.consumer)]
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
    advice: str | None


def verify(walfault: Path, out: Path, *arguments: str) -> Run:
    out.mkdir(parents=True, exist_ok=True)
    report = out / "report.json"
    report.unlink(missing_ok=True)
    command = [str(walfault), "verify", "--out", str(out), "--json", str(report), *arguments]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    (out / "output.txt").write_bytes(done.stdout)
    data = json.loads(report.read_text()) if report.exists() else {}
    return Run(done.returncode, done.stdout.decode(errors="replace"), data)


def usual_promise(sink: str) -> str:
    return "at-least-once" if sink == "stdout" else "exactly-once"


def cases_of(mistake: str, consumer: str, entry: dict[str, Any]) -> Iterator[Case]:
    for sink in entry.get("sinks", SINKS):
        expect = entry.get("expect", usual_promise(sink))
        wrong = Subject(consumer, sink, expect, tuple(entry.get("flags", ())))
        twins = [replace(wrong, consumer=twin) for twin in entry.get("twins", ["acks.AckAfter"])]
        findings = entry.get("finding", ["lost"]) + (["corrupt"] if sink == "postgres" else [])
        yield Case(mistake, wrong, twins, findings, entry.get("advice"))


def load() -> list[Case]:
    mistakes = tomllib.loads((FOLDER / "manifest.toml").read_text())
    return [
        case
        for mistake, entries in mistakes.items()
        for consumer, entry in entries.items()
        for case in cases_of(mistake, consumer, entry)
    ]
