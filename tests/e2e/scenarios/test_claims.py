"""A false claim fails with exit 1, and the output says where, what was expected and what came."""

import re
import textwrap

import pytest

from support.program import walfault

STREAM = """
- sql: create table t (id int primary key, v text); create publication p for table t
- slot: s
- sql: insert into t values (1, 'a'), (2, 'b')
- read: s
  publication: p
"""
PAIR = """
- sql: create table t (id int primary key, v text)
  at: [publisher, subscriber]
- sql: create publication p for table t
"""
REPEATED = (
    STREAM
    + """\
- expect: txn
- read: s
  publication: p
- expect: txn
- read: s
  publication: p
- finding: repeated
"""
)

# The last step of each is the false one. After it come the things that the output has to show.
CLAIMS = {
    "sql returns": (
        "- sql: values (1, 'a b'), (2, null)\n  returns: [[1, a b], [2, '']]",
        'expected: [[1, "a b"], [2, ""]]',
        'got:      [[1, "a b"], [2, null]] (2 rows)',
    ),
    "sql succeeds": (
        "- sql: [select 1, select * from nosuch, select 3]",
        "expected: success of statement 2",
        'got:      42P01 ERROR:  relation "nosuch" does not exist',
        "publisher log:",
    ),
    "sql fails": ("- sql: select 1 / 0\n  fails: 23505", "the error 23505", "got:      22012"),
    "sql fails with a text": (
        "- sql: select 1 / 0\n  fails: 22012 division by one",
        "with text that matches /division by one/",
        "division by zero",
    ),
    "sql blocks": ("- sql: select 7\n  blocks: true", "the statement to block", "got:      7"),
    "sql does not block": (
        """
        - sql: select pg_advisory_lock(1)
          session: holder
        - sql: select 1
        - sql: select pg_advisory_lock(1)
          within: 1s
        """,
        "no answer within 1s; it waits on Lock/advisory",
    ),
    "until": (
        "- until: select 41\n  returns: 42\n  within: 100ms",
        "expected: 42, within 100ms",
        "got:      41, at the last try",
    ),
    "a run after dots": (
        STREAM + "- sql: insert into t values (3)\n- expect: [..., insert count=3]\n  within: 1s",
        "insert count=3 (item 2 of 2)",
    ),
    "same, under settings that round": (
        """
        - sql: [create table t (v float8), alter system set extra_float_digits = -10]
          at: [publisher, subscriber]
        - sql: insert into t values (1.0000001)
        - sql: insert into t values (1.0000002)
          at: subscriber
        - restart: publisher
        - restart: subscriber
        - same: t
          within: 1s
        """,
        "only on the publisher: (1.0000001)",
    ),
    "slot": ("- slot: s\n- slot: s", 'replication slot "s" already exists'),
    "read": ("- read: nosuch", "the stream to start", 'slot "nosuch" does not exist'),
    "read fails": (
        STREAM + "- read: s\n  publication: p\n  fails: 55006",
        "got:      the stream started",
    ),
    "expect a value": (
        STREAM + "- expect: [begin, relation, insert new.v=z]",
        "expected: insert new.v=z (item 3 of 3)",
        '"new":{"id":"1","v":"a"}',
        'differs:  new.v=z, but it is "a"',
        "proxy log",
    ),
    "expect early in a long stream": (
        STREAM + "- sql: insert into t select generate_series(3, 500)\n"
        "- expect: [txn, begin, insert count=100, commit]",
        "last events taken from the slot s:",
        '"new":{"id":"98",',
    ),
    "expect a count": (
        STREAM + "- expect: [begin, relation, insert count=3]",
        'got:      2 of them, then {"type":"commit"',
        "differs:  the type, which is commit and not insert",
    ),
    "expect ahead": (
        STREAM + "- expect: [..., commit]\n- sql: delete from t\n"
        '- log: \'"type":"commit"\'\n  at: proxy\n  count: 2\n'
        "- expect: [..., update]\n  within: 100ms",
        "got:      4 other events, then nothing within 100ms",
    ),
    "expect a transaction": (
        STREAM + "- expect: txn table=u new.id=2 new.w=1",
        "in which no message matches",
        '"new":{"id":"2","v":"b"}}\n  differs:  table=u, but it is public.t\n'
        "  differs:  new.w=1, but this insert has none\n",
    ),
    "expect nothing": (STREAM + "- expect: nothing", 'got:      {"type":"begin"'),
    "expect closed": (
        STREAM + "- sql: select pg_terminate_backend(active_pid) from pg_replication_slots\n"
        "- expect: [..., closed code=none]",
        "the stream ended, with 57P01",
    ),
    "ack": (
        STREAM + "- rule: cut before delete\n- sql: delete from t\n- expect: [..., closed]\n"
        "- ack: begin",
        "cannot acknowledge, since the stream has ended",
        '"cut before delete": matched 1, fired 1',
    ),
    "subscribe": (
        "- sql: create table t (); create publication p for table t\n"
        "- subscribe: sub\n  publication: p",
        'relation "public.t" does not exist',
    ),
    "same": (
        PAIR + "- sql: insert into t values (1, 'here')\n"
        "- sql: insert into t values (1, 'there')\n  at: subscriber\n"
        "- same: t\n  within: 100ms",
        "only on the publisher: (1,here)",
        "only on the subscriber: (1,there)",
    ),
    "log": ("- log: database system is ready\n  within: 100ms", "got:      0 such lines"),
    "log since": (
        """
        - sql: select 1 / 0
          fails: 22012
        - sql: select 1
          label: later
        - log: division by zero
          since: later
          within: 100ms
        """,
        """1 line in the publisher's log since "later" that matches""",
        'there is one before "later"',
    ),
    "log, nearly and elsewhere": (
        """
        - consumer: c
          run: echo division by 0; echo done
        - log: done
          at: c
        - sql: select 1 / 0
          fails: 22012
        - sql: table nosuch
          fails: 42P01
        - log: ^division by \\d+
          within: 100ms
        """,
        'there is one with "at: c"',
        "the nearest line is\n",
        "22012 ERROR:  division by zero\n    ",
    ),
    "stays": (
        "- sql: create sequence n\n- stays: select nextval('n') < 4\n  for: 5min",
        "expected: true, for 300s",
        "got:      false, after ",
    ),
    "stays, with an error": ("- stays: table nosuch\n  for: 1s", "42P01", ", at the first try"),
    "caught_up": (
        PAIR + "- subscribe: sub\n  publication: p\n- rule: delay commit\n"
        "- sql: insert into t values (1)\n- caught_up: sub\n  within: 300ms",
        "expected: sub to apply all up to ",
        "got:      it has reached only ",
    ),
    "finding": (
        REPEATED + "- finding: repeated\n  of: other\n  within: 100ms",
        'expected: 1 finding "repeated" of the slot "other", within 100ms',
        'repeated on slot "s": 1 transaction',
    ),
    "no finding": (REPEATED + "- finding: none", "expected: no finding"),
    "diagnosis": (
        STREAM + "- diagnosis: server-busy\n  within: 100ms",
        'expected: 1 diagnosis "server-busy", within 100ms',
        "got:      none at all",
    ),
    "log again": (
        "- sql: select 1 / 0\n  fails: 22012\n- log: by zero\n- log: by zero\n  within: 100ms",
        "expected: 2 lines in the publisher's log that match /by zero/",
        "got:      1 such line",
    ),
    "log count": (
        "- sql: select 1 / 0\n  fails: 22012\n- log: ERROR\n  count: 0",
        "exactly 0 lines",
        "the last being\n",
    ),
    "start fails": ("- stop: publisher\n- start: publisher\n  fails: true", "got:      it started"),
    "start": (
        "- slot: s\n- sql: alter system set wal_level = replica\n- stop\n- start",
        "expected: the server to start",
        'logical replication slot "s" exists',
    ),
    "exec": (
        "- exec: printf out; echo err >&2; exit 4",
        "got:      it exited with code 4\n  stdout:\n    out\n  stderr:\n    err",
    ),
    "exec ends": ("- exec: [sleep, '600']\n  within: 100ms", "it is still running after 100ms"),
    "exec prints": ("- exec: echo one\n  prints: [one, two]", "a line that matches /two/"),
    "consumer exits": (
        "- consumer: c\n  run: echo bye; exit 3\n- consumer: c\n  exits: KILL",
        "expected: it was killed by signal 9",
        "output of c:\n    bye",
    ),
    "consumer prints": (
        "- consumer: c\n  run: echo hello\n- log: goodbye\n  at: c",
        "1 line in the c's log",
    ),
}


