"""Verifies the recipes named as arguments, and prints a table. ci/recipes sets them up.

The exit code is 1 if a verdict is not the one in docs/consumers.md, or a replay passes.
"""

import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from subprocess import PIPE, STDOUT
from tempfile import TemporaryDirectory
from threading import Thread

import manifest
import measure
from manifest import ROOT, Run
from measure import BUILD, WALFAULT

RECIPES = ROOT / "examples/recipes"
FINDINGS = ("lost", "duplicated", "corrupt", "stalled", "unacknowledged")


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
    Use("tap-postgres", ["--fail-fast"], findings=["lost"]),
    Use("rivet"),
    Use("rivet-minio"),
    Use("pgsync", ["--only=open", "--fail-fast"], findings=["lost"]),
    Use("pgsync", ["--without=open,file,power-loss"]),
    Use("pgcopydb", ["--fail-fast"], findings=["lost"]),
    Use("pypgoutput", ["--fail-fast"], findings=["stalled"]),
    Use("mq-bridge"),
    Use("holypipe"),
    Use("walflux"),
]


# For a recipe that delivers to a server: its command, and what it prints once it listens.
SERVICES = {
    "redis": ("redis-server --bind 127.0.0.1 --port {port}", "Ready to accept"),
    "mq-bridge": ("nats-server --addr 127.0.0.1 --port {port} -js -sd .", "Server is ready"),
    "rivet-minio": (
        "env MINIO_UPDATE=off MINIO_BROWSER=off {build}/recipes/minio/bin/minio server"
        " --address 127.0.0.1:{port} --certs-dir certs data",
        "API:",
    ),
}


@contextmanager
def own_service(command: str, ready: str) -> Iterator[int]:
    """Starts a server, and yields its port."""
    with socket.socket() as holder, TemporaryDirectory() as folder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        port = holder.getsockname()[1]
        words = [word.format(port=port, build=BUILD) for word in command.split()]
        with measure.running(words, cwd=folder, stdout=PIPE, stderr=STDOUT) as server:
            lines = server.stdout or ()
            if not any(ready in line for line in lines):
                sys.exit(f"the server has ended: {command}")
            reader = Thread(target=list, args=[lines], daemon=True)  # or a full pipe would stop it
            reader.start()
            yield port
            server.terminate()
            reader.join()  # before its pipe is closed


def verify(number: int, use: Use) -> Run:
    print(f"verifying {use}", file=sys.stderr)
    out = BUILD / f"recipes/out/{number}-{use.recipe}"
    arguments = [f"--config={RECIPES / use.recipe}/walfault.yaml", *use.flags]
    if use.recipe not in SERVICES:
        return manifest.verify(WALFAULT, out, *arguments, variables=use.environment)
    with own_service(*SERVICES[use.recipe]) as port:
        arguments.append(f"--sink-upstream=127.0.0.1:{port}")
        variables = {**use.environment, "SERVICE_PORT": str(port)}
        return manifest.verify(WALFAULT, out, *arguments, variables=variables)


def surprises_of_replays(recipe: str) -> Iterator[str]:
    """A replay is named after its finding, and has to give it."""
    for path in sorted((RECIPES / recipe).glob("*.yaml")):
        if (finding := path.stem.split("-")[0]) in FINDINGS:
            print(f"replaying {recipe}/{path.name}", file=sys.stderr)
            done = subprocess.run([WALFAULT, "run", path], capture_output=True, text=True)
            if done.returncode != 1 or f": {finding}: " not in done.stdout:
                yield f"{path}:\n{done.stdout}{done.stderr}"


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
    header = ["recipe", "verdict", "trials", "whole plan", "seconds", "advice"]
    measure.print_table(header, [row_of(use, run) for use, run in runs])
    surprises = [f"{use}:\n{run.output}" for use, run in runs if not is_as_known(use, run)]
    surprises += [each for recipe in sys.argv[1:] for each in surprises_of_replays(recipe)]
    sys.exit("\n".join(surprises) or 0)


if __name__ == "__main__":
    main()
