"""The soak that ci/soak runs."""

import argparse
import collections
import contextlib
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from support.postgres import Database, running_server
from support.program import wait_until
from support.proxy import Proxy

RULES = [
    "cut inside copy chance=0.002% times=2",
    "cut inside data chance=0.1%",
    "cut after commit chance=0.3%",
    "cut before ack chance=0.05%",
    "cut before commit side=client for=20ms chance=0.1%",
    "reset inside data chance=0.1%",
    "reset after commit chance=0.3%",
    "freeze inside data for=30ms chance=0.1%",
    "freeze inside ack for=10ms chance=0.1%",
    "split data size=7 chance=0.5%",
    "split ack size=5 chance=0.5%",
]
# History has no key, so a transaction that is applied twice shows there.
TABLES = ["pgbench_accounts", "pgbench_branches", "pgbench_tellers", "pgbench_history"]
TRANSACTIONS_A_SECOND = 200
DISCONNECTS_IN_TEN_MINUTES = 1000
GROWTH_MAX_KB = 1024


def pgbench(database, *arguments):
    command = [database.server.bin / "pgbench", *arguments, database.dsn()]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def contents(database):
    digest = "select count(*), md5(string_agg(t::text, '' order by t::text)) from {} t"
    return {table: database.sql(digest.format(table))[0] for table in TABLES}


def footprint(proxy):
    """Resident kB, and open descriptors."""
    folder = Path(f"/proc/{proxy.process.pid}")
    resident = re.search(r"VmRSS:\s*(\d+)", (folder / "status").read_text())[1]
    return int(resident), len(list((folder / "fd").iterdir()))


def subscribe(publisher, subscriber, proxy):
    assert pgbench(publisher, "--initialize").wait() == 0
    assert pgbench(subscriber, "--initialize", "--init-steps=dtp").wait() == 0
    publisher.sql("create publication p for all tables")
    subscriber.sql("create subscription s connection %s publication p", publisher.dsn(proxy.port))


def run_load(publisher, proxy, seconds):
    """Returns the proxy's footprint for each second."""
    samples = []
    with pgbench(publisher, "-n", "-c2", f"-R{TRANSACTIONS_A_SECOND}", f"-T{seconds}") as load:
        while load.poll() is None:
            samples.append(footprint(proxy))
            time.sleep(1)
    assert load.returncode == 0, "pgbench failed"
    return samples


def wait_for_subscriber(publisher, subscriber):
    publisher.sql("insert into pgbench_history (tid) values (-1)")
    done = "select bool_and(srsubstate = 'r') from pg_subscription_rel"
    wait_until(lambda: subscriber.value(done), "the table sync")
    last = "select count(*) from pgbench_history where tid = -1"
    wait_until(lambda: subscriber.value(last), "the subscriber to catch up")


def judge(seconds, tables, samples, notes):
    """Prints each check, and returns whether all hold."""
    fired = collections.Counter()
    for action, count in re.findall(r'^rule \d+ "(\w+) .*fired (\d+)$', notes, re.M):
        fired[action] += int(count)
    enough = fired["cut"] + fired["reset"] >= DISCONNECTS_IN_TEN_MINUTES * seconds / 600
    early, late = samples[: len(samples) // 5], samples[len(samples) // 5 :]
    (early_kb, early_fds), (late_kb, late_fds) = (
        map(max, zip(*s, strict=True)) for s in (early, late)
    )
    losses = re.findall(r"audit: (?:skipped|early-ack) .*", notes)
    checks = {
        f"faults: {dict(fired)}": enough and all(fired.values()),
        f"tables equal, after {tables[0]['pgbench_history'][0]} transactions": tables[0]
        == tables[1],
        f"most resident: {early_kb} kB in the first fifth, {late_kb} kB later": late_kb
        <= early_kb + GROWTH_MAX_KB,
        f"most descriptors: {early_fds} in the first fifth, {late_fds} later": late_fds
        <= early_fds + 8,
        f"losses that the audit saw: {losses[:3]}": not losses,
    }
    for text, holds in checks.items():
        print("ok    " if holds else "FAILED", text)
    return all(checks.values())


def main():
    parser = argparse.ArgumentParser(prog="ci/soak")
    parser.add_argument("seconds", type=int, nargs="?", default=600)
    parser.add_argument("seed", type=int, nargs="?", default=random.getrandbits(32))
    options = parser.parse_args()
    if options.seconds < 10:
        parser.error("a soak takes at least 10 seconds")
    print(f"soaking for {options.seconds}s with seed {options.seed}", flush=True)
    with contextlib.ExitStack() as stack:
        publisher, subscriber = (
            Database(
                stack.enter_context(running_server(wal_retrieve_retry_interval="10ms")), "postgres"
            )
            for _ in range(2)
        )
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "proxy"
        arguments = ["--seed", str(options.seed), "--audit"]
        proxy = Proxy(folder, f"127.0.0.1:{publisher.server.port}", RULES, arguments=arguments)
        stack.callback(proxy.stop)
        subscribe(publisher, subscriber, proxy)
        samples = run_load(publisher, proxy, options.seconds)
        wait_for_subscriber(publisher, subscriber)
        tables = contents(publisher), contents(subscriber)
        return 0 if judge(options.seconds, tables, samples, proxy.stop()) else 1


if __name__ == "__main__":
    sys.exit(main())
