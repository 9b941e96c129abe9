import json

import pytest

import manifest
from support.program import WALFAULT
from support.verify import RUN


@pytest.fixture
def play(run_scenario, tmp_path):
    """play(consumer, *faults, **keys) runs one `trial` step. A name stands for a test consumer."""

    def run(consumer, *faults, **keys):
        command = consumer if " " in consumer else [str(RUN), consumer]
        trial = {"consumer": command, "directory": ".", "faults": faults, "history": "trial.jsonl"}
        trial |= {key.replace("_", "-"): value for key, value in keys.items()}
        if "workload" not in keys:
            trial.setdefault("parts", ["warm-up", "rows"])
        result = run_scenario(json.dumps({"steps": [{"trial": trial}]}))
        if result.returncode < 2 and "strict" not in keys:
            again = manifest.recheck(WALFAULT, tmp_path / "trial.jsonl")
            assert again.status == result.returncode, again.output
        return result

    return run
