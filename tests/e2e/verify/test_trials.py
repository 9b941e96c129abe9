"""Single trials: habits that must not be held against a consumer, and bugs that must be."""

import pytest

from support.runs import code_blocks, write_files
from support.verify import BRIEF, RUN, verify

PASSED, FAILED, NO_VERDICT = 0, 1, 3
SCHEMA = "create table t (id serial primary key, note text)"


def own_tables(folder, workload="insert into t (note) values ('{token}')", schema=SCHEMA):
    """Writes the files, and returns the keys that name them."""
    write_files(folder, {"schema.sql": schema, "workload.sql": workload})
    return {"schema": "schema.sql", "workload": "workload.sql"}


def counting(consumer):
    return f"{consumer} | tee -a delivered-{{trial}}"


def most_lines_delivered(folder):
    return max(path.read_text().count("\n") for path in folder.glob("delivered-*"))


# A fault, a consumer that it exposes with the finding, a twin, and the sink.
EXPOSURES = [
    (
        "error after commit 1 in rows",
        "reconnects.StopsOnServerError",
        "stalled",
        "reconnects.Reconnects",
        "stdout",
    ),
    (
        "reset after insert 2 in rows",
        "reconnects.OnlyLogsErrors",
        "stalled",
        "reconnects.Reconnects",
        "file",
    ),
    (
        "held-slot after commit 1 in rows",
        "reconnects.StopsOnBusySlot",
        "stalled",
        "reconnects.Reconnects",
        "stdout",
    ),
    (
        "wal-boundary at start in rows",
        "positions.ComparesText",
        "lost",
        "positions.ComparesPaddedText",
        "stdout",
    ),
    (
        "new-slot at ack 1 in rows",
        "slots.CreatesMissingSlot",
        "lost",
        "slots.ChecksHistory",
        "stdout",
    ),
]


@pytest.mark.parametrize(("fault", "wrong", "finding", "twin", "sink"), EXPOSURES)
def test_a_fault_tells_a_wrong_consumer_from_its_twin(play, fault, wrong, finding, twin, sink):
    keys = {"sink": sink, "expect": "at-least-once" if sink == "stdout" else "exactly-once"}
    result = play(wrong, fault, **keys, patience="4s")
    assert result.returncode == FAILED
    assert f"case.yaml:1: {finding}:" in result.stdout
    assert play(twin, fault, **keys).returncode == PASSED


def test_a_consumer_behind_a_shell_gets_its_time_to_shut_down(play, tmp_path):
    program = f"trap 'sleep 0.5; touch stopped; exit' TERM; {RUN} acks.AckAfter & wait"
    (tmp_path / "program").write_text(program)
    assert play("sh program; true", "term at ack 1 in rows").returncode == PASSED
    assert (tmp_path / "stopped").exists()


@pytest.mark.parametrize(
    ("consumer", "dedupe", "status"),
    [
        ("formats.PostsGzip", "header:Idempotency-Key", PASSED),
        ("formats.PostsGzip", "none", FAILED),
        ("formats.PostsKeyInBody", "json:meta.id", PASSED),
        ("formats.PostsKeyInBody", "json:meta.other", FAILED),
    ],
)
def test_the_http_sink_discards_repeats_by_the_chosen_key(play, consumer, dedupe, status):
    fault = "sink-lost-reply at delivery 1 in rows"
    result = play(consumer, fault, sink="http", expect="exactly-once", dedupe=dedupe)
    assert result.returncode == status


@pytest.mark.parametrize(
    "fault", ["sink-error holding delivery 1 in rows", "crash at ack 2 in rows"]
)
def test_a_postgres_sink_stays_exact(play, fault):
    assert play("acks.AckAfter", fault, sink="postgres", expect="exactly-once").returncode == PASSED


def test_the_hand_over_ends_though_the_consumer_keeps_asking(play, tmp_path):
    consumer = counting(f"{RUN} slots.CopiesAndPings")
    result = play(consumer, "kill after copy 9999 in existing-rows", own_slot=True)
    assert result.returncode == NO_VERDICT
    assert most_lines_delivered(tmp_path) < 2000, "it went on up to its limit of tokens"


def test_the_hand_over_ends_for_a_consumer_that_never_reads_its_slot(tmp_path):
    asks = counting("while psql -Atc 'select count(*) from wf_items'; do sleep 0.1; done")
    result = verify(tmp_path, "--own-slot", "--patience", "2s", "--", "sh", "-c", asks)
    assert (result.returncode, "never started a replication" in result.stderr) == (NO_VERDICT, True)
    assert most_lines_delivered(tmp_path) < 2000, "it went on up to its limit of tokens"


def test_the_hand_over_leaves_out_what_the_workload_does(tmp_path):
    without = "update,delete,key-change,toast,keyless,reinsert,truncate,partitions"
    flags = [*BRIEF, "--own-slot", "--only", "backlog", "--without", without]
    assert verify(tmp_path, *flags, "--", RUN, "slots.CopiesOnlyInserts").returncode == PASSED