@pytest.mark.parametrize("name", CLAIMS)
def test_false_claim(run_scenario, name):
    steps, *shown = CLAIMS[name]
    lines = ["steps:", *textwrap.dedent(steps).strip().splitlines()]
    number = max(i for i, line in enumerate(lines, 1) if line.startswith("- "))
    result = run_scenario("\n".join([*lines, "- sql: select 'never reached'"]))
    assert result.returncode == 1
    assert f"case.yaml:{number}: " in result.stdout
    assert f" {number} | {lines[number - 1]}\n" in result.stdout
    for text in shown:
        assert text in result.stdout
    assert result.stdout.endswith("0 passed, 1 failed\n")
    assert result.report["scenarios"][0]["line"] == number


def test_a_rule_that_never_fired_gives_no_verdict(run_scenario):
    result = run_scenario(f"steps:\n- rule: drop delete{STREAM}- expect: txn")
    assert result.returncode == 3
    assert 'case.yaml:2: the rule "drop delete" never fired' in result.stdout
    assert result.report["inconclusive"] == 1


def test_a_false_claim_outranks_an_idle_rule(run_scenario):
    result = run_scenario("steps:\n- rule: drop delete\n- sql: select 1\n  returns: 2")
    assert result.returncode == 1
    assert '"drop delete": matched 0, fired 0' in result.stdout


