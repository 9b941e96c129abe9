"""Verifies the recipes named as arguments, and prints a table. ci/recipes sets them up."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import time
from unittest.mock import patch

from manifest import ROOT, verify

# The recipe, more flags, more environment, and the findings that are known to stand.
RUNS = [
    ("pg_recvlogical", [], {}, []),
    ("pg_recvlogical", ["--expect=exactly-once"], {}, ["duplicated"]),
    ("psycopg2", [], {}, []),
    ("pgjdbc", [], {}, []),
    ("node", [], {}, []),
    ("node", ["--fail-fast"], {"IDEMPOTENCY_KEY": "off"}, ["duplicated"]),
    ("subscriber", [], {}, []),
    ("debezium", [], {}, []),
    ("redis", [], {}, []),
]


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def own_redis():
    """Starts a server, and yields the flags that aim the recipe at it rather than at port 6379."""
    with socket.socket() as holder, tempfile.TemporaryDirectory() as folder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        port = holder.getsockname()[1]
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as server:
            try:
                while not accepts(port):
                    assert server.poll() is None, "redis-server has ended"
                    time.sleep(0.01)
                yield [
                    f"--sink-upstream=127.0.0.1:{port}",
                    f"--sink-read=redis-cli -p {port} --raw xrange {{sink}} - +",
                    f"--teardown=redis-cli -p {port} del {{sink}}",
                ]
            finally:
                server.terminate()


def verify_recipe(walfault, out, recipe, *flags):
    with own_redis() if recipe == "redis" else contextlib.nullcontext([]) as service:
        config = ROOT / "examples/recipes" / recipe / "walfault.yaml"
        return verify(walfault, out, f"--config={config}", *service, *flags)


def is_as_known(number, recipe, flags, environment, findings):
    out = ROOT / f"build/recipes/out/{number}-{recipe}"
    with patch.dict(os.environ, environment):
        run = verify_recipe(ROOT / "build/walfault", out, recipe, *flags)
    settings = [f"`{name}={value}`" for name, value in environment.items()]
    cells = [
        " ".join([recipe, *settings, *(f"`{flag}`" for flag in flags)]),
        ", ".join(run.kinds("findings")) or run.report.get("verdict"),
        run.report.get("trials"),
        "yes" if run.report.get("walk_finished") else "no",
        round(run.report.get("seconds", 0)),
        ", ".join(run.kinds("advice")),
    ]
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
    if run.status == (1 if findings else 0) and run.kinds("findings") == findings:
        return True
    print(f"{recipe}: expected {findings or 'a pass'}, but:\n{run.output}", file=sys.stderr)
    return False


if __name__ == "__main__":
    print("| recipe | verdict | trials | whole walk | seconds | advice |")
    print("|---|---|---:|---|---:|---|")
    results = [is_as_known(n, *run) for n, run in enumerate(RUNS) if run[0] in sys.argv[1:]]
    sys.exit(0 if results and all(results) else 1)
