"""The rebuild verb has to notice a stream that is wrong. scenarios/rebuild/ has the right ones."""

import pytest

from support.program import walfault


@pytest.mark.parametrize(
    ("rule", "finding"),
    [
        ("duplicate insert table=journal", "one too many in the rebuilt table"),
        ("drop insert table=journal", "missing from the rebuilt table"),
        ("set row to new.k=oops", "is of a row that the rebuilt table"),
        ("drop relation", "its table was never described"),
        ("drop commit nth=2", "another transaction is still open"),
        ("cut after commit nth=2", "the stream ended early"),
    ],
)
def test_a_fault_in_the_stream_fails_the_step(run_scenario, rule, finding):
    result = run_scenario(f"""
        steps:
          - rule: {rule}
          - {{rebuild: pgoutput, within: 90s}}
    """)
    assert result.returncode == 1
    assert finding in result.stdout


def test_one_wrong_value_is_shown_with_both_sides(run_scenario):
    result = run_scenario("""
        steps:
          - rule: set insert table=journal to new.k=oops
          - {rebuild: pgoutput, within: 90s}
    """)
    assert result.returncode == 1
    assert 'differs in column "k"' in result.stdout
    assert 'rebuilt:   "oops"' in result.stdout


def test_a_mode_that_never_came_into_play_is_no_pass(run_scenario):
    result = run_scenario("""
        steps:
          - {rebuild: pgoutput, within: 90s, options: {proto_version: 2, streaming: on}}
    """)
    assert result.returncode == 3
    assert "nothing was streamed" in result.stdout


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("rebuild: wal2jsno", 'did you mean "wal2json"'),
        ("{rebuild: pgoutput, transactions: 3}", "from 10 to 10000"),
        ("{rebuild: pgoutput, seed: -1}", "from 0 to 4294967295"),
    ],
)
def test_a_bad_step_is_refused(tmp_path, step, message):
    (tmp_path / "case.yaml").write_text(f"steps:\n  - {step}\n")
    result = walfault("run", "--check", tmp_path / "case.yaml")
    assert result.returncode == 2
    assert message in result.stdout + result.stderr
