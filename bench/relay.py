"""Measures a mock pgoutput stream through walfault, through HAProxy, and directly."""

import os
import socket
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import measure
from measure import BUILD, WALFAULT, Figure

ROUNDS = 11
STREAM_MILLISECONDS = 250
DIRECT = "direct"
BASELINE = "HAProxy"
TABLE_RULES = [f"drop insert table=other{number}" for number in range(10)]
HAPROXY_CONFIG = """\
global
    maxconn 100
    {tuning}
listen relay
    mode tcp
    timeout connect 5s
    timeout client 1m
    timeout server 1m
    bind fd@{listener}
    server mock 127.0.0.1:{upstream}
"""


@dataclass(frozen=True)
class Route:
    """A way to the mock walsender, and the process that listens there."""

    port: int
    process: "subprocess.Popen[str]"


def start_walsender(stack: ExitStack) -> Route:
    command = [str(BUILD / "mock-walsender"), str(STREAM_MILLISECONDS)]
    process = stack.enter_context(measure.running(command, stdout=subprocess.PIPE))
    assert process.stdout
    return Route(int(process.stdout.readline()), process)


def start_haproxy(stack: ExitStack, upstream: Route, tuning: str = "") -> Route:
    config = Path(stack.enter_context(TemporaryDirectory())) / "haproxy.cfg"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        fd = listener.fileno()
        config.write_text(HAPROXY_CONFIG.format(tuning=tuning, listener=fd, upstream=upstream.port))
        process = measure.running(["haproxy", "-db", "-f", str(config)], pass_fds=[fd])
        return Route(listener.getsockname()[1], stack.enter_context(process))


def start_walfault(stack: ExitStack, upstream: Route, rules: Sequence[str] = ()) -> Route:
    command = [str(WALFAULT), "proxy", "--listen=0", f"--upstream=127.0.0.1:{upstream.port}"]
    command += [f"--rule={rule}" for rule in rules]
    process = stack.enter_context(measure.running(command, stderr=subprocess.PIPE))
    assert process.stderr
    port = measure.find(r"listening on [\d.]+:(\d+)", process.stderr.readline())
    return Route(int(port), process)


def check_stream_was_understood(route: Route) -> None:
    """A proxy that fell back to forwarding opaque bytes would be timed on an easier job."""
    route.process.terminate()
    _, notes = route.process.communicate()
    if "streaming slot" not in notes or "cannot" in notes:
        sys.exit(f"walfault did not follow the mock stream:\n{notes}")


def read_slot(route: Route, slot: str) -> float:
    command = [str(BUILD / "mock-client"), str(route.port), slot]
    return float(subprocess.check_output(command, timeout=60))


def compare(title: str, routes: dict[str, Route], slot: str) -> dict[str, Figure]:
    contenders = {name: partial(read_slot, route, slot) for name, route in routes.items()}
    return measure.interleave(title, contenders, ROUNDS)


def place(routes: dict[str, Route], proxy_cores: set[int], mock_cores: set[int]) -> None:
    """Clients inherit this process's cores."""
    os.sched_setaffinity(0, mock_cores)
    for name, route in routes.items():
        measure.pin(route.process.pid, mock_cores if name == DIRECT else proxy_cores)


def report(routes: dict[str, Route]) -> None:
    def column(title: str, slot: str, spec: str, unit: float = 1) -> list[list[str]]:
        figures = compare(title, routes, slot)
        return [[title, f"to {BASELINE}"]] + [
            [figure.format(spec, unit), figure.ratio_to(figures[BASELINE])]
            for figure in figures.values()
        ]

    cores = os.sched_getaffinity(0)
    own = {max(cores)}
    for placement, proxy_cores, mock_cores in [
        ("The proxy has a core to itself", own, cores - own or own),
        ("The scheduler places the processes", cores, cores),
    ]:
        place(routes, proxy_cores, mock_cores)
        columns = [
            [["route"], *([name] for name in routes)],
            column("bulk, million messages/s", "bulk", ".1f", 1e6),
            column("one send each, million messages/s", "single", ".2f", 1e6),
            column("round trip, µs", "idle", ".0f"),
        ]
        header, *rows = (sum(cells, []) for cells in zip(*columns, strict=True))
        print(f"{placement}:\n")
        measure.print_table(header, rows)


def main() -> None:
    busy_before = measure.busy_share()
    with ExitStack() as stack:
        direct = start_walsender(stack)
        ours = {
            "walfault": start_walfault(stack, direct),
            "walfault, ten table rules": start_walfault(stack, direct, TABLE_RULES),
        }
        theirs = {
            BASELINE: start_haproxy(stack, direct),
            "HAProxy, 256 kB buffers": start_haproxy(stack, direct, "tune.bufsize 262144"),
        }
        report({DIRECT: direct, **theirs, **ours})
        for route in ours.values():
            check_stream_was_understood(route)

    banner = subprocess.check_output(["haproxy", "-v"], text=True)
    version = measure.find(r"version ([\d.]+)", banner)
    print(f"Median (lowest–highest) of {ROUNDS} interleaved runs, with HAProxy {version}.")
    print(f"Machine: {measure.describe_machine()}.")
    print(f"Other load: {busy_before:.0%} of the CPU before, {measure.busy_share():.0%} after.")


if __name__ == "__main__":
    main()
