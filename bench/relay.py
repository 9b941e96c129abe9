"""Measures the proxy beside HAProxy and a direct connection. Arguments choose among the parts."""

import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain
from pathlib import Path

import measure
import relay_routes as routes
from measure import Figure
from relay_routes import TABLE_RULES, Reader, Route

ROUNDS = 11
DIRECT = "direct"
HAPROXY = "HAProxy"
BACKLOG_ROWS = 200_000
CONNECTIONS = 1000
VALUE_MB = 500


def start_routes(stack: ExitStack, server: Route) -> dict[str, Route]:
    return {
        DIRECT: server,
        HAPROXY: routes.start_haproxy(stack, server),
        "walfault": routes.start_walfault(stack, server),
        "walfault, ten table rules": routes.start_walfault(stack, server, TABLE_RULES),
    }


def compare(title: str, ways: dict[str, Route], run: Callable[[Route], float]) -> dict[str, Figure]:
    contenders = {name: partial(run, route) for name, route in ways.items()}
    return measure.interleave(title, contenders, ROUNDS)


def place(ways: dict[str, Route], proxy_cores: set[int], mock_cores: set[int]) -> None:
    """Clients inherit this process's cores."""
    os.sched_setaffinity(0, mock_cores)
    for name, route in ways.items():
        measure.pin(route.process.pid, mock_cores if name == DIRECT else proxy_cores)


def stream(stack: ExitStack) -> None:
    ways = start_routes(stack, routes.start_walsender(stack))
    tuned = routes.start_haproxy(stack, ways[DIRECT], "tune.bufsize 524288")
    ways["HAProxy, 512 kB buffers"] = tuned

    def column(title: str, slot: str, spec: str, unit: float = 1) -> list[list[str]]:
        figures = compare(title, ways, partial(routes.read_slot, slot=slot))
        return [[title, f"to {HAPROXY}"]] + [
            [figure.format(spec, unit), figure.ratio_to(figures[HAPROXY])]
            for figure in figures.values()
        ]

    cores = os.sched_getaffinity(0)
    own = {max(cores)}
    for placement, proxy_cores, mock_cores in [
        ("The proxy has a core to itself", own, cores - own or own),
        ("The scheduler places the processes", cores, cores),
    ]:
        place(ways, proxy_cores, mock_cores)
        columns = [
            [["route"], *([name] for name in ways)],
            column("bulk, million messages/s", "bulk", ".1f", 1e6),
            column("one send each, million messages/s", "single", ".2f", 1e6),
            column("round trip, µs", "idle", ".0f"),
        ]
        header, *rows = (list(chain(*cells)) for cells in zip(*columns, strict=True))
        print(f"{placement}:\n")
        measure.print_table(header, rows)


def backlog(stack: ExitStack) -> None:
    server = routes.start_postgres(stack)
    routes.fill_slot(
        server,
        f"""do $$ begin for start in 1..{BACKLOG_ROWS} by 100 loop
            insert into items select id, repeat('x', 44) from generate_series(start, start + 99) id;
            commit;
        end loop; end $$""",
    )
    drain = partial(routes.drain_slot, server, size_min=BACKLOG_ROWS * 60)
    figures = compare("a backlog", start_routes(stack, server), drain)
    version = routes.sql(server, "show server_version").split()[0]
    print(f"pg_recvlogical drains {BACKLOG_ROWS:,} rows from PostgreSQL {version}:\n")
    rows = [[name, it.format(".2f"), it.ratio_to(figures[DIRECT])] for name, it in figures.items()]
    measure.print_table(["route", "seconds", "to direct"], rows)


def round_trip_ms(reader: Reader) -> float:
    start = time.perf_counter()
    reader.ask(1)
    reader.hear(1)
    return (time.perf_counter() - start) * 1000


