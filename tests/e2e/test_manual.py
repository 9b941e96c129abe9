"""The manual is short enough, names all that it should, and shows no command that nothing runs."""

import ast
import os
import re
import shlex
import shutil

import pytest

from support.manual import blocks_to_run, fenced_blocks
from support.program import ROOT, walfault

WORDS_MAX = 30_000
MANUAL = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
# The commands in performance.md are long measurements, and its figures come from running them.
PAGES = [page for page in MANUAL if page.name != "performance.md"]
PAGES += [ROOT / "examples/README.md", ROOT / "tests/consumers/README.md"]
SCRIPTS = [ROOT / "ci/support/follow-manual", ROOT / "ci/bare"]


def name_of(page):
    return str(page.relative_to(ROOT))


def quoted_in(*pages):
    """Returns each piece of code that stands in a sentence or a table."""
    text = "".join(page.read_text() for page in pages)
    prose = re.sub(r"^```.*?^```", "", text, flags=re.MULTILINE | re.DOTALL)
    return {" ".join(code.split()) for code in re.findall(r"`([^`]+)`", prose)}


def test_the_manual_stays_under_its_limit():
    words = {page.name: len(page.read_text().split()) for page in MANUAL}
    assert sum(words.values()) < WORDS_MAX, words


def blocks_that_tests_run():
    for source in ROOT.glob("tests/e2e/*/test_*.py"):
        text = source.read_text()
        for node in ast.walk(ast.parse(text if "_to_run" in text else "")):
            if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("_to_run"):
                arguments = [ast.literal_eval(argument) for argument in node.args]
                yield from ((arguments[0], block) for block in blocks_to_run(*arguments))


def blocks_that_scripts_run():
    for script in SCRIPTS:
        calls = re.findall(
            r"^[^#\n]*\b(?:follow|shell_block) (\S+) (\d+)", script.read_text(), re.M
        )
        for page, number in calls:
            yield page, blocks_to_run(page, "sh")[int(number) - 1]


def can_be_run(language, text):
    looks_like_a_command = re.search(r"^(\$|walfault|sudo|docker) |^ci/", text, re.MULTILINE)
    return language not in ("text", "json") or looks_like_a_command


def test_something_runs_each_block_of_commands():
    shown = {
        (name_of(page), text)
        for page in PAGES
        for language, text in fenced_blocks(page)
        if can_be_run(language, text)
    }
    assert shown - {*blocks_that_tests_run(), *blocks_that_scripts_run()} == set()


@pytest.mark.manual
@pytest.mark.parametrize(
    "command", sorted(code for code in quoted_in(*PAGES) if re.match(r"walfault \w+ ", code))
)
def test_a_command_in_a_sentence_works(command, tmp_path):
    shutil.copy(ROOT / "tests/captures/v1-basic.pcap", tmp_path / "incident.pcap")
    # ci/test and ci/matrix play every bundled scenario, so here it only has to be found.
    only_check = ["--check"] if command.startswith("walfault run --filter") else []
    result = walfault(*shlex.split(command)[1:], *only_check, cwd=tmp_path)
    assert result.returncode == 0, result.stderr


def test_each_script_that_is_named_exists():
    quoted = quoted_in(*MANUAL, *PAGES)
    scripts = {code.split()[0] for code in quoted if re.match(r"(ci|bench)/\w", code)}
    assert scripts and [name for name in scripts if not os.access(ROOT / name, os.X_OK)] == []


@pytest.mark.parametrize("command", ["verify", "run", "decode"])
def test_every_option_is_named(command):
    options = re.findall(r"^  (?:(-\w), )?(--[\w-]+)", walfault(command, "--help").stdout, re.M)
    text = "".join(page.read_text() for page in MANUAL)
    named = {"--help", *re.findall(r"(?<![\w-])--?[\w-]+", text)}
    assert options and [long for short, long in options if not {short, long} & named] == []


def test_every_built_in_table_is_described():
    source = (ROOT / "harness/verify/model/workload/builtin.c").read_text()
    tables = set(re.findall(r"create table (?:if not exists )?(wf_[\w.]+)", source))
    assert tables and tables <= quoted_in(ROOT / "docs/workload.md")


def choices_for(run_scenario, event):
    """Returns the words that walfault offers in place of a wrong event or field."""
    steps = f"[slot: s, read: s, expect: {event}, exec: 'echo ${{{event}.zzzzzzzzzz}}']"
    refusal = run_scenario(f"steps: {steps}", "--check").stderr
    return set(re.search(r"The choices are: (.*)", refusal)[1].split(", "))


def test_every_field_that_a_scenario_can_use_is_listed(run_scenario):
    no_events = {"row", "data", "txn", "any", "...", "nothing", "closed"}
    never_read = {"ack", "copy", "query", "connect"}
    events = choices_for(run_scenario, "zzzzzzzzzz") - no_events - never_read
    section = (ROOT / "docs/scenarios.md").read_text().split("### Fields of events")[1]
    listed = {event: set() for event in events}
    for left, right in re.findall(r"^\| (.*) \| (`.*) \|$", section.split("\n## ")[0], re.M):
        named = set(re.findall(r"`(\w+)`", left))
        for event in events - named if left.startswith("Every event") else named:
            listed[event] |= set(re.findall(r"`([\w.]+)`", right))
    assert listed == {event: choices_for(run_scenario, event) for event in events}
