"""Runs the pages on the proxy from top to bottom, with free ports in place of the usual ones."""

import contextlib
import os
import re
import shutil
import subprocess

import pytest

from support.manual import blocks_to_run, command_lines
from support.postgres import postgres_bin, reserve_port
from support.program import PATIENCE, ROOT, WALFAULT, wait_until, walfault
from support.tls import PASSWORD

pytestmark = pytest.mark.manual


class Terminal:
    """Commands share one output, and one of them at a time may run in the background."""

    def __init__(self, folder):
        self.path = folder / "output"
        self.path.touch()
        self.job = None
        self.commands = 0
        self.failures = 0
        self.environment = os.environ | {
            "PATH": f"{WALFAULT.parent}:{postgres_bin()}:{os.environ['PATH']}",
            "PGUSER": "postgres",
            "PGDATABASE": "postgres",
            "PGPASSWORD": PASSWORD,
            "no_proxy": "localhost",
        }

    def output(self):
        return self.path.read_text()

    def start(self, command):
        with self.path.open("a") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            shell = ["sh", "-c", f"exec {command}"]
            return subprocess.Popen(shell, cwd=self.path.parent, env=self.environment, **streams)

    def run(self, command):
        self.commands += 1
        if command == "kill %1":
            self.close()
        elif command.endswith("&"):
            before = self.output()
            self.job = self.start(command.removesuffix("&"))
            wait_until(lambda: self.output() != before, "the proxy to start")
        else:
            self.failures += self.start(command).wait(PATIENCE) != 0

    def expect(self, line):
        """Three dots stand for any text, and a number of several digits for any number."""
        pattern = re.sub(r"\d{2,}|0/\w+", r"[\\dA-F/]+", re.escape(line))
        pattern = pattern.replace(re.escape("..."), ".*")
        wait_until(lambda: re.search(pattern, self.output()), f"{line} in:\n{self.output()}")

    def close(self):
        if self.job:
            self.job.terminate()
            assert self.job.wait(PATIENCE) == 0, self.output()


COMMANDS = {
    "proxy.md": blocks_to_run("docs/proxy.md", "sh"),
    "control.md": blocks_to_run("docs/control.md", "sh"),
    "tls.md": blocks_to_run("docs/tls.md", "sh"),
}


@pytest.mark.parametrize("page", COMMANDS)
def test_each_command_does_what_its_page_shows(page, secure, server, tmp_path):
    shutil.copy(secure.certificates / "root.crt", tmp_path)
    upstream = secure.server if page == "tls.md" else server
    with (
        reserve_port() as listen,
        reserve_port() as control,
        contextlib.closing(Terminal(tmp_path)) as terminal,
    ):
        ports = {"5432": upstream.port, "6432": listen.getsockname()[1]}
        ports["8474"] = control.getsockname()[1]
        text = (ROOT / "docs" / page).read_text()
        text = re.sub("|".join(ports), lambda usual: str(ports[usual[0]]), text)
        shown_failures = 0
        for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
            if language == "json":
                (tmp_path / "proxies.json").write_text(block)
                continue
            for line in block.replace("\\\n", "").splitlines():
                (terminal.run if language == "sh" else terminal.expect)(line)
                shown_failures += bool(re.match(r"\w+: error:|FATAL", line))
    assert terminal.commands == len(command_lines(*COMMANDS[page]))
    assert terminal.failures == shown_failures, terminal.output()
    if page == "proxy.md":
        assert re.search(r"logs `(.*?)`", text)[1] in server.log()


def test_every_option_is_on_the_page():
    options = set(re.findall(r"^  (--[\w-]+)", walfault("proxy", "--help").stdout, re.MULTILINE))
    table = (ROOT / "docs/proxy.md").read_text().split("## Options")[1].split("## ")[0]
    assert set(re.findall(r"--[a-z][\w-]+", table)) == options
