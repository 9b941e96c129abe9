"""Writes the page that lists the scenarios, from the outcomes of a run on several versions.

Usage: library_page.py OUTCOMES.json PAGE.md
"""

import html
import json
import sys
from collections import defaultdict
from pathlib import Path

import yaml

Outcome = dict[str, str]

INTRODUCTION = """\
# The scenario library

Each scenario shows one behaviour of logical replication on real servers, and reads as a short \
lesson.
[Scenarios](scenarios.md) describes their language.

```sh
walfault run --list
walfault run --filter 'ack-*'
```

`ci/matrix --page` wrote this page from a run on PostgreSQL {versions}.
A version that a row lacks was skipped: the scenario `requires` another version, or a plugin or a \
setting that this build
does not have.
"""


def major(version: str) -> int:
    return int(version.partition(".")[0])


def row(path: Path, outcomes: list[Outcome]) -> str:
    """With a matrix, a file has passed on a version only if all its combinations have."""
    unproven = {each["postgres"] for each in outcomes if each["status"] != "passed"}
    passed = sorted({major(each["postgres"]) for each in outcomes} - set(map(major, unproven)))
    about = html.escape(yaml.safe_load(path.read_text())["about"].strip(), quote=False)
    about = about.replace("|", r"\|").replace("\n", " ")
    return f"| [{path.stem}](../{path}) | {about} | {' '.join(map(str, passed)) or 'none'} |"


def page(outcomes: list[Outcome]) -> str:
    themes: dict[str, dict[Path, list[Outcome]]] = defaultdict(lambda: defaultdict(list))
    for outcome in outcomes:
        path = Path(outcome["file"])
        themes[path.parent.name][path].append(outcome)
    versions = sorted({outcome["postgres"] for outcome in outcomes}, key=major)
    lines = [INTRODUCTION.format(versions=", ".join(versions))]
    for theme, files in sorted(themes.items()):
        lines += [f"## {theme}", "", "| Scenario | Shows | Passed on |", "|---|---|---|"]
        lines += [row(path, files[path]) for path in sorted(files, key=lambda path: path.stem)]
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(page(json.loads(Path(sys.argv[1]).read_text())["scenarios"]))
