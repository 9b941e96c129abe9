"""Measures how fast `walfault verify` is, what it catches, and whether it accuses the innocent.

Tables go to stdout and one line for each run to stderr. Each run's output and replays are kept
under build/bench-verify. The exit code is 1 if a consumer was misjudged.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

import manifest
import measure
import saved
from manifest import Case, Run, Subject
from measure import BUILD, WALFAULT, Figure

OUT = BUILD / "bench-verify"
TRANSACTIONS_MAX, FAULTS_MAX = 3, 2

Item = TypeVar("Item", Case, Subject)
Result = TypeVar("Result")


@dataclass(frozen=True)
class Catch:
    """A wrong consumer's finding, and how its replay went for it and for its closest twin."""

    case: Case
    finding: dict[str, Any] | None = None
    replays_failed: int = 0
    twin_replays_passed: int = 0

    @property
    def cause(self) -> str | None:
        return self.finding.get("cause") if self.finding else None

    @property
    def has_wrong_cause(self) -> bool:
        return self.cause not in [None, *self.case.causes]


def verify(subject: Subject, *flags: str) -> Run:
    folder = OUT / re.sub(r"[^\w.]+", "-", " ".join([str(subject), *flags]))
    shutil.rmtree(folder, ignore_errors=True)
    return subject.verify(WALFAULT, folder, *flags)


def log(is_right: bool, subject: Subject, run: Run, *details: object) -> None:
    extent = f"{run.report.get('trials')} trials, {run.report.get('seconds')} s"
    said = ", ".join(run.kinds("findings") + run.kinds("advice"))
    mark = "ok   " if is_right else "WRONG"
    print(mark, f"{subject}: exit {run.status}, {extent} [{said}]", *details, file=sys.stderr)


def choose(items: Sequence[Item], options: argparse.Namespace) -> list[Item]:
    """Applies --match, --one-sink and --shard to cases or subjects."""
    by_consumer: dict[str, list[Item]] = {}
    for item in items:
        if re.search(options.match, str(item)):
            advice = item.advice if isinstance(item, Case) else None
            by_consumer.setdefault(f"{item.consumer} {advice}", []).append(item)
    if options.one_sink:
        chosen = [group[turn % len(group)] for turn, group in enumerate(by_consumer.values())]
    else:
        chosen = [item for group in by_consumer.values() for item in group]
    share: slice = options.shard
    return chosen[share]


