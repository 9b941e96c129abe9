"""Measures a mock pgoutput stream through walfault, through HAProxy, and directly."""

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

ROUNDS = 7
STREAM_MILLISECONDS = 600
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
    """A way to the mock walsender, and the proxy's process if there is one."""

    port: int
    proxy: "subprocess.Popen[str] | None" = None


def start_walsender(stack: ExitStack) -> Route:
    command = [str(BUILD / "mock-walsender"), str(STREAM_MILLISECONDS)]
    process = stack.enter_context(measure.running(command, stdout=subprocess.PIPE))
    assert process.stdout
    return Route(int(process.stdout.readline()))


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
    return Route(int(measure.find(r"listening on [\d.]+:(\d+)", process.stderr.readline())), process)


def check_stream_was_understood(route: Route) -> None:
    """A proxy that fell back to forwarding opaque bytes would be timed on an easier job."""
    assert route.proxy
    route.proxy.terminate()
    _, notes = route.proxy.communicate()
    if "streaming slot" not in notes or "cannot" in notes:
        sys.exit(f"walfault did not follow the mock stream:\n{notes}")


def read_slot(route: Route, slot: str) -> float:
    command = [str(BUILD / "mock-client"), str(route.port), slot]
    return float(subprocess.check_output(command, timeout=60))


def compare(title: str, routes: dict[str, Route], slot: str) -> dict[str, Figure]:
    contenders = {name: partial(read_slot, route, slot) for name, route in routes.items()}
    return measure.interleave(title, contenders, ROUNDS)


def report(routes: dict[str, Route]) -> None:
    bulk = compare("a sender that writes in bulk", routes, "bulk")
    single = compare("one send for each message", routes, "single")
    trips = compare("round trips", routes, "idle")

    def cells(figures: dict[str, Figure], name: str, spec: str, unit: float = 1) -> list[str]:
        return [figures[name].format(spec, unit), figures[name].ratio_to(figures[BASELINE])]

    def memory(route: Route) -> str:
        return f"{measure.peak_resident_mb(route.proxy.pid):.1f}" if route.proxy else ""

    ratio = f"to {BASELINE}"
    measure.print_table(
        ["route", "bulk, million messages/s", ratio, "one send each, million messages/s", ratio],
        [[n, *cells(bulk, n, ".1f", 1e6), *cells(single, n, ".2f", 1e6)] for n in routes],
    )
    measure.print_table(
        ["route", "round trip, µs", ratio, "peak resident memory, MB"],
        [[name, *cells(trips, name, ".0f"), memory(route)] for name, route in routes.items()],
    )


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
        report({"direct": direct, **theirs, **ours})
        for route in ours.values():
            check_stream_was_understood(route)

    banner = subprocess.check_output(["haproxy", "-v"], text=True)
    version = measure.find(r"version ([\d.]+)", banner)
    print(f"Median (lowest–highest) of {ROUNDS} interleaved runs, with HAProxy {version}.")
    print(f"Machine: {measure.describe_machine()}.")
    print(f"Other load: {busy_before:.0%} of the CPU before, {measure.busy_share():.0%} after.")


if __name__ == "__main__":
    main()
