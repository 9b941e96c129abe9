"""Standbys, labels, closed sessions and the audit's steps, where the library does not show them."""

import subprocess

import pytest

from support.program import ROOT, walfault

STANDBY = "servers: {standby: {standby_of: publisher}}\n"


def test_a_standby_that_lags_fails_the_wait(run_scenario):
    result = run_scenario(
        STANDBY
        + """steps:
        - sql: select pg_wal_replay_pause()
          at: standby
        - until: select pg_get_wal_replay_pause_state()
          at: standby
          returns: paused
        - sql: create table t ()
        - replayed: standby
          within: 100ms
        """
    )
    assert result.returncode == 1
    assert "its replay is paused" in result.stdout


def test_a_chain_of_standbys_and_a_program_that_follows_the_failover(run_scenario):
    result = run_scenario("""
        publisher: {settings: {work_mem: 5MB, max_connections: 50}}
        servers:
          first: {standby_of: publisher, settings: {work_mem: 6MB}}
          Second-One: {standby_of: first}
        steps:
          - sql: create table t (id int); insert into t values (1)
          - replayed: second-one
          - sql: select id, current_setting('work_mem'), current_setting('max_connections') from t
            at: second-one
            returns: [1, 6MB, 50]
          - sql: select slot_name from pg_replication_slots
            at: first
            returns: second_one
          - exec: echo $PGPORT
            save: port
          - promote: first
            takes_over: true
          - exec: psql -XAtp ${port} -c 'insert into t values (2)' -c 'show cluster_name'
            prints: ^first$
          - same: t
            at: second-one
          - sql: select count(*) from t
            at: publisher
            returns: 1
          - same: t
            at: first
    """)
    assert result.returncode == 2
    assert "case.yaml:25: this would compare the first with itself" in result.stdout


def test_the_standby_scenarios_on_the_newest_version():
    command = [ROOT / "ci/matrix", "--install", "18"]
    installed = subprocess.run(command, capture_output=True, text=True, check=False)
    if installed.returncode == 3:
        pytest.skip(installed.stderr.strip())
    options = [f"--pg={installed.stdout.strip()}", "--strict", "-j1"]
    names = [
        "--filter=standby-decoding",
        "--filter=standby-subscription",
        "--filter=failover-repeats",
    ]
    result = walfault("run", ROOT / "scenarios/standby", *options, *names)
    assert result.returncode == 0, result.stdout + result.stderr


def test_a_label_that_is_repeated_moves(run_scenario):
    result = run_scenario("""
        steps:
          - &divide {sql: select 1 / 0, fails: 22012, label: divide}
          - &once {log: by zero, since: divide, count: 1}
          - *divide
          - *once
          - {log: by zero, count: 2}
          - {sql: select 1, label: left-out, postgres: 99}
          - {log: by zero, since: left-out, count: 0}
    """)
    assert result.returncode == 0


def test_closing_a_blocked_session_does_not_wait_for_it(run_scenario):
    result = run_scenario("""
        steps:
          - {sql: select pg_advisory_lock(1), session: holder}
          - {sql: select pg_advisory_lock(1), session: waiter, blocks: true}
          - close: waiter
          - close: holder
          - close: holder
    """)
    assert result.returncode == 2
    assert 'case.yaml:6: the session "holder" is not open on the publisher' in result.stdout


@pytest.mark.parametrize("verb", ["finding", "diagnosis"])
def test_no_report_of_a_slot_that_was_never_streamed_gives_no_verdict(run_scenario, verb):
    result = run_scenario(f"""
        steps:
          - {{slot: s, plugin: pgoutput}}
          - {{read: s, publication: p}}
          - {{{verb}: none, of: s}}
          - {{{verb}: none, of: z}}
    """)
    assert result.returncode == 3
    assert 'case.yaml:5: the slot "z" has not been streamed' in result.stdout
