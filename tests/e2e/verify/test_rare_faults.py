"""Faults in the consumer's files and its sink, hard values, and several faults at once."""

import subprocess

import pytest

from support.program import ROOT, walfault
from support.verify import BRIEF, RUN, verify

FILE = {"sink": "file", "expect": "exactly-once"}
POSTGRES = {"sink": "postgres", "expect": "exactly-once"}
HTTP = {"sink": "http"}
REFUSAL = HTTP | {"sink_refusal": str(RUN.parent / "inputs/refusal.json")}
KEYLESS = POSTGRES | {"parts": ["warm-up", "keyless"]}

# A fault, its options, a consumer that it exposes with the finding or advice, and a twin.
EXPOSURES = [
    (
        "power-loss at ack 1 in rows",
        FILE,
        "acks.AckAfter",
        "power-loss",
        "durability.OpensWithDsync",
    ),
    (
        "file-sync-error before sync 1 in rows",
        FILE,
        "durability.IgnoresSyncError",
        "power-loss",
        "durability.Syncs",
    ),
    (
        "file-full before write 1 in rows",
        FILE,
        "durability.IgnoresFullDisk",
        "disk-full",
        "durability.ReplacesOffset",
    ),
    (
        "sink-crash at ack 2 in rows",
        POSTGRES,
        "durability.CommitsAsynchronously",
        "lost",
        "acks.AckAfter",
    ),
    (
        "sink-late holding delivery 1 in keyless",
        KEYLESS,
        "durability.ReadsPositionUnlocked",
        "duplicated",
        "replays.CheckpointWithData",
    ),
    (
        "sink-refuse-409 holding delivery 2 in rows",
        HTTP,
        "refusals.DropsOnClientError",
        "drops-refused",
        "errors.RetriesInPlace",
    ),
    (
        "sink-refuse-body holding delivery 1 in rows",
        REFUSAL,
        "acks.AckAfter",
        "lost",
        "refusals.ReadsReplies",
    ),
    (
        "sink-refuse-column holding delivery 1 in rows",
        POSTGRES,
        "refusals.SkipsOnSqlError",
        "drops-refused",
        "errors.Retries",
    ),
    ("read-back at start in rows", {}, "rows.ReadsBack", "read-back", "rows.ReadsBackUntilVisible"),
]


@pytest.mark.parametrize(("fault", "keys", "wrong", "problem", "twin"), EXPOSURES)
def test_a_fault_tells_a_wrong_consumer_from_its_twin(play, fault, keys, wrong, problem, twin):
    keys = keys | {"strict": True, "grace": "200ms"}
    assert f"case.yaml:1: {problem}:" in play(wrong, fault, **keys).stdout
    assert play(twin, fault, **keys).returncode == 0


def exactly_once_to_a_file(folder, *arguments):
    flags = ["--large-rows=20", "--sink=file", "--expect=exactly-once", "--grace=100ms"]
    return verify(folder, *flags, "--fail-fast", *arguments)


@pytest.mark.parametrize(
    ("only", "consumer", "faults"),
    [("file-kill", "RewritesOffset", 1), ("recovery", "RewritesWhileRecovering", 2)],
)
def test_a_survey_leads_to_the_step_that_matters(tmp_path, only, consumer, faults):
    result = exactly_once_to_a_file(tmp_path, "--only", only, "--", RUN, f"durability.{consumer}")
    (finding,) = result.report["findings"]
    assert (finding["cause"], finding["faults"]) == ("file-rewritten", faults)
    assert walfault("run", finding["replay"], cwd=tmp_path).returncode == 1


def test_exploring_plays_several_faults_in_each_trial(tmp_path):
    flags = ["--budget=0", "--only=cut,kill", "--explore=1s", "-j2"]
    result = exactly_once_to_a_file(tmp_path, *flags, "--", RUN, "durability.Syncs")
    assert (result.returncode, "Explored " in result.stdout) == (0, True)
    assert result.report["faults"] > result.report["trials"] - 1


@pytest.mark.parametrize(("options", "advice"), [([], []), (["-F0"], ["power-loss"])])
def test_pg_recvlogical_survives_a_loss_of_power_unless_told_not_to_sync(tmp_path, options, advice):
    command = ["pg_recvlogical", "-d{dsn}", "-S{slot}", "-f{sink}", "--start", "-n", *options]
    flags = [*BRIEF, "--only=power-loss", "--sink=file", "--plugin=test_decoding", "--grace=100ms"]
    result = verify(tmp_path, *flags, "--", *command)
    assert (result.returncode, [each["kind"] for each in result.report["advice"]]) == (0, advice)


def test_the_calls_of_a_static_program_are_seen(play, tmp_path):
    source = "int main(int n, char **a) { return rename(a[1], a[2]); }"
    compile_it = ["cc", "-static", "-include", "stdio.h", "-xc", "-", "-o", tmp_path / "move"]
    subprocess.run(compile_it, input=source, text=True, check=True)
    consumer = (
        f"{ROOT}/examples/python/to_stdout.py | while read -r l; do echo $l; ./move a b; done"
    )
    result = play(
        consumer, "file-kill before rename 1 in rows", expect="at-most-once", grace="100ms"
    )
    assert "place did not come" not in result.stdout
    assert '"place":"before rename"' in (tmp_path / "trial.jsonl").read_text()


@pytest.mark.parametrize(
    ("part", "keys", "wrong", "advice", "twin"),
    [
        ("values-numbers", {}, "rows.BigintsAsFloats", "changed-value", "formats.Csv"),
        ("values-settings", POSTGRES, "acks.AckAfter", "session-settings", "rows.PinsSettings"),
        ("second-schema", POSTGRES, "rows.IgnoresSchema", "ignores-schema", "acks.AckAfter"),
        (
            "partitions-added",
            {},
            "messages.ListsTablesAtStart",
            "new-partition",
            "messages.MapsPartitions",
        ),
        ("partitions-root", {}, "messages.ListsTablesAtStart", "partition-root", "acks.AckAfter"),
    ],
)
def test_a_part_gives_its_advice(play, part, keys, wrong, advice, twin):
    keys = keys | {"parts": ["warm-up", part], "strict": True, "grace": "100ms", "live": True}
    assert f"case.yaml:1: {advice}:" in play(wrong, **keys).stdout
    assert play(twin, **keys).returncode == 0


def test_what_cannot_be_watched_is_named(tmp_path):
    flags = [*BRIEF, "--only=reset,power-loss", "--verbose"]
    result = verify(tmp_path, *flags, "--", RUN, "acks.AckAfter")
    assert "power-loss (it has no files in {state_dir})" in " ".join(result.stdout.split())


def test_a_sink_that_is_renamed_into_place_is_emptied_and_not_removed(play):
    keys = FILE | {"strict": True, "grace": "100ms"}
    assert (
        "power-loss:" in play("formats.ReplacesFile", "power-loss at ack 1 in rows", **keys).stdout
    )


def test_a_kill_in_an_atomic_write_is_not_put_down_to_that_file(play):
    result = play("replays.CheckpointAfterData", "file-kill before write 2 in rows", **FILE)
    assert ("duplicated:" in result.stdout, "emptying" in result.stdout) == (True, False)
