"""Runs `walfault verify`."""

import json

import manifest
from support.program import ROOT, WALFAULT, walfault

RUN = ROOT / "tests/consumers/run"

# The first few trials only.
BRIEF = ("--budget", "0", "--large-rows", "20")


def verify(folder, *arguments, **options):
    """Runs in `folder`. The result has --json's data as `report`."""
    report = folder / "report.json"
    result = walfault("verify", "--json", report, *arguments, cwd=folder, **options)
    result.report = json.loads(report.exists() and report.read_text() or "null")
    print(result.stdout, result.stderr)
    manifest.check_saved_histories(WALFAULT, result.report or {}, folder)
    return result
