"""How the plan is run: in shards, in chains, within its budget, and on a machine that freezes."""

import json
import os
import signal
import subprocess
import time
import xml.etree.ElementTree as ElementTree
from pathlib import Path

from support.program import ROOT, WALFAULT
from support.runs import write_files
from support.verify import BRIEF, RUN, verify

WHOLE = (*BRIEF, "--budget=none")


def test_shards_split_the_faults_and_keep_their_names_apart(tmp_path):
    def run(*flags):
        result = verify(
            tmp_path, *WHOLE, "--only=reset", "--junit=r.xml", *flags, "--", RUN, "acks.AckAfter"
        )
        assert result.returncode == 0
        cases = ElementTree.parse(tmp_path / "r.xml").iter("testcase")
        return result.report["faults"], {case.get("name") for case in cases}

    (whole, _), (first, names), (second, others) = run(), run("--shard=1/2"), run("--shard=2/2")
    assert (first + second, first > 0, second > 0) == (whole, True, True)
    assert not names & others


def test_a_chain_ends_before_a_replay_can_hide_a_loss(tmp_path):
    """This consumer holds changes back, so no earlier part is known to be safe."""
    plain, held = (
        verify(tmp_path, *WHOLE, "--only=reset", "--", RUN, consumer).report
        for consumer in ("acks.AckAfter", "batches.ByCount")
    )
    assert plain["faults"] == held["faults"]
    assert plain["trials"] < held["trials"]


SHOWN_LATE_AFTER_A_RESTART = """
import os, sys, time
from pgoutput import Change, Commit, Stream

lag = 1.5 if os.path.exists(sys.argv[1]) else 0
with open(sys.argv[1], "a", buffering=1) as sink:
    stream = Stream()
    for event in stream:
        if isinstance(event, Change):
            print(time.time() + lag, event.to_json(), file=sink)
        elif isinstance(event, Commit):
            stream.acknowledge(event)
"""


def test_a_chain_that_ends_at_an_ack_lets_the_consumer_go_on(tmp_path):
    """It is frozen as its ACK leaves, before the sink's lag calls the kill off."""
    workload = "insert into t (note) values ('{token}');\n" * 4
    schema = "create table t (id serial primary key, note text)"
    write_files(tmp_path, {"c.py": SHOWN_LATE_AFTER_A_RESTART, "s.sql": schema, "w.sql": workload})
    read = "touch {trial}.seen; cat {trial}* | awk -v now=$(date +%s.%N) '$1 <= now'"
    flags = ["--only=kill", "--budget=none", "--schema=s.sql", "--workload=w.sql"]
    flags += ["--sink=command", f"--sink-read={read}"]
    consumer = ["env", f"PYTHONPATH={ROOT}/examples/python", "/usr/bin/python3", "c.py", "{trial}"]
    assert verify(tmp_path, *flags, "--", *consumer).returncode == 0


def family_of(pid):
    children = [
        int(child)
        for path in Path(f"/proc/{pid}/task").glob("*/children")
        for child in path.read_text().split()
    ]
    return [pid, *(each for child in children for each in stop(child))]


def stop(pid):
    """Stops a process and then its descendants, and returns them all."""
    try:
        os.kill(pid, signal.SIGSTOP)
        return family_of(pid)
    except (ProcessLookupError, FileNotFoundError):
        return [pid]


def test_a_frozen_machine_is_no_stalled_consumer(tmp_path):
    os.mkfifo(tmp_path / "restarted")
    consumer = (
        "mkdir {state_dir}/ran 2>/dev/null || { mkdir told 2>/dev/null && echo >restarted; };"
        f"exec {RUN} acks.AckAfter"
    )
    flags = [*WHOLE, "--only=open-kill", "--patience=3s", "--json=r.json"]
    with subprocess.Popen(
        [WALFAULT, "verify", *flags, "--", "sh", "-c", consumer], cwd=tmp_path
    ) as run:
        (tmp_path / "restarted").read_text()
        frozen = stop(run.pid)
        time.sleep(8)  # The length of the freeze is the fault: it outlasts the patience.
        for pid in frozen:
            if Path(f"/proc/{pid}").exists():
                os.kill(pid, signal.SIGCONT)
    report = json.loads((tmp_path / "r.json").read_text())
    assert (report["verdict"], report["faults"]) == ("pass", 1)


def test_a_machine_that_is_slow_for_the_large_batch_causes_no_timeout(run_scenario):
    trial = {
        "consumer": [str(RUN), "manners.AnswersOnlyWhenAsked"],
        "parts": ["large-batch"],
        "set": ["wal_sender_timeout=1s"],
        "sink-delay": "0.2ms",
        "patience": "6s",
    }
    result = run_scenario(json.dumps({"steps": [{"trial": trial}]}))
    assert result.returncode == 0, result.stdout


def test_a_kill_at_a_delivery_waits_for_a_consumer_that_works_on_many_rows(tmp_path):
    arguments = ["--only", "large-batch", "--fail-fast"]
    result = verify(tmp_path, *arguments, "--", RUN, "batches.CheckpointsFullBatches")
    assert result.returncode == 1, result.stdout
    assert result.report["findings"][0]["cause"] == "start-position"
