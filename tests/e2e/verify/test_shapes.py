"""Consumers that are no daemons with a stream and a log: batch jobs, pollers and stores of rows."""

import re

import pytest

from support.program import walfault
from support.verify import BRIEF, RUN, verify

STORE = {"sink": "command", "sink_read": f"{RUN.parent}/programs/dump-store {{state_dir}}"}
EXACT = {"sink": "file", "expect": "exactly-once"}

IN_A_POLL = [
    "kill after insert 2 in rows",
    "cut inside insert 1 in rows",
    "kill after query 1 in rows",
    "kill at ack 1 in rows",
    "lost-acks after commit 1 in rows",
]


@pytest.mark.parametrize(
    ("consumer", "fault"),
    list(
        zip(
            ["UsesCursor", "Prepares", "SelectsOnlyData", "PeeksAndGets", "Prepares"],
            IN_A_POLL,
            strict=True,
        )
    ),
)
def test_a_poller_that_peeks_survives_each_place(play, consumer, fault):
    assert play(f"polls.{consumer}", fault, **EXACT).returncode == 0


def test_a_poller_that_gets_loses_the_rest_of_a_result(play):
    result = play("polls.Gets", IN_A_POLL[0], grace="100ms")
    assert re.search("lost: 4 .*get_changes moved the slot", result.stdout, re.DOTALL)


def test_a_kill_as_the_advance_leaves_finds_one_that_comes_first(play):
    assert "lost:" in play("polls.AdvancesFirst", "kill at ack 1 in rows", grace="100ms").stdout


def test_a_shell_loop_around_psql_needs_no_flag(tmp_path):
    poller = RUN.parent / "programs/poller"
    result = verify(
        tmp_path, *BRIEF, "--plugin=test_decoding", "--only=kill,half-open", "--", poller
    )
    assert (result.returncode, result.report["faults"] > 0) == (0, True)
    assert "half-open (not for a poller)" in " ".join(result.report["coverage"].split())


def test_a_job_that_exits_on_an_empty_slot_needs_no_flag(tmp_path):
    flags = [*BRIEF, "--only=open,acks", "--sink=file", "--expect=exactly-once"]
    result = verify(tmp_path, *flags, "--", RUN, "jobs.AdvancesInNextRun")
    assert (result.returncode, result.report["faults"]) == (0, 4)
    assert "run as a batch job" in result.stdout


@pytest.mark.parametrize(
    ("fault", "wrong", "twin"),
    [
        ("open-exit", "jobs.SkipsRowsBelowBookmark", "jobs.Job"),
        ("open-term", "positions.SkipsRowsBelowStoredEnd", "polls.PeeksAndAdvances"),
        ("open-kill", "jobs.SkipsRowsBelowBookmark", "positions.SkipsBelowStoredEnd"),
    ],
)
def test_a_transaction_that_stays_open_across_a_restart(play, fault, wrong, twin):
    results = [
        play(each, f"{fault} at start in rows", batch="jobs." in each, grace="100ms", **EXACT)
        for each in (wrong, twin)
    ]
    assert "the one that stayed open" in results[0].stdout
    assert [result.returncode for result in results] == [1, 0]


def test_a_job_is_killed_between_its_delivery_and_its_bookmark(play):
    result = play("jobs.Job", "kill at delivery 1 in rows", batch=True, expect="exactly-once")
    assert "duplicated:" in result.stdout


def test_a_daemon_is_no_batch_job(tmp_path):
    result = verify(tmp_path, *BRIEF, "--batch", "--patience=2s", "--", RUN, "acks.AckAfter")
    assert (result.returncode, "leave out --batch" in result.stderr) == (3, True)


def test_a_store_of_rows_is_compared_with_the_final_rows(play):
    keys = STORE | {"parts": ["warm-up", "update-twice", "delete"], "grace": "100ms"}
    assert play("stores.KeepsRows", sink_holds="rows", **keys).returncode == 0
    assert "corrupt:" in play("stores.KeepsDeletedRows", sink_holds="rows", **keys).stdout
    assert "give --sink-holds rows" in play("stores.KeepsRows", **keys).stdout


def test_a_jobs_store_is_read_only_between_its_runs(play, tmp_path):
    keys = STORE | {"sink_holds": "rows", "batch": True}
    keys["sink_read"] += " 2>>errors"
    assert play("stores.LoadsInBatches", "kill after insert 2 in rows", **keys).returncode == 0
    assert (tmp_path / "errors").read_text() == ""


