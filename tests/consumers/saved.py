"""One saved history for each wrong consumer, and one of its closest twin in the same trial.

Every CI run judges them again, which takes seconds. `bench/verify --save-histories` records them.
"""

import re
import subprocess
import tempfile
from pathlib import Path

from manifest import FOLDER, ROOT, Case

SAVED = FOLDER / "histories"


def path_of(case: Case, which: str) -> Path:
    name = re.sub(r"[^\w.]+", "-", case.consumer.removeprefix("tests/consumers/programs/"))
    return SAVED / f"{name}.{case.advice or 'finding'}.{which}.jsonl"


def store(source: Path, target: Path) -> None:
    """Leaves out the folders that a consumer's traceback names."""
    text = source.read_text().replace(f"{ROOT}/", "").replace(f"{tempfile.gettempdir()}/", "")
    target.write_text(text)


def save(walfault: Path, case: Case, found: dict[str, str]) -> bool:
    """`found` is a finding or advice of the JSON report. Returns whether the twin passed."""
    twin = case.replay_for_twin(Path(found["replay"]))
    twin.write_text(twin.read_text() + "      history: twin.jsonl\n")
    with twin.with_suffix(".txt").open("w") as output:
        if subprocess.call([walfault, "run", twin], stdout=output, stderr=output):
            return False
    SAVED.mkdir(exist_ok=True)
    store(Path(found["history"]), path_of(case, "wrong"))
    store(twin.with_suffix(".jsonl"), path_of(case, "twin"))
    return True
