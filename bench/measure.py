"""What every benchmark shares: interleaved runs, medians, helper processes and Markdown output.

Tables go to stdout, ready for docs/performance.md. Progress goes to stderr.
"""

import os
import platform
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parent.parent / "build"
WALFAULT = BUILD / "walfault"


@dataclass(frozen=True)
class Figure:
    """The runs of one contender."""

    runs: Sequence[float]

    @property
    def median(self) -> float:
        return statistics.median(self.runs)

    def format(self, spec: str, unit: float = 1) -> str:
        """Returns "median (lowest–highest)"."""
        middle, low, high = self.median / unit, min(self.runs) / unit, max(self.runs) / unit
        return f"{middle:{spec}} ({low:{spec}}–{high:{spec}})"

    def ratio_to(self, baseline: "Figure") -> str:
        return f"{self.median / baseline.median:.2f}×"


def interleave(
    title: str, contenders: Mapping[str, Callable[[], float]], rounds: int
) -> dict[str, Figure]:
    """Runs each contender once a round, in rotating order, so that drift hits them all alike."""
    print(f"measuring {title}", file=sys.stderr)
    names = list(contenders)
    runs: dict[str, list[float]] = {name: [] for name in names}
    for number in range(rounds):
        first = number % len(names)
        for name in names[first:] + names[:first]:
            runs[name].append(contenders[name]())
    return {name: Figure(values) for name, values in runs.items()}


@contextmanager
def running(command: Sequence[str | Path], **options: Any) -> Iterator["subprocess.Popen[str]"]:
    """Keeps a process running for the length of a `with` block."""
    with subprocess.Popen(command, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def find(pattern: str, text: str) -> str:
    """Returns the first group of a pattern that must occur in `text`."""
    match = re.search(pattern, text)
    if not match:
        sys.exit(f"expected {pattern!r} in: {text}")
    return match[1]


def pin(pid: int, cores: set[int]) -> None:
    for thread in Path(f"/proc/{pid}/task").iterdir():
        os.sched_setaffinity(int(thread.name), cores)


def peak_resident_mb(pid: int) -> float:
    return int(find(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())) / 1024


def busy_share() -> float:
    """Returns the share of CPU time that the machine uses in the next half second."""

    def ticks() -> tuple[int, int]:
        fields = [int(field) for field in Path("/proc/stat").read_text().split()[1:9]]
        return sum(fields), fields[3] + fields[4]

    total_before, idle_before = ticks()
    time.sleep(0.5)
    total, idle = ticks()
    return 1 - (idle - idle_before) / (total - total_before)


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory_gb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
        f"{memory_gb:.0f} GB, Linux {platform.release().split('-')[0]}"
    )


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Prints a Markdown table whose columns after the first are figures."""
    for row in (header, ["---"] + ["---:"] * (len(header) - 1), *rows):
        print(f"| {' | '.join(row)} |")
    print()
