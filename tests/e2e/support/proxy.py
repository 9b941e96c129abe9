"""A running `walfault proxy`."""

import json
import re
import signal
import subprocess

from support.program import PATIENCE, WALFAULT, wait_until


class Proxy:
    def __init__(self, folder, upstream, rules, listen="0", arguments=(), log=False, **options):
        folder.mkdir()
        wrapper = options.pop("wrapper", [])
        self.status = 0
        self.notes_path = folder / "stderr"
        self.log_path = folder / "log.jsonl"
        command = [WALFAULT, "proxy", "--listen", listen, "--upstream", upstream, *arguments]
        command += [f"--rule={rule}" for rule in rules]
        command += ["--log", self.log_path] if log else []
        with self.notes_path.open("w") as notes:
            self.process = subprocess.Popen([*wrapper, *command], stderr=notes, **options)
        self.port = int(self.wait_for_note(r"listening on \S+:(\d+),")[1])

    def notes(self):
        return self.notes_path.read_text()

    def wait_for_note(self, pattern):
        wait_until(
            lambda: re.search(pattern, self.notes()) or self.process.poll() is not None,
            f"the proxy to say {pattern!r}",
        )
        found = re.search(pattern, self.notes())
        assert found, self.notes()
        return found

    def records(self):
        """The complete lines of --log."""
        return [json.loads(line) for line in self.log_path.read_text().split("\n")[:-1]]

    def kill(self):
        self.process.kill()
        self.stop(status=-signal.SIGKILL)

    def stop(self, status=None):
        """Ends the proxy, which must exit with 0 or `status`, and returns all that it said."""
        self.status = self.status if status is None else status
        self.process.terminate()
        assert self.process.wait(PATIENCE) == self.status, self.notes()
        return self.notes()