def test_the_delete_of_a_copied_row_is_owed(play):
    keys = {"own_slot": True, "parts": ["delete"], "grace": "100ms"}
    assert play("slots.Copies", **keys).returncode == PASSED
    assert "delete on wf_items" in play("slots.CopiesAndReportsOnlyNewRow", **keys).stdout


OWN_TABLES = {
    "the workload changes a row of the hand-over": code_blocks("configuring.md", "sql"),
    "each repeat overwrites the last one's token": (
        "create table t (id int primary key check (id = 1), note text)",
        "insert into t values (1, '{token}') on conflict (id) do update set note = excluded.note",
    ),
    "one of the sentinel's tokens is not published": (
        """create table t (id serial, note text, secret text);
           create publication walfault for table t (id, note)""",
        "insert into t (note, secret) values ('{token}', '{token}')",
    ),
    "the repeatable insert needs an earlier row": (
        """create table customers (id int primary key check (id = 1), name text);
           create table orders (customer int references customers, note text)""",
        "insert into customers values (1, '{token}');\ninsert into orders values (1, '{token}')",
    ),
}


@pytest.mark.parametrize("case", OWN_TABLES)
def test_a_copy_of_ones_own_tables_is_exactly_once(play, tmp_path, case):
    schema, workload = OWN_TABLES[case]
    keys = own_tables(tmp_path, workload, schema) | {"own_slot": True, "sink": "file"}
    result = play("slots.Copies", "kill at ack 1 in line-1", expect="exactly-once", **keys)
    assert result.returncode == PASSED


def test_after_a_new_copy_an_overwritten_token_is_not_owed(play, tmp_path):
    changes = "insert into t values (0, '{token}');\nupdate t set note = '{token}' where id = 0"
    keys = own_tables(tmp_path, changes) | {"own_slot": True}
    assert play("slots.CopiesAtEveryStart", "kill at start in line-1", **keys).returncode == PASSED


def test_a_request_that_was_held_counts_once_when_it_is_let_go(play):
    fault = "sink-stall holding delivery 1 in rows"
    result = play("acks.AckAfter", fault, sink="http", dedupe="none", expect="exactly-once")
    assert result.returncode == PASSED


def test_changes_in_an_inbox_are_waited_for(play, tmp_path):
    keys = own_tables(tmp_path) | {"compare": "table t"}
    assert play("writers.Stages", sink="postgres", **keys).returncode == PASSED


def test_a_sentinel_does_not_stand_in_for_a_lost_row(play, tmp_path):
    keys = own_tables(tmp_path) | {"grace": "100ms"}
    result = play(
        "rows.SkipsFirstInsert", sink="postgres", compare="select count(*) from t", **keys
    )
    assert result.returncode == FAILED


def test_a_repeat_that_comes_after_the_sentinel_is_seen(play):
    fault = "sink-lost-reply at delivery 1 in rows"
    result = play("replays.AcksThenRetriesLater", fault, sink="http", expect="at-most-once")
    assert "case.yaml:1: duplicated:" in result.stdout


def test_a_consumer_may_write_while_it_shuts_down(play, tmp_path):
    farewell = "for n in 1 2 3; do echo bye; sleep 0.1; done; touch stopped; exit"
    program = f"trap '{farewell}' TERM; {RUN} acks.AckAfter & wait"
    assert play(program, "term at delivery 1 in rows").returncode == PASSED
    assert (tmp_path / "stopped").exists()


def test_a_slow_consumer_is_not_buried_in_sentinels(play, tmp_path):
    consumer = counting(f"{RUN} manners.TakesItsTime")
    assert play(consumer, "kill at ack 1 in rows").returncode == PASSED
    assert most_lines_delivered(tmp_path) < 40


def test_rows_without_tokens_do_not_look_like_a_stall(play):
    keys = {"parts": ["warm-up", "large-at-once"], "patience": "5s"}
    assert play("manners.WritesRowByRow", **keys).returncode == PASSED


@pytest.mark.parametrize(
    ("probe", "consumer", "advice"),
    [
        ("idle-slot", "manners.AcksOnlyCommits", "idle-slot"),
        ("half-open", "framing.Patient", "half-open"),
        ("shutdown", "manners.AcksOnlyCommits", "blocks-shutdown"),
        ("memory", "manners.BuffersWholeTransaction", "memory"),
    ],
)
def test_a_probe_gives_its_advice(tmp_path, probe, consumer, advice):
    patience = [] if probe == "memory" else ["--patience", "5s"]
    result = verify(tmp_path, *BRIEF, "--only", probe, *patience, "--", RUN, consumer)
    assert (result.returncode, [each["kind"] for each in result.report["advice"]]) == (0, [advice])


def test_a_heap_that_grows_with_use_earns_no_advice(tmp_path):
    result = verify(tmp_path, *BRIEF, "--only", "memory", "--", RUN, "manners.CollectsLate")
    assert (result.returncode, result.report["advice"]) == (0, [])