def in_parallel(jobs: int, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    with ThreadPoolExecutor(jobs) as pool:
        return list(pool.map(work, items))


def replay(path: Path, repeats: int) -> dict[str, int]:
    """Returns the counts of `walfault run`. Repeats overlap, since some wait for --patience."""
    if not repeats:
        return {"passed": 0, "failed": 0}
    report = path.with_suffix(".json")
    command = [WALFAULT, "run", path, f"--repeat={repeats}", "-j10", "--json", report]
    with path.with_suffix(".txt").open("w") as output:
        subprocess.run(list(map(str, command)), stdout=output, stderr=output, check=False)
    counts: dict[str, int] = json.loads(report.read_text())
    return counts


def save_histories(options: argparse.Namespace, case: Case, found: dict[str, str]) -> None:
    if options.save_histories and not saved.save(WALFAULT, case, found):
        print(f"WRONG {case.twins[0]}: it fails the replay, so nothing was saved", file=sys.stderr)


def catch(options: argparse.Namespace, case: Case) -> Catch:
    repeats = options.repeats
    run = verify(case.wrong, "--fail-fast")
    finding = next((f for f in run.report.get("findings", []) if f["kind"] in case.findings), None)
    if not finding:
        log(False, case.wrong, run)
        return Catch(case)
    save_histories(options, case, finding)
    path = Path(finding["replay"])
    twin_path = case.replay_for_twin(path)
    failed, passed = replay(path, repeats)["failed"], replay(twin_path, repeats)["passed"]
    shape = "in trial {found_in} after {seconds} s, {transactions} transactions, {faults} faults;"
    details = shape.format(**finding)
    caught = Catch(case, finding, failed, passed)
    is_right = failed == passed == repeats and not caught.has_wrong_cause
    log(is_right, case.wrong, run, details, f"{caught.cause}; replays {failed}, twin {passed}")
    return caught


def summarise_catches(name: str, catches: Sequence[Catch], repeats: int) -> list[str]:
    found = [each.finding for each in catches if each.finding]
    small = [f["transactions"] <= TRANSACTIONS_MAX and f["faults"] <= FAULTS_MAX for f in found]
    return [
        name,
        f"{len(found)} of {len(catches)}",
        Figure([finding["seconds"] for finding in found]).format(".1f") if found else "",
        f"{sum(small)} of {len(found)}",
        f"{sum(each.cause in each.case.causes for each in catches)} of {len(found)}",
        str(sum(each.has_wrong_cause for each in catches)),
        f"{sum(each.replays_failed for each in catches)} of {repeats * len(found)}",
        f"{sum(each.twin_replays_passed for each in catches)} of {repeats * len(found)}",
    ]


def measure_wrong(options: argparse.Namespace) -> bool:
    wrong = choose([case for case in manifest.CASES if not case.advice], options)
    catches = in_parallel(options.jobs, partial(catch, options), wrong)
    rows = [
        summarise_catches(mistake, list(group), options.repeats)
        for mistake, group in groupby(catches, lambda each: each.case.mistake)
    ]
    header = ["mistake", "caught", "seconds to find", "shrunk", "right cause", "wrong cause"]
    header += ["replay fails", "twin passes"]
    measure.print_table(header, [*rows, summarise_catches("all", catches, options.repeats)])
    if ranks := [each.finding["found_in"] for each in catches if each.finding]:
        print(
            f"First caught in trial {statistics.median(ranks):.0f} (median), {max(ranks)} (last)\n"
        )
    return all(
        each.finding
        and not each.has_wrong_cause
        and each.replays_failed == each.twin_replays_passed == options.repeats
        for each in catches
    )


def acquit(budget: str, subject: Subject) -> Run:
    run = verify(subject, f"--budget={budget}")
    log(run.status == 0, subject, run)
    return run


def measure_correct(options: argparse.Namespace) -> bool:
    twins = choose(manifest.CORRECT, options)
    results = in_parallel(options.jobs, partial(acquit, options.budget), twins)
    runs = dict(zip(twins, results, strict=True))
    rows = []
    for sink in *manifest.SINKS, "command":
        if group := [run for twin, run in runs.items() if twin.sink == sink]:
            passed = sum(run.status == 0 for run in group)
            finished = sum(run.report.get("walk_finished", False) for run in group)
            trials = sum(run.report.get("trials", 0) for run in group)
            rows.append([sink, f"{passed} of {len(group)}", str(finished), str(trials)])
    measure.print_table(["sink", "correct consumers passed", "whole plans", "trials"], rows)
    return all(run.status == 0 for run in runs.values())


def advise(options: argparse.Namespace, case: Case) -> tuple[bool, bool]:
    """Returns whether the advice went to the consumer that earns it, and not to its twin."""
    verdicts = []
    for subject, earns_it in (case.wrong, True), (case.twins[0], False):
        only = [f"--only={case.only}"] if case.only and options.aimed else []
        run = verify(subject, f"--budget={options.budget}", *only)
        for advice in run.report.get("advice", []):
            if earns_it and advice["kind"] == case.advice:
                save_histories(options, case, advice)
        verdicts.append(run.status == 0 and (case.advice in run.kinds("advice")) == earns_it)
        log(verdicts[-1], subject, run, "for", case.advice)
    return verdicts[0], verdicts[1]


def measure_advice(options: argparse.Namespace) -> bool:
    advised = choose([case for case in manifest.CASES if case.advice], options)
    verdicts = in_parallel(options.jobs, partial(advise, options), advised)
    rows = [
        [f"{case.advice}, {case.wrong.sink}", *("yes" if right else "no" for right in verdict)]
        for case, verdict in zip(advised, verdicts, strict=True)
    ]
    measure.print_table(["advice", "given", "twin spared"], rows)
    return all(given and spared for given, spared in verdicts)


@dataclass
class Timing:
    """Whole plans of one walfault on one consumer."""

    program: Path
    arguments: Sequence[str]
    runs: list[Run] = field(default_factory=list)

    def faults_a_minute(self) -> float:
        run = manifest.verify(self.program, OUT / "speed", "--budget=1h", *self.arguments)
        if run.status != 0:
            sys.exit(run.output)
        self.runs.append(run)
        return float(run.report["faults"] * 60 / run.report["seconds"])

    def median(self, key: str) -> str:
        return Figure([run.report[key] for run in self.runs]).format(".0f")


def speed_subjects() -> dict[str, list[str]]:
    """The arguments of `verify`, by a name for the table."""
    folder = manifest.ROOT / "examples/python"
    subjects = {
        f"to_{sink}.py": [
            f"--sink={sink}",
            f"--expect={manifest.usual_promise(sink)}",
            "--",
            f"{folder}/to_{sink}.py",
        ]
        for sink in manifest.SINKS
    }
    slow = ["--", "sh", "-c", 'sleep 3; exec "$0"', f"{folder}/to_stdout.py"]
    return subjects | {"to_stdout.py behind sleep 3": slow}


def measure_speed(options: argparse.Namespace) -> bool:
    rows = []
    programs = {"this": WALFAULT} | (
        {"other": options.against.resolve()} if options.against else {}
    )
    for name, arguments in speed_subjects().items():
        if not re.search(options.match, name):
            continue
        timings = {who: Timing(program, arguments) for who, program in programs.items()}
        contenders = {who: timing.faults_a_minute for who, timing in timings.items()}
        figures = measure.interleave(name, contenders, options.rounds)
        for who, timing in timings.items():
            ratio = figures[who].ratio_to(figures[list(programs)[-1]])
            counts = [timing.median(key) for key in ("trials", "faults", "seconds")]
            rows.append([name, who, *counts, figures[who].format(".0f"), ratio])
    header = ["consumer", "walfault", "trials", "faults", "seconds", "faults a minute", "ratio"]
    measure.print_table(header, rows)
    return True


PARTS = {
    "speed": measure_speed,
    "wrong": measure_wrong,
    "correct": measure_correct,
    "advice": measure_advice,
}


def parse_shard(text: str) -> slice:
    """Takes every Nth, so that the slow consumers of one mistake are spread over the shards."""
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError(f"expected K/N with K from 1 to N, not {text!r}")
    return slice(int(match[1]) - 1, None, int(match[2]))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/verify", description=__doc__)
    add = parser.add_argument
    add("--part", action="append", choices=PARTS, help="repeatable (default: all)")
    add("--match", default="", metavar="REGEX", help="of a consumer, its sink or its mistake")
    add("--one-sink", action="store_true", help="one sink for each consumer, taken in turn")
    add("--shard", type=parse_shard, default="1/1", metavar="K/N", help="of the test consumers")
    add("--repeats", type=int, default=20, metavar="N", help="of each replay (default: 20)")
    add("--budget", default="10min", help="of each correct consumer (default: its whole plan)")
    add("--rounds", type=int, default=3, metavar="N", help="of each speed run (default: 3)")
    add("--aimed", action="store_true", help="for advice, try only the faults that show it")
    add("--save-histories", action="store_true", help="in tests/consumers/histories")
    add("--against", type=Path, metavar="PROGRAM", help="another walfault, to compare speeds with")
    add("--busy", action="store_true", help="keep every core busy meanwhile")
    add("--jobs", type=int, default=1, metavar="N", help="runs at once, which spoils their times")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    names = [*map(str, manifest.CASES), *map(str, manifest.CORRECT), *speed_subjects()]
    if not any(re.search(options.match, name) for name in names):
        sys.exit(f"no consumer matches {options.match!r}")
    print(f"{measure.describe_machine()}, {measure.busy_share():.0%} busy beforehand\n")
    with ExitStack() as stack:
        if options.busy:
            for _ in os.sched_getaffinity(0):
                stack.enter_context(measure.running(["sh", "-c", "while :; do :; done"]))
        verdicts = [PARTS[part](options) for part in options.part or PARTS]
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