def test_a_misspelt_key_is_refused_before_anything_runs(run_scenario):
    result = run_scenario("steps:\n- sql: select 1\n  retruns: 1")
    assert (result.returncode, result.stdout) == (2, "")
    assert 'case.yaml:3: unknown key "retruns"; did you mean "returns"?' in result.stderr


def test_a_server_that_cannot_start_gives_no_verdict(run_scenario):
    result = run_scenario("publisher: {settings: {wal_sender_timeot: 1s}}\nsteps: [sql: select 1]")
    assert result.returncode == 3
    assert re.search("unrecognized configuration parameter.*wal_sender_timeot", result.stdout)


SUBSCRIBED = PAIR + "- subscribe: sub\n  publication: p\n"


def test_tables_are_the_same_in_any_time_zone(run_scenario):
    steps = (
        SUBSCRIBED.replace("v text", "v timestamptz") + "- sql: insert into t values (1, now())\n"
    )
    text = f"publisher: {{settings: {{timezone: Asia/Tokyo}}}}\nsteps:{steps}- same: t"
    assert run_scenario(text).returncode == 0


def test_equal_tables_prove_nothing_while_the_proxy_holds_changes(run_scenario):
    held = """
- rule: delay begin for=5min
- sql: [insert into t values (1), delete from t]
- log: rule 1 .* hit begin
  at: proxy
- same: t
  within: 2s
"""
    result = run_scenario(f"steps:{SUBSCRIBED}{held}")
    assert (result.returncode, "still has more to deliver" in result.stdout) == (3, True)


@pytest.mark.parametrize("command", ["run", "verify"])
def test_a_report_never_overwrites_a_yaml_file(tmp_path, command):
    (tmp_path / "mine.yaml").write_text("steps: [sql: select 1]")
    result = walfault(command, "--junit", "mine.yaml", "--", "true", cwd=tmp_path)
    assert (result.returncode, "would overwrite mine.yaml" in result.stderr) == (2, True)
    assert (tmp_path / "mine.yaml").read_text() == "steps: [sql: select 1]"