def test_a_hooks_connections_are_neither_held_nor_taken_for_a_copy(play, tmp_path):
    keys = {"sink": "command", "own_slot": True, "patience": "5s"}
    keys["sink_read"] = "psql {dsn} -Atc 'table wf_items' >/dev/null; cat {state_dir}/out"
    keys["setup"] = "psql {publisher_dsn} -Atc 'select inet_server_port() <> {port}' >direct"
    consumer = f"WALFAULT_SINK= {RUN} slots.Copies >>{{state_dir}}/out"
    result = play(consumer, "kill at ack 1 in rows", **keys)
    assert (result.returncode, (tmp_path / "direct").read_text()) == (0, "t\n")


def test_names_take_placeholders_and_a_sinks_server_takes_settings(play, tmp_path):
    keys = {"slot": "{database}_index", "publication": "of_{trial}", "sink": "postgres"}
    keys["sink_set"] = {"work_mem": "77MB"}
    keys["setup"] = "echo {slot} {publication} $(psql {sink} -Atc 'show work_mem') >seen"
    assert play("acks.AckAfter", live=True, **keys).returncode == 0
    assert re.fullmatch(r"[a-z]+_index of_walfault_[a-z]+ 77MB\n", (tmp_path / "seen").read_text())


def test_no_verdict_says_what_the_consumer_did(tmp_path):
    script = (
        "exec >&2; echo Error: early; seq 20; psql -c 'table orders'; mkdir ran || exit 5; exit 4"
    )
    result = verify(tmp_path, *BRIEF, "--", "sh", "-c", script)
    expected = r"code 4, then exited with code 5.*42P01.*--schema.*> table orders.*\| Error: early"
    assert result.returncode == 3
    assert re.search(expected, result.stderr, re.DOTALL)


ACKS_ON_A_TIMER = """
from base.consumer import Consumer
class Slow(Consumer):
    status_seconds = 4
    def acknowledge(self, lsn):
        self.durable = lsn
    def on_keepalive(self, keepalive):
        pass
Slow().run()
"""


def test_a_timer_longer_than_the_patience_is_no_finding(tmp_path):
    flags = [
        *BRIEF,
        "--only=acks",
        "--patience=2s",
        "--",
        "/usr/bin/python3",
        "-c",
        ACKS_ON_A_TIMER,
    ]
    result = verify(tmp_path, *flags, env={"PYTHONPATH": RUN.parent})
    assert (result.returncode, result.report["findings"]) == (3, [])
    assert "longer than the patience of 2s" in result.stderr


@pytest.mark.parametrize("promise", ["at-least-once", "exactly-once"])
def test_the_idempotency_key_is_named_only_if_the_promise_rests_on_it(tmp_path, promise):
    flags = [*BRIEF, "--only=sink-lost-reply", "--sink=http", "--grace=100ms", "--expect", promise]
    result = verify(tmp_path, *flags, "--", RUN, "acks.AckAfter")
    assert (result.returncode, "Idempotency-Key" in result.stdout) == (0, promise == "exactly-once")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--sink-holds rows", "goes with the command sink"),
        ("--sink command --sink-read true --sink-holds row", 'did you mean "rows"'),
        ("--sink-set a=b", "goes with the postgres sink"),
        ("--slot {port}_x", "{trial}"),
        ("--slot {trial}{trial}{trial}{trial}{trial}", "--slot: with its placeholders"),
    ],
)
def test_bad_usage(tmp_path, arguments, expected):
    result = walfault("verify", *arguments.split(), "--", "true", cwd=tmp_path)
    assert (result.returncode, expected in result.stderr) == (2, True)


def verify_script(tmp_path, script, *flags):
    """`script` defines the class `Mine`, from those in tests/consumers."""
    command = ["/usr/bin/python3", "-c", f"{script}\nMine().run()"]
    return verify(tmp_path, *BRIEF, *flags, "--", *command, env={"PYTHONPATH": RUN.parent})


FAILS_AT_A_TYPE = """
import sys
from mistakes.jobs import PollsOnce
class Mine(PollsOnce):
    def on_type(self, event):
        sys.exit("no such type")
"""


