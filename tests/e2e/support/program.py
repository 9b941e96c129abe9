"""The binary under test, and the one way to wait."""

import os
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
WALFAULT = Path(os.environ.get("WALFAULT", ROOT / "build/sanitize/walfault")).resolve()

# Only a failing test waits this long, so it is generous enough for a loaded machine.
PATIENCE = int(os.environ.get("WALFAULT_TEST_PATIENCE", "90"))


def walfault(*arguments, env=None, **options):
    """Runs the binary to its end. `env` is added to the environment."""
    options = {"text": True, "timeout": PATIENCE * 2} | options
    environment = os.environ | {name: str(value) for name, value in (env or {}).items()}
    command = [options.pop("program", WALFAULT), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, env=environment, check=False, **options)


def wait_until(condition, what="the condition"):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return value
