"""Prints line coverage by folder from the counts in a build folder, and lists the missed lines."""

import json
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

LAYERS = ("base", "decoder", "proxy", "harness", "cli")

Lines = dict[int, bool]  # whether each line with code ran


def read_counts(build: Path) -> dict[Path, Lines]:
    """Goes by the compiler's notes, so that a file which never ran counts too."""
    files: dict[Path, Lines] = defaultdict(dict)
    command = ["gcov", "--json-format", "--stdout", *map(str, build.rglob("*.gcno"))]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    for unit in map(json.loads, output.splitlines()):
        for source in unit["files"]:
            path = Path(os.path.relpath(Path(unit["current_working_directory"], source["file"])))
            for line in source["lines"] if path.parts[0] in LAYERS else []:
                number = line["line_number"]
                files[path][number] = files[path].get(number, False) or line["count"] > 0
    return files


def main(build: Path) -> None:
    files = read_counts(build)
    folders: dict[Path, list[bool]] = defaultdict(list)
    with (build / "missed.txt").open("w") as missed:
        for path, lines in sorted(files.items()):
            if numbers := [str(number) for number, ran in sorted(lines.items()) if not ran]:
                print(f"{path}: {' '.join(numbers)}", file=missed)
            for folder in path.parents[-3:]:
                folders[folder].extend(lines.values())
    for folder, ran in sorted(folders.items()):
        name = "  " * len(folder.parts) + (folder.name or "all")
        print(f"{name:<20} {sum(ran) / len(ran):6.1%}  {sum(ran):6} of {len(ran)} lines")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
