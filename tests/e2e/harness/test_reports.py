"""One run with every verdict and awkward text, read back by real readers of each format."""

import json
import re
import subprocess
from xml.etree import ElementTree

import pytest

from support.browser import look_at
from support.program import ROOT, walfault
from support.runs import FAILING, IDLE_RULE, PASSING, SKIPPED, write_files

AWKWARD_NAME = "<img src=x>&\"' # TODO \x1b[31m\nok 9"
SHOWN_NAME = "<img src=x>&\"' # TODO \\x1b[31m\\x0aok 9"
AWKWARD = r"""
    steps:
      - sql: create table "<b>t" (v text); create publication p for table "<b>t"
      - slot: s
      - read: s
        publication: p
      - rule: duplicate insert match=</div><script>
      - sql: insert into "<b>t" values ('</div><script>x</script>]]>' || chr(27) || chr(65535))
      - expect: [begin, relation, insert, insert, commit]
      - exec: printf '</pre><u>\033[2J\377\nok 8\nBail out!\n'; exit 1
"""
LOST_ACK = """
    steps:
      - sql: create table orders (id int primary key); create publication p for table orders
      - slot: s
      - read: s
        publication: p
      - sql: do $$ begin for i in 1..300 loop insert into orders select i; commit; end loop; end $$
      - rule: drop ack times=1
      - sql: insert into orders values (-1)
      - expect: [..., insert new.id=-1, commit]
      - ack: commit
      - sql: select 'the claim'
        returns: that fails
"""

DROPPED = """
    steps:
      - sql: |
          create table t (id int primary key);
          create publication p for table t
      - slot: s
      - rule: drop txn nth=1
      - rule: duplicate insert
      - read: s
        publication: p
      # A comment is no part of a step.
      - sql: insert into t values (1)
      - sql: insert into t values (2)
      - expect: [begin, relation, insert new.id=1]
"""


def run_in(folder, *flags):
    return walfault("run", "suite", "-j3", *flags, cwd=folder)


def check_terminal(result):
    assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f]", result.stdout + result.stderr)
    assert f"FAIL  {SHOWN_NAME} (" in result.stdout
    assert result.stdout.endswith("1 passed, 2 failed, 1 skipped, 1 inconclusive\n")


def check_json(report):
    scenarios = report.pop("scenarios")
    assert report == {"passed": 1, "failed": 2, "skipped": 1, "inconclusive": 1}
    assert [(one["name"], one["status"], one.get("line")) for one in scenarios] == [
        ("lost-ack", "failed", 11),
        (AWKWARD_NAME, "failed", 9),
        ("idle", "inconclusive", 1),
        ("passing", "passed", None),
        ("skipped", "skipped", None),
    ]


def check_junit(root):
    counts = [root.find("testsuite").get(key) for key in ("tests", "failures", "errors", "skipped")]
    assert counts == ["5", "2", "1", "1"]
    cases = {case.get("name"): case for case in root.iter("testcase")}
    assert {name: [child.tag for child in case] for name, case in cases.items()} == {
        "lost-ack": ["failure"],
        SHOWN_NAME.replace("\\x0a", " "): ["failure"],
        "idle": ["error"],
        "passing": [],
        "skipped": ["skipped"],
    }
    assert (cases["lost-ack"].get("classname"), cases["lost-ack"].get("line")) == (
        "walfault.run.acks",
        "11",
    )
    assert "the claim" in cases["lost-ack"][0].text
    assert ">=99" in cases["skipped"][0].get("message")
    assert "</pre><u>\\x1b[2J\\xff" in "".join(root.itertext())


def check_page(page):
    assert page.title == "2 failed, 1 inconclusive, 1 passed, 1 skipped"
    assert [is_open for _, is_open in page.outcomes] == [True, True, True, False, False]
    assert page.outcomes[1][0].startswith("<img src=x>&\"'")
    assert page.index == [[name, name] for name, _ in page.outcomes[:3]]
    assert not {"img", "script", "u"} & set(page.tags)
    assert "insert <b>t v=</div><script>x</script>]]>\\x1b" in page.text
    assert page.onFirstScreen == [".message", ".keys .failure", ".plot circle"]
    drawing = page.drawings[0]
    failing = [row["text"] for row in drawing.rows if "failing" in row["classes"]]
    assert failing == ["sql: select 'the claim'\nreturns: that fails"]
    assert re.fullmatch(r"ack 0/\w+: dropped by drop ack times=1", drawing.keys[0][1])
    assert drawing.gaps > 0 and len(drawing.rows) < 450
    assert [row["arrow"] for row in drawing.rows if row["fate"]] == [["consumer", "proxy"]]
    assert ["publisher", "consumer"] in [row["arrow"] for row in drawing.rows]
    assert set(drawing.heights) == {"sent", "acknowledged"}


def test_every_report_tells_the_same_and_text_stays_text(tmp_path):
    files = {
        "acks/lost-ack.yaml": LOST_ACK,
        f"other/{AWKWARD_NAME}.yaml": AWKWARD,
        "other/idle.yaml": IDLE_RULE,
        "other/passing.yaml": PASSING,
        "other/skipped.yaml": SKIPPED,
    }
    write_files(tmp_path / "suite", files)
    result = run_in(tmp_path, "--junit", "r.xml", "--json", "r.json", "--html", "r.html")
    assert result.returncode == 1, result.stderr
    check_terminal(result)
    check_json(json.loads((tmp_path / "r.json").read_text()))
    check_junit(ElementTree.parse(tmp_path / "r.xml").getroot())
    check_page(*look_at(tmp_path, "r.html"))