def delay(stack: ExitStack) -> None:
    server = routes.start_walsender(stack)
    contenders = {}
    for milliseconds in (0, 1, 10, 100):
        rule = [f"--rule=delay ack for={milliseconds}ms"] if milliseconds else []
        reader = Reader(stack, routes.start_walfault(stack, server, rule), "idle")
        contenders[str(milliseconds)] = partial(round_trip_ms, reader)
    rows = []
    for name, figure in measure.interleave("delays", contenders, 200).items():
        excess = [run - int(name) for run in figure.runs]
        tail = statistics.quantiles(excess, n=20)[-1]
        rows.append([f"{name} ms", Figure(excess).format(".2f"), f"{tail:.2f}"])
    print("How much longer than its `delay` a whole round trip takes, over 200 of each:\n")
    measure.print_table(["delay", "ms over", "95th percentile"], rows)


def ask_everyone(readers: Sequence[Reader]) -> float:
    start = time.perf_counter()
    for number, reader in enumerate(readers):
        reader.ask(number)
    for number, reader in enumerate(readers):
        reader.hear(number)
    return (time.perf_counter() - start) * 1000


def connections(stack: ExitStack) -> None:
    _, limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
    ways = start_routes(stack, routes.start_walsender(stack))
    contenders = {
        name: partial(ask_everyone, [Reader(stack, route, "idle") for _ in range(CONNECTIONS)])
        for name, route in ways.items()
    }
    rows = []
    for name, figure in measure.interleave("connections", contenders, ROUNDS).items():
        resident = measure.peak_resident_mb(ways[name].process.pid)
        rows.append([name, figure.format(".0f"), "" if name == DIRECT else f"{resident:.1f}"])
    print(f"{CONNECTIONS:,} open streams each ask for a keepalive at once:\n")
    measure.print_table(["route", "ms until all have theirs", "peak resident MB"], rows)


def stop_reading(route: Route) -> None:
    """Without pushing back, the proxy would take in gigabytes in this time."""
    with ExitStack() as stack:
        Reader(stack, route, "long")
        time.sleep(2)


def peak_mb(server: Route, arguments: Sequence[str], load: Callable[[Route], object]) -> float:
    stack = ExitStack()
    with closing(stack):
        route = routes.start_walfault(stack, server, arguments)
        load(route)
        return measure.peak_resident_mb(route.process.pid)


def memory(stack: ExitStack) -> None:
    mock = routes.start_walsender(stack)
    server = routes.start_postgres(stack)
    routes.fill_slot(server, f"insert into items values (1, repeat('x', {VALUE_MB} << 20))")
    read_value = partial(routes.drain_slot, server, size_min=VALUE_MB << 20)
    loads: dict[str, tuple[Route, Callable[[Route], object]]] = {
        "a 10 GB stream": (mock, partial(routes.read_slot, slot="long")),
        f"a {VALUE_MB} MB value from PostgreSQL": (server, read_value),
        "a client that has stopped reading": (mock, stop_reading),
    }
    rows = []
    for title, (source, load) in loads.items():
        contenders = {
            "none": partial(peak_mb, source, [], load),
            "ten": partial(peak_mb, source, TABLE_RULES, load),
        }
        figures = measure.interleave(title, contenders, 3)
        rows.append([title, *(figure.format(".1f") for figure in figures.values())])
    print("Peak resident MB, shared libraries included, over 3 runs:\n")
    measure.print_table(["relaying", "no rules", "ten table rules"], rows)


def main() -> None:
    parts = {part.__name__: part for part in (stream, backlog, delay, connections, memory)}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(f"Usage: bench/relay [{'|'.join(parts)}]...")
    busy_before = measure.busy_share()
    for name in sys.argv[1:] or parts:
        with ExitStack() as stack:
            parts[name](stack)

    banner = subprocess.check_output(["haproxy", "-v"], text=True)
    version = measure.find(r"version ([\d.]+)", banner)
    congestion = Path("/proc/sys/net/ipv4/tcp_congestion_control").read_text().strip()
    print(f"Median (lowest–highest) of {ROUNDS} interleaved runs unless stated. HAProxy {version}.")
    print(f"Machine: {measure.describe_machine()}, congestion control {congestion}.")
    print(f"Other load: {busy_before:.0%} of the CPU before, {measure.busy_share():.0%} after.")


if __name__ == "__main__":
    main()
