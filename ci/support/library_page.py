"""Writes the page that lists the scenarios, from the outcomes of a run on several versions.

Usage: library_page.py OUTCOMES.json PAGE.md
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

Outcome = dict[str, str]

INTRODUCTION = """\
# The scenario library

Each [scenario](scenarios.md) shows one behaviour of logical replication on real servers. Its \
`about` line says which.
The first command prints all those lines, and the second runs a few scenarios:

```sh
walfault run --list
walfault run --filter 'ack-*'
```

`ci/matrix` wrote this list from a run on PostgreSQL {versions}. Each scenario passed on all of \
them,
unless the versions on which it passed follow its name. It is skipped where it needs another \
version, or a plugin or a
setting that the build lacks.
"""


def major(version: str) -> int:
    return int(version.partition(".")[0])


def entry(path: Path, outcomes: list[Outcome]) -> str:
    """With a matrix, a file has passed on a version only if all its combinations have."""
    unproven = {major(each["postgres"]) for each in outcomes if each["status"] != "passed"}
    passed = sorted({major(each["postgres"]) for each in outcomes} - unproven)
    versions = f" ({', '.join(map(str, passed)) or 'none'})" if unproven else ""
    return f"  [{path.stem}](../{path}){versions}"


def page(outcomes: list[Outcome]) -> str:
    themes: dict[str, dict[Path, list[Outcome]]] = defaultdict(lambda: defaultdict(list))
    for outcome in outcomes:
        path = Path(outcome["file"])
        themes[path.parent.name][path].append(outcome)
    versions = sorted({outcome["postgres"] for outcome in outcomes}, key=major)
    lines = [INTRODUCTION.format(versions=", ".join(versions))]
    for theme, files in sorted(themes.items()):
        entries = [entry(path, files[path]) for path in sorted(files, key=lambda path: path.stem)]
        lines += [f"- **{theme}:**", ",\n".join(entries)]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(page(json.loads(Path(sys.argv[1]).read_text())["scenarios"]))