def test_a_job_that_keeps_failing_gets_a_short_story_and_a_small_replay(tmp_path):
    flags = ["--batch", "--patience=2s", "--fail-fast", "-j1"]
    finding = verify_script(tmp_path, FAILS_AT_A_TYPE, *flags).report["findings"][0]
    assert "parts: [warm-up, enum]" in (tmp_path / finding["replay"]).read_text()
    assert finding["story"].count("exited with code 1") == 1
    assert re.search(r"exited with code 1\. \(\d+ times\)", finding["story"])
    assert finding["story"].count("no such type") == 1


READS_THE_TABLE_FIRST = """
import time
from mistakes.polls import PeeksAndAdvances
class Mine(PeeksAndAdvances):
    def poll(self):
        super().poll()
        for _ in range(10):
            print(self.connection.query("table wf_items"), flush=True)
            time.sleep(0.05)
"""


def test_a_poller_that_also_reads_the_tables_owes_all_that_it_polls(tmp_path):
    result = verify_script(tmp_path, READS_THE_TABLE_FIRST, "--only=kill")
    assert (result.returncode, "filter it out" in " ".join(result.stdout.split())) == (0, False)


EXITS_WITH_0_AT_A_TYPE = """
import sys
from base.consumer import Consumer
class Mine(Consumer):
    def on_type(self, event):
        sys.exit(0)
"""


def test_a_daemon_that_exits_with_0_after_an_error_is_no_batch_job(tmp_path):
    result = verify_script(tmp_path, EXITS_WITH_0_AT_A_TYPE, "--patience=2s", "--only=kill")
    [finding] = result.report["findings"]
    assert (finding["without"], result.report["error"]) == ("enum", None)
    assert "batch" not in (tmp_path / finding["replay"]).read_text()


HIDES_COMMITS = """
import os, select, sys, psycopg2.extras
from base import sinks
from base.consumer import SLOT
class Mine:
    def run(self):
        bookmark = sinks.load_state("bookmark", 0)
        cursor = psycopg2.extras.LogicalReplicationConnection(os.environ["WALFAULT_DSN"]).cursor()
        options = {"format-version": 2, "include-transaction": False}
        cursor.start_replication(SLOT, decode=True, start_lsn=bookmark, options=options)
        while (message := cursor.read_message()) or select.select([cursor], [], [], 0.2)[0]:
            if message and message.data_start >= bookmark and sys.argv[1] not in message.payload:
                print(message.payload, flush=True)
        sinks.save_state("bookmark", max(bookmark, cursor.wal_end))
        cursor.send_feedback(flush_lsn=bookmark, force=True)
Mine().run()
"""


@pytest.mark.parametrize(
    ("faults", "dropped", "cause"),
    [(["open-exit at start in rows"], "no row", "Order and filter by commit"), ([], "a line", "")],
)
def test_a_jobs_start_is_not_blamed_for_a_row_that_it_was_sent(
    play, tmp_path, faults, dropped, cause
):
    (tmp_path / "job.py").write_text(HIDES_COMMITS)
    consumer = f"PYTHONPATH={RUN.parent} /usr/bin/python3 job.py '{dropped}'"
    result = play(consumer, *faults, batch=True, plugin="wal2json", grace="100ms")
    assert re.search(f"lost: 1 .*{cause}", result.stdout, re.DOTALL)
    assert "started from a position past" not in result.stdout


FAILS_ITS_WHOLE_BATCH = """
import sys
from mistakes.jobs import PollsOnce
class Mine(PollsOnce):
    def take(self, events):
        if any(getattr(event, "op", "") == "delete" for event in events):
            sys.exit("cannot delete")
        super().take(events)
"""


def test_the_part_is_found_that_fails_a_whole_batch(tmp_path):
    flags = ["--batch", "--patience=2s", "--fail-fast"]
    [finding] = verify_script(tmp_path, FAILS_ITS_WHOLE_BATCH, *flags).report["findings"]
    assert (finding["kind"], finding["without"]) == ("stalled", "delete")


def test_a_story_gives_no_position_that_the_poller_did_not_ask_for(play):
    poller = (
        "psql {dsn} -Atc \"select data from pg_logical_slot_get_changes('{slot}', null, null)\""
    )
    consumer = f"{poller} | grep -v wf_lines || true"
    result = play(consumer, batch=True, plugin="test_decoding", grace="100ms")
    assert ("a sentinel: 1 change" in result.stdout, "0/0" in result.stdout) == (True, False)


