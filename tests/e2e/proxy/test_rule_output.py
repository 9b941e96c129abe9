"""Where rules come from, and what the proxy says and logs about them."""

import re
import shlex

import psycopg2
import pytest

from support.manual import block_to_run
from support.program import walfault
from support.runs import code_blocks
from support.watch import watch


def refusal(*arguments):
    result = walfault("proxy", "--listen", "0", "--upstream", "127.0.0.1:1", *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    return result.stderr


def test_a_bad_rule_is_refused_at_start():
    assert refusal("--rule", "drop ack", "--rule", "cut after comit nth=3") == (
        'walfault: --rule: unknown target "comit"; did you mean "commit"?\n'
        "  cut after comit nth=3\n"
        "            ^^^^^\n"
    )


def test_a_bad_file_is_refused_with_its_line(tmp_path):
    rules = tmp_path / "rules"
    rules.write_text("# faults\ndrop ack\ndelay \x1b[2J\n")
    assert f'{rules}:3: unknown target "\\x1b[2J"' in refusal("--rules", rules)
    assert "No such file" in refusal("--rules", tmp_path / "absent")


def test_rules_apply_in_the_order_given(published, start_proxy, stream, tmp_path):
    rules = tmp_path / "rules"
    rules.write_bytes(
        "\ufeff# From Windows\r\n\r\nSET insert new.id=2 TO new.id=3  # second\r\n".encode()
    )
    published.sql("insert into t values (1), (7)")
    arguments = ["--rule", "set insert nth=1 to new.id=2", "--rules", rules]
    proxy = start_proxy("duplicate insert new.id=3", "drop delete", arguments=arguments)
    assert watch(stream(proxy.port), "commit") == "begin relation 3 3 7 commit"
    assert proxy.stop().endswith(
        'rule 1 "set insert nth=1 to new.id=2": matched 2, fired 1\n'
        'rule 2 "SET insert new.id=2 TO new.id=3": matched 1, fired 1\n'
        'rule 3 "duplicate insert new.id=3": matched 1, fired 1\n'
        'rule 4 "drop delete": matched 0, fired 0\n'
    )


def test_each_connection_and_fault_gets_a_line(published, start_proxy, stream):
    published.sql("insert into t values (1)")
    proxy = start_proxy("cut after insert")
    watch(stream(proxy.port, application_name="a\x1b[2J"), "commit")
    lines = re.sub(r"0/[0-9A-F]{2,}|(?<=\.1:)\d+", "N", proxy.stop()).splitlines()
    assert [line for line in lines if line.startswith("conn")] == [
        'conn 1: from 127.0.0.1:N, logical replication, user "postgres", '
        f'database "{published.name}", app "a\\x1b[2J"',
        'conn 1: streaming slot "s" from 0/0',
        'conn 1: rule 1 "cut after insert" hit insert on public.t at N',
        "conn 1: closed by the proxy",
    ]


def test_the_log_has_each_event_as_it_arrived(published, start_proxy, stream):
    published.sql("insert into t values (1, 'a'), (2, null)")
    proxy = start_proxy("set insert nth=1 to new.v=b", "duplicate row nth=1", "cut ack", log=True)
    client = stream(proxy.port)
    client.ack(client.events(6)[-1].lsn)
    assert watch(client, "commit") == "FIN"
    proxy.stop()
    records = [record for record in proxy.records() if record["type"] != "keepalive"]
    assert [(record["type"], record.get("new"), record.get("fault")) for record in records] == [
        ("begin", None, None),
        ("relation", None, None),
        ("insert", {"id": "1", "v": "a"}, "set insert nth=1 to new.v=b; duplicate row nth=1"),
        ("insert", {"id": "2", "v": None}, None),
        ("commit", None, None),
        ("ack", None, "cut ack"),
    ]
    assert records[-1]["flush"] == records[-2]["end_lsn"]
    assert {record["conn"] for record in records} == {1}
    assert all(re.fullmatch(r"\d{4}-.*T.*\.\d{6}Z", record["at"]) for record in records)


def test_the_text_of_a_query_is_never_written(db, start_proxy):
    proxy = start_proxy("delay any for=0", log=True)
    with pytest.raises(psycopg2.Error):
        db.connect(proxy.port).cursor().execute("alter role nobody password hunter2")
    assert "hunter2" not in proxy.stop() + proxy.log_path.read_text()
    assert "query" in [record["type"] for record in proxy.records()]


@pytest.mark.manual
def test_the_rules_in_the_manual_are_valid(start_proxy, tmp_path):
    examples = block_to_run("docs/rules.md", "rules")
    (tmp_path / "rules").write_text(examples)
    proxy = start_proxy(upstream="127.0.0.1:1", arguments=["--rules", tmp_path / "rules"])
    assert f"with {len(examples.splitlines())} rules" in proxy.notes()


@pytest.mark.manual
def test_the_first_command_of_the_rules_page(published, start_proxy, stream):
    rule = shlex.split(block_to_run("docs/rules.md", "sh"))[6:]
    proxy = start_proxy(arguments=rule)
    for number in range(4):
        published.sql("insert into t values (%s)", number)
    assert watch(stream(proxy.port), "FIN").endswith("begin 2 commit FIN")
    said = proxy.stop()
    for line in code_blocks("rules.md", "text")[0].splitlines():
        pattern = re.sub(r"\d{4,}|0/\w{2,}|localhost|shop", r"\\S+", re.escape(line))
        assert re.search(pattern, said), line
