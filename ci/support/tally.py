"""Counts the results that ci/test has left in a folder, and prints its last line.

A stage that exited badly, or reported no test, counts as a failure even if it named none.
"""

import json
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from xml.etree import ElementTree

Result = tuple[str, str]  # "passed", "failed" or "skipped", and the test's name
REPORTS_SHOWN = 5


def check_results(folder: Path) -> Iterator[Result]:
    for source in sorted(Path("tests").rglob("test_*.c")):
        log = folder / "check" / source.relative_to("tests").with_suffix(".xml")
        tests = ElementTree.parse(log).findall(".//{*}test")
        if not tests:
            yield "failed", f"{source} holds no test"
        for test in tests:
            verdict = "passed" if test.get("result") == "success" else "failed"
            yield verdict, f"{source}: {test.findtext('{*}id')}[{test.findtext('{*}iteration')}]"


def pytest_results(folder: Path) -> Iterator[Result]:
    for case in ElementTree.parse(folder / "e2e.xml").iter("testcase"):
        name = f"{case.get('classname')}: {case.get('name')}"
        if case.find("failure") is not None or case.find("error") is not None:
            yield "failed", name
        else:
            yield "passed" if case.find("skipped") is None else "skipped", name


def scenario_results(folder: Path) -> Iterator[Result]:
    for scenario in json.loads((folder / "scenarios.json").read_text())["scenarios"]:
        status = scenario["status"]
        yield status if status in ("passed", "skipped") else "failed", scenario["name"]


READERS: dict[str, Callable[[Path], Iterator[Result]]] = {
    "unit": check_results,
    "e2e": pytest_results,
    "scenarios": scenario_results,
}


def stage_results(folder: Path, stage: str, exit_code: int) -> list[Result]:
    results: list[Result] = []
    if stage in READERS:
        try:
            results.extend(READERS[stage](folder))
        except (OSError, ValueError, ElementTree.ParseError) as error:
            results.append(("failed", f"{stage} left no complete results: {error}"))
        if all(verdict == "skipped" for verdict, _ in results):
            results.append(("failed", f"{stage} ran no test"))
    if exit_code and not any(verdict == "failed" for verdict, _ in results):
        results.append(("failed", f"{stage} exited with code {exit_code}"))
    return results


def sanitizer_results(folder: Path) -> list[Result]:
    reports = sorted((folder / "sanitizer").iterdir())
    for report in reports[:REPORTS_SHOWN]:
        print(report.read_text(errors="replace"))
    return [("failed", f"a sanitizer reported on process {path.suffix[1:]}") for path in reports]


def main(folder: Path) -> int:
    results = sanitizer_results(folder)
    for status in sorted(folder.glob("*.status")):
        results += stage_results(folder, status.stem, int(status.read_text()))
    for verdict, name in results:
        if verdict == "failed":
            print(f"FAILED {name}")
    counts = Counter(verdict for verdict, _ in results)
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
