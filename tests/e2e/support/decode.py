"""A running `walfault decode`, whose output a test can wait for."""

import json
import subprocess

from support.program import PATIENCE, WALFAULT, wait_until


class Decode:
    def __init__(self, folder, arguments, **options):
        folder.mkdir()
        self.out, self.err = folder / "stdout", folder / "stderr"
        with self.out.open("w") as out, self.err.open("w") as err:
            options = {"stdin": subprocess.PIPE, "stdout": out, "stderr": err} | options
            self.process = subprocess.Popen([WALFAULT, "decode", *arguments], **options)

    def events(self, count=0):
        """The complete lines so far, once there are at least `count`."""
        wait_until(lambda: self.out.read_text().count("\n") >= count, f"{count} events")
        return [json.loads(line) for line in self.out.read_text().split("\n")[:-1]]

    def notes(self, count=0):
        wait_until(lambda: self.err.read_text().count("\n") >= count, f"{count} lines on stderr")
        return self.err.read_text().split("\n")[:-1]

    def press_enter(self):
        """Returns the line that answers it."""
        before = len(self.notes(1))
        self.process.stdin.write(b"\n")
        self.process.stdin.flush()
        return self.notes(before + 1)[before]

    def wait(self):
        return self.process.wait(PATIENCE)

    def close(self):
        with self.process:
            self.process.kill()