def test_the_reports_of_a_finding(tmp_path):
    flags = ["--only", "kill", "--fail-fast", "-j2", "--html", "r.html", "--junit", "r.xml"]
    consumer = ["env", "-u", "PYTHONUNBUFFERED", "A=<i> b", ROOT / "examples/python/ack_first.py"]
    result = walfault("verify", *flags, "--", *consumer, cwd=tmp_path)
    assert result.returncode == 1, result.stdout + result.stderr
    (failure,) = ElementTree.parse(tmp_path / "r.xml").iter("failure")
    assert "never reached the sink" in failure.get("message")
    (page,) = look_at(tmp_path, "r.html")
    assert page.title == "Failed: the consumer lost changes"
    assert page.terms["Consumer"].startswith("env -u PYTHONUNBUFFERED 'A=<i> b' ")
    assert page.drawings[0].parties == ["publisher", "consumer", "sink"]
    assert page.onFirstScreen == [".message", ".keys .guilty", ".keys .failure", ".plot circle"]
    assert ["kill", "rows", "broken"] in [cell[:3] for cell in page.grid]
    assert f"with {sum(cell[3] for cell in page.grid)} fault" in page.terms["Tried"]
    assert "skipped" not in page.text and "Faults not tried" in page.text
    assert list(ElementTree.parse(tmp_path / "r.xml").iter("skipped"))


def test_a_dropped_transaction_is_drawn_as_dropped_and_steps_are_whole(tmp_path):
    write_files(tmp_path / "suite", {"dropped.yaml": DROPPED})
    assert run_in(tmp_path, "--html", "r.html").returncode == 1
    capture = ROOT / "tests/captures/incidents/locked-small.pcap"
    assert walfault("decode", capture, "--html", "d.html", cwd=tmp_path).returncode == 1
    page, diagnosis = look_at(tmp_path, "r.html", "d.html")
    assert diagnosis.title == "1 slot in trouble"
    rows = page.drawings[0].rows
    steps = [row["text"] for row in rows if "step" in row["classes"]]
    assert steps[0].splitlines()[1:] == [
        "  create table t (id int primary key);",
        "  create publication p for table t",
    ]
    assert steps[4] == "read: s\npublication: p"
    words = r"begin|relation|insert|commit"
    messages = [
        (found[0], row["arrow"][1], row["fate"])
        for row in rows
        if row["arrow"] and (found := re.search(words, row["text"]))
    ]
    assert messages[:6] == [
        *((word, "proxy", "dropped by drop txn nth=1") for word in words.split("|")),
        ("begin", "consumer", None),
        ("insert", "consumer", "hit by duplicate insert"),
    ]


def test_prove_reads_the_tap(tmp_path):
    files = {f"{AWKWARD_NAME}.yaml": AWKWARD, "b.yaml": IDLE_RULE, "c.yaml": PASSING}
    write_files(tmp_path / "suite", files | {"d.yaml": SKIPPED})
    result = run_in(tmp_path, "--tap")
    assert result.returncode == 1
    (tmp_path / "r.tap").write_text(result.stdout)
    command = ["prove", "--exec", "cat", tmp_path / "r.tap"]
    summary = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    assert "Failed 2/4 subtests" in summary and "less 1 skipped subtest: 1 okay" in summary
    assert "Parse errors" not in summary


@pytest.mark.parametrize(
    ("text", "flags", "code", "reason"),
    [
        ("stepz: []", [], 2, "stepz"),
        (PASSING, ["--shard", "2/2"], 3, "shard 2/2 is empty"),
        (PASSING, ["--pg", "99"], 3, "PostgreSQL 99 is not installed"),
    ],
)
def test_the_reports_of_a_run_that_never_began_say_why(tmp_path, text, flags, code, reason):
    write_files(tmp_path, {"suite/a.yaml": text, "r.xml": "all passed"})
    reports = ["--junit", "r.xml", "--json", "r.json", "--html", "r.html"]
    assert run_in(tmp_path, *flags, *reports).returncode == code
    (error,) = ElementTree.parse(tmp_path / "r.xml").iter("error")
    assert reason in error.get("message")
    assert json.loads((tmp_path / "r.json").read_text())["inconclusive"] == 1
    assert reason in (tmp_path / "r.html").read_text()


def test_files_of_one_name_stay_apart_in_junit_also_across_shards(tmp_path):
    paths = ["east/acks/a.yaml", "west/acks/a.yaml", "west/acks/a.yml", "west/b/a.yaml"]
    write_files(tmp_path / "suite", dict.fromkeys(paths, SKIPPED))

    def names(*flags):
        run_in(tmp_path, "--junit", "r.xml", *flags)
        cases = ElementTree.parse(tmp_path / "r.xml").iter("testcase")
        return [f"{case.get('classname')} {case.get('name')}" for case in cases]

    ends = ["east.acks a", "west.acks a", "west.acks a (2)", "west.b a"]
    assert names() == [f"walfault.run.{end}" for end in ends]
    assert names("--shard", "1/4") == ["walfault.run.east.acks a"]


def test_a_report_that_cannot_be_written_is_no_pass(tmp_path):
    write_files(tmp_path, {"suite/a.yaml": PASSING})
    early = run_in(tmp_path, "--junit", "missing/r.xml")
    assert (early.returncode, early.stdout) == (3, "")
    assert "cannot write missing/r.xml: No such file" in early.stderr

    late = run_in(tmp_path, "--junit", "/dev/full", "--html", "r.html")
    assert late.returncode == 3
    assert "cannot write /dev/full: No space left on device" in late.stderr
    assert "1 passed" in (tmp_path / "r.html").read_text()

    write_files(tmp_path, {"suite/a.yaml": FAILING})
    assert run_in(tmp_path, "--json", "/dev/full").returncode == 1
