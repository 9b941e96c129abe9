"""The parts of the language that the library's own scenarios do not show to work."""

import json

import pytest

from support.postgres import postgres_bin
from support.program import walfault


def test_a_matrix_runs_each_combination(run_scenario):
    result = run_scenario("""
        matrix: {limit: [1s, 2s], claim: [1s]}
        publisher: {settings: {wal_sender_timeout: "${limit}"}}
        steps:
          - sql: show wal_sender_timeout
            returns: ${claim}
    """)
    assert result.returncode == 1
    assert [(each["name"], each["status"]) for each in result.report["scenarios"]] == [
        ("case[limit=1s,claim=1s]", "passed"),
        ("case[limit=2s,claim=1s]", "failed"),
    ]


def test_a_step_runs_only_on_its_versions(run_scenario):
    result = run_scenario("""
        steps:
          - {sql: select 1 / 0, postgres: "<14"}
          - {sql: select 'ran', save: mark, postgres: ">=14"}
          - {sql: "select '${mark}'", returns: ran}
    """)
    assert result.returncode == 0


@pytest.mark.parametrize(
    ("head", "reason"),
    [
        ("requires: {postgres: '>=99'}", "needs PostgreSQL >=99, and this is"),
        ("requires: {plugins: [test_decoding, nosuch]}", "needs the output plugin nosuch"),
        ("requires: {settings: [wal_level, nosuch]}", "needs the setting nosuch"),
        ("requires: {programs: [pg_waldump, nosuch]}", "needs the program nosuch"),
        ("subscriber: {postgres: 99}", "99"),
        ("about: It has nothing to try.", "no step applies to PostgreSQL"),
    ],
)
def test_a_skip_states_its_reason_and_is_no_pass(run_scenario, head, reason):
    result = run_scenario(head + "\nsteps: [{sql: select 1, postgres: 13}]")
    assert result.returncode == 3
    assert result.report["skipped"] == 1
    assert reason in result.stdout


def test_sessions_block_and_keep_their_database(run_scenario):
    result = run_scenario("""
        steps:
          - {sql: select pg_advisory_lock(1), session: a, database: template1}
          - {sql: select pg_advisory_lock(1), session: b, database: template1, blocks: true}
          - {sql: select pg_advisory_unlock(1), session: a, returns: true}
          - {sql: "select current_database(), pg_advisory_unlock(1)", session: b,
             returns: [template1, true]}
    """)
    assert result.returncode == 0


def test_a_slow_reader_cannot_make_nothing_seem_to_come(run_scenario):
    result = run_scenario("""
        steps:
          - sql: create table t (id int); create publication p for table t
          - slot: s
          - sql: insert into t values (1)
          - {read: s, publication: p, per_row: 500ms}
          - expect: [begin, relation, insert, nothing]
    """)
    assert result.returncode == 1
    assert 'got:      {"type":"commit"' in result.stdout


def test_a_file_from_windows_reads_like_a_clean_one(tmp_path):
    text = "About: Café\nSteps:\n  - SQL: |\n      select 'é'\n\n    Returns: é\n"
    (tmp_path / "CASE.YML").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    result = walfault("run", tmp_path, "--pg", postgres_bin(), "--json", tmp_path / "out")
    assert result.returncode == 0, result.stdout
    assert json.loads((tmp_path / "out").read_text())["passed"] == 1


def test_text_that_looks_like_a_reference_stays_text(run_scenario):
    result = run_scenario("""
        matrix: {name: [x]}
        publisher: {settings: {my.note: "${$}{name}"}}
        steps:
          - {sql: show my.note, save: kept}
          - {sql: "select length('${kept}'), '${kept}'", returns: [7, "${$}{name}"]}
          - {exec: 'echo "${$}{NOTE:?}"', env: {NOTE: "(${kept}"}, save: printed}
          - {exec: "true", prints: "${printed}"}
    """)
    # Only the last step is wrong: what came to stand there is checked too, and is no regex.
    assert result.returncode == 2
    assert result.stdout.startswith("MISTAKE  case") and "case.yaml:7: " in result.stdout
    assert "(${name}" in result.stdout


def test_names_stay_text_in_sql(run_scenario):
    result = run_scenario(r"""
        matrix:
          name: ['a''b; --', 'C é,%s']
        steps:
          - sql: create table "q""${name}" ("c""${name}" int); create user "q""${name}" superuser
            at: [publisher, subscriber]
          - sql: create publication "q""${name}" for all tables
          - slot: s
          - subscribe: q"${name}
            publication: q"${name}
            user: q"${name}
            with: {slot_name: plain}
          - sql: insert into "q""${name}" values (1)
            session: q"${name}
          - same: q"${name}
          - read: s
            publication: q"${name}
            user: q"${name}
          - expect: [begin, relation, insert, commit]
          - subscribe: other
            publication: p
            with: {'a") --': "'); --"}
            fails: '42601 unrecognized subscription parameter: "a"\) --"'
          - read: \${name}
            fails: 42704 does not exist
          - slot: q"${name}
    """)
    assert [each["line"] for each in result.report["scenarios"]] == [25, 25]
    assert result.stdout.count("contains invalid character") >= 2