MARKS_EACH_RUN = """
psql -qAt -v slot="$WALFAULT_SLOT" >"$WALFAULT_STATE_DIR/polled" <<'SQL'
select pg_logical_emit_message(false, 'mine', 'marker');
select txid_current();
select lsn, data from pg_logical_slot_peek_changes(:'slot', null, null);
SQL
! grep -q wf_lines "$WALFAULT_STATE_DIR/polled" || exit 5
cat "$WALFAULT_STATE_DIR/polled"
upto=$(grep COMMIT "$WALFAULT_STATE_DIR/polled" | head -n 1 | cut -d'|' -f1)
psql -qc "select from pg_replication_slot_advance('$WALFAULT_SLOT', '$upto')"
"""


def test_a_jobs_own_logical_message_is_not_blamed(play, tmp_path):
    (tmp_path / "job").write_text(MARKS_EACH_RUN)
    result = play("sh job", batch=True, plugin="test_decoding", patience="2s")
    assert "Likely cause: The consumer fails each time" in result.stdout


HIDES_ONE_PART = """
import os
from mistakes.polls import PeeksAndAdvances, changes
is_first_trial = not os.path.exists("ran")
open("ran", "w").close()
class Mine(PeeksAndAdvances):
    def fetch(self):
        upto = "'" + self.connection.query("select pg_current_wal_flush_lsn() as at")[0]["at"] + "'"
        lines = self.connection.query("table wf_lines")
        if is_first_trial or not lines:
            return self.messages_of(f"select data from {changes('peek', upto)}")
        print(lines, self.connection.query("table wf_items"), flush=True)
        self.connection.query(f"select from {changes('get', upto)} where xid = '0'")
        return []
Mine().run()
"""


def test_a_fault_at_the_start_of_a_part_that_a_pollers_filter_hides(play, tmp_path):
    (tmp_path / "poller.py").write_text(HIDES_ONE_PART)
    consumer = f"PYTHONPATH={RUN.parent} /usr/bin/python3 poller.py"
    assert play(consumer, "kill at start in rows", patience="5s").returncode == 0


def run_subclass(folder, source, *flags):
    """Verifies the class `It` that `source` defines."""
    command = ["/usr/bin/python3", "-c", f"{source}\nIt().run()"]
    return verify(folder, *BRIEF, *flags, "--", *command, env={"PYTHONPATH": RUN.parent})


SKIPS_PAST_ITS_LIMIT = """
from mistakes.polls import PeeksAndAdvances, changes
from base.wire import parse_lsn
class It(PeeksAndAdvances):
    def fetch(self):
        self.end = parse_lsn(self.connection.query("select pg_current_wal_flush_lsn() l")[0]["l"])
        limited = changes('peek').replace('null, null', 'null, 20')
        return self.messages_of(f"select * from {limited}")
    def advance(self, lsn):
        super().advance(max(lsn, self.end))
"""

EXITS_AFTER_EACH_CHANGE = """
from base.consumer import Consumer
class It(Consumer):
    keeps_state = True
    def finish(self, commit):
        super().finish(commit)
        raise SystemExit(0)
"""


def test_what_a_poller_skips_unseen_is_not_taken_for_a_filter(tmp_path):
    result = run_subclass(tmp_path, SKIPS_PAST_ITS_LIMIT, "--only=reset", "--grace=100ms")
    assert [finding["kind"] for finding in result.report["findings"]] == ["lost"]


def test_a_daemon_that_exits_after_each_change_is_no_batch_job(tmp_path):
    (tmp_path / "workload.sql").write_text("insert into wf_items (id) values ('{token}')")
    flags = ["--only=reset", "--patience=3s", "--workload=workload.sql"]
    result = run_subclass(tmp_path, EXITS_AFTER_EACH_CHANGE, *flags)
    assert (result.returncode, "run as a batch job" in result.stdout) == (0, False)


def test_a_poller_of_another_slot_is_told_so(tmp_path):
    create = "psql -c \"select pg_create_logical_replication_slot('mine', 'pgoutput')\" >&2"
    consumer = f"{create}; WALFAULT_SLOT=mine exec {RUN} polls.PeeksAndAdvances"
    result = verify(tmp_path, *BRIEF, "--", "sh", "-c", consumer)
    assert (result.returncode, 'polls the slot "mine"' in result.stderr) == (3, True)
