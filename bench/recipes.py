"""Verifies the recipes named as arguments, and prints a table. ci/recipes sets them up.

The exit code is 1 if a verdict is not the one in docs/consumers.md.
"""

import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from tempfile import TemporaryDirectory

import manifest
import measure
from manifest import ROOT, Run
from measure import BUILD, WALFAULT


@dataclass(frozen=True)
class Use:
    """A recipe with more settings, and the findings that are known to stand."""

    recipe: str
    flags: Sequence[str] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    findings: Sequence[str] = ()

    def __str__(self) -> str:
        variables = [f"{name}={value}" for name, value in self.environment.items()]
        return " ".join([self.recipe, *(f"`{each}`" for each in [*variables, *self.flags])])


USES = [
    Use("pg_recvlogical"),
    Use("pg_recvlogical", ["--expect=exactly-once", "--fail-fast"], findings=["duplicated"]),
    Use("psycopg2"),
    Use("pgjdbc"),
    Use("node"),
    Use("node", ["--fail-fast"], {"IDEMPOTENCY_KEY": "off"}, findings=["duplicated"]),
    Use("subscriber"),
    Use("debezium"),
    Use("redis"),
]


@contextmanager
def own_redis() -> Iterator[list[str]]:
    """Starts a server, and yields the flags that aim the recipe at it rather than at port 6379."""
    with socket.socket() as holder, TemporaryDirectory() as folder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        port = holder.getsockname()[1]
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
        with measure.running(command, cwd=folder, stdout=subprocess.PIPE) as server:
            if not any("Ready to accept" in line for line in server.stdout or ()):
                sys.exit("redis-server has ended")
            yield [
                f"--sink-upstream=127.0.0.1:{port}",
                f"--sink-read=redis-cli -p {port} --raw xrange {{sink}} - +",
                f"--teardown=redis-cli -p {port} del {{sink}}",
            ]


def verify(number: int, use: Use) -> Run:
    print(f"verifying {use}", file=sys.stderr)
    config = ROOT / "examples/recipes" / use.recipe / "walfault.yaml"
    out = BUILD / f"recipes/out/{number}-{use.recipe}"
    service = own_redis() if use.recipe == "redis" else nullcontext(list[str]())
    with service as flags:
        arguments = f"--config={config}", *flags, *use.flags
        return manifest.verify(WALFAULT, out, *arguments, variables=use.environment)


def row_of(use: Use, run: Run) -> list[str]:
    return [
        str(use),
        ", ".join(run.kinds("findings")) or str(run.report.get("verdict")),
        str(run.report.get("trials")),
        "yes" if run.report.get("walk_finished") else "no",
        f"{run.report.get('seconds', 0):.0f}",
        ", ".join(run.kinds("advice")),
    ]


def is_as_known(use: Use, run: Run) -> bool:
    return run.status == (1 if use.findings else 0) and run.kinds("findings") == list(use.findings)


def main() -> None:
    print(f"{measure.describe_machine()}, {measure.busy_share():.0%} busy beforehand\n")
    runs = [(use, verify(n, use)) for n, use in enumerate(USES) if use.recipe in sys.argv[1:]]
    header = ["recipe", "verdict", "trials", "whole walk", "seconds", "advice"]
    measure.print_table(header, [row_of(use, run) for use, run in runs])
    surprises = [f"{use}:\n{run.output}" for use, run in runs if not is_as_known(use, run)]
    sys.exit("\n".join(surprises) or 0)


if __name__ == "__main__":
    main()
