"""The page of `verify`, made from saved histories and read in a browser."""

import html
import itertools
import re

import pytest

import saved
from support.browser import look_at
from support.program import walfault

EARLY_ACK = "examples-python-ack_first.py.finding.wrong"
PASSING = "examples-python-ack_first.py.finding.twin"
CRASH_LOOP = "messages.CrashesOnMessage.finding.wrong"
POWER_LOSS = "acks.AckAfter.power-loss.wrong"
SHOWN = [
    EARLY_ACK,
    PASSING,
    CRASH_LOOP,
    POWER_LOSS,
    "positions.ComparesText.finding.wrong",
    "applier-autocommit.finding.wrong",
]


def write_page(folder, name):
    history = saved.SAVED / f"{name}.jsonl"
    result = walfault("verify", "--recheck", history, "--html", f"{name}.html", cwd=folder)
    assert result.returncode in (0, 1), result.stderr
    return f"{name}.html"


def check_early_ack(page):
    assert page.title == "Failed: the consumer lost changes"
    assert page.terms["History"].endswith(f"{EARLY_ACK}.jsonl")
    assert page.terms["Promise"].startswith("at-least-once") and "stdout" in page.terms["Sink"]
    assert page.onFirstScreen == [".message", ".keys .guilty", ".keys .failure", ".plot circle"]
    (drawing,) = page.drawings
    story = [
        ("followed", "transaction 791.*wrote the 3 missing changes"),
        ("fault", "hold up the next delivery"),
        ("followed", "sent transaction 791.*holds the 3 missing changes"),
        ("guilty", "acknowledged 0/16392B8.*did the damage"),
        ("fault", "^The consumer was killed"),
        ("followed", "did not bring the 3 missing changes"),
        ("failure", "never reached the sink"),
    ]
    for (kind, text), (wanted, pattern) in zip(drawing.keys, story, strict=True):
        assert kind == wanted and re.search(pattern, text), text
    (guilty,) = (row for row in drawing.rows if "guilty" in row["classes"])
    assert guilty["arrow"] == ["consumer", "publisher"]
    assert drawing.rows[-2]["text"] == "The sink got 3 other changes of transactions 792 to 794."
    assert drawing.heights["stored"] < drawing.heights["acknowledged"] == drawing.heights["sent"]


def test_pages_of_each_kind_show_their_point_and_fit_a_phone(tmp_path):
    found = look_at(tmp_path, *(write_page(tmp_path, name) for name in SHOWN))
    pages = dict(zip(SHOWN, found, strict=True))
    check_early_ack(pages[EARLY_ACK])
    for page in found:
        marks = page.drawings[0].marks
        assert len(marks) == len(page.drawings[0].keys)
        assert all(right - left >= 16 for left, right in itertools.pairwise(marks))

    passing = pages[PASSING]
    assert passing.title == "Passed: at-least-once held"
    assert {kind for kind, _ in passing.drawings[0].keys} == {"fault"}
    assert passing.drawings[0].heights["stored"] == passing.drawings[0].heights["sent"]
    assert "ValueError: unexpected message" in pages[CRASH_LOOP].text
    assert re.search(r"first of \d+ exits", pages[CRASH_LOOP].text)
    assert pages[POWER_LOSS].title == "Passed: exactly-once held"
    assert pages[POWER_LOSS].outcomes[0][0].startswith("The promise broke when")


@pytest.mark.parametrize(
    ("name", "event"),
    [
        ("polls.Gets.finding", "consumed the slot"),
        ("positions.AcksPlusOne.finding", "acknowledged .* had not sent yet"),
        ("jobs.BookmarksFirst.finding", "started a stream at 0/"),
        ("positions.RowLsnAsKey.finding", "for a repeat, by its key"),
        ("durability.CommitsAsynchronously.finding", "server crashed"),
        ("refusals.DropsOnClientError.drops-refused", "acknowledged"),
        ("acks.AckAfter.power-loss", "was gone"),
        ("replays.TrustsTheSlot.finding", "The sink got 3 changes .* once too often"),
        ("applier-autocommit.finding", "sent the sink 1 change .* once too often"),
        ("streams.PublishesAtPrepare.finding", "never committed"),
        ("errors.RetriesLast.out-of-order", "after a newer change"),
        # These dropped the change unseen, so their ACKs are not to blame.
        ("positions.DropsOlderRows.finding", None),
        ("positions.SkipsUpToStoredEnd.finding", None),
        # The sink had the change when it was acknowledged.
        ("durability.RewritesOffset.finding", None),
        ("reconnects.StopsOnCleanEnd.finding", None),
    ],
)
def test_an_event_is_guilty_only_if_the_history_shows_it(tmp_path, name, event):
    page = (tmp_path / write_page(tmp_path, f"{name}.wrong")).read_text()
    guilty = [html.unescape(text) for text in re.findall(r'<li class="guilty">(.*)', page)]
    assert [bool(re.search(event or "", text)) for text in guilty] == [True] * bool(event), guilty
