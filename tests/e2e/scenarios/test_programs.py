"""The verbs exec and consumer."""

import re
from pathlib import Path

import pytest

from support.program import wait_until


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_exec(run_scenario, tmp_path):
    result = run_scenario("""
        steps:
          - rule: fail before query match=doomed code=57P01
          - exec: psql -XAtc 'select 6 * 7'
            save: answer
          - exec: psql -X "$WALFAULT_DSN" -c "select 'doomed'"
            exits: any
            prints: FATAL
          - exec: psql -XAt -c 'create table only_there ()'
            at: subscriber
          - sql: select ${answer}, count(*) from only_there
            at: subscriber
            returns: [42, 0]

          - sql: select $$a b; 'c' $(touch spliced)$$
            save: awkward
          - exec: [printf, '<%s>', '${awkward}', '']
            save: listed
          - exec: printf '<%s><>' "$VALUE" >"$WALFAULT_STATE_DIR/kept"
            env: {VALUE: '${awkward}'}
          - exec: cat "$WALFAULT_STATE_DIR/kept"; echo noise >&2
            save: kept
          - exec: [test, '${listed}', =, '${kept}']
          - exec: [test, '${listed}', =, "<a b; 'c' $(touch spliced)><>"]

          - exec: test -f "$WALFAULT_SCENARIO_DIR/case.yaml" && test -f case.yaml && exit 9
            exits: 9
          - exec: kill $$
            exits: sigterm
    """)
    assert result.returncode == 0
    assert not (tmp_path / "spliced").exists()


def test_consumer_is_signalled_and_started_again(run_scenario):
    start = """
          - consumer: tail
            run: [pg_recvlogical, --dbname=postgres, --slot=s, --start, -n, -s1, -f-]"""
    result = run_scenario(f"""
        steps:
          - sql: create table t (id int)
          - slot: s
            plugin: test_decoding
          - rule: drop ack {start}
          - sql: insert into t values (1)
          - log: 'id\\[integer\\]:(\\d+)'
            at: tail
            save: id
          - log: '"type":"ack"'
            at: proxy
            within: 30s
          - consumer: tail
            signal: KILL
            exits: KILL
          - until: select not active from pg_replication_slots {start}
          - log: 'id\\[integer\\]:${{id}}'
            at: tail
            count: 2
    """)
    assert result.returncode == 0


def test_children_get_the_signal_and_do_not_outlive_the_scenario(run_scenario, tmp_path):
    result = run_scenario("""
        steps:
          - exec: sleep 600 & echo $! >>pids
          - consumer: family
            run: |
              trap '' TERM USR1
              sleep 600 & echo $! $$ >>pids
              /usr/bin/python3 -uc 'if True:
                import signal, time
                signal.signal(signal.SIGUSR1, lambda *_: print("heard"))
                print("listening")
                while True: time.sleep(0.05)' &
              wait
          - log: listening
            at: family
          - consumer: family
            signal: USR1
          - log: heard
            at: family
    """)
    assert result.returncode == 0
    pids = (tmp_path / "pids").read_text().split()
    assert len(pids) == 3
    wait_until(lambda: not any(map(is_running, pids)))


def test_a_consumer_that_fails_unnoticed_fails_the_scenario(run_scenario):
    result = run_scenario("""
        steps:
          - consumer: c
            run: printf "$WALFAULT_DSN"; exit 5
          - log: postgresql
            at: c
    """)
    assert result.returncode == 1
    assert "case.yaml:2: c exited with code 5, and no step expected that" in result.stdout
    assert re.search(r"postgresql://postgres:\*\*\*@127.0.0.1:\d+/postgres", result.stdout)


def test_a_missing_program_gives_no_verdict(run_scenario):
    result = run_scenario("steps: [exec: [no-such-program]]")
    assert result.returncode == 3
    assert 'cannot find a program "no-such-program"' in result.stdout


SHUTS_DOWN = "trap 'exit 7' TERM; echo ready; while :; do sleep 0.05; done"


@pytest.mark.parametrize(
    ("signal", "claim", "status"), [("TERM", 7, 0), ("TERM", "TERM", 1), ("KILL", 137, 0)]
)
def test_a_signal_is_judged_by_the_program_and_not_its_shell(
    run_scenario, tmp_path, signal, claim, status
):
    (tmp_path / "program").write_text(SHUTS_DOWN)
    result = run_scenario(f"""
        steps:
          - {{consumer: c, run: sh program 2>&1}}
          - {{log: ready, at: c}}
          - {{consumer: c, signal: {signal}, exits: {claim}}}
    """)
    assert result.returncode == status


def test_a_scenario_may_fill_a_disk_on_purpose(run_scenario):
    result = run_scenario("steps: [{consumer: c, run: 'env echo x >/dev/full', exits: 1}]")
    assert result.returncode == 0


def test_each_line_of_a_consumer_runs(run_scenario):
    assert run_scenario('steps: [{consumer: c, run: "pwd\\nexit 4", exits: 4}]').returncode == 0


def test_a_line_of_output_goes_on_after_a_nul(run_scenario):
    result = run_scenario(r"""
        steps:
          - {exec: printf 'one\0two\n', prints: two$}
          - {exec: printf 'three\0four\342\200\256five\n'; exit 1}
    """)
    assert result.report["scenarios"][0]["line"] == 3
    assert r"three\x00four\xe2\x80\xaefive" in result.stdout
