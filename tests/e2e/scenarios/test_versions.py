"""What differs between releases of PostgreSQL."""

import subprocess

import pytest

from support.postgres import postgres_bin, unprivileged_folder
from support.program import ROOT, walfault
from support.runs import PASSING

ODD_NAMES = r"""
steps:
  - sql: create table t (id int primary key)
    at: [publisher, subscriber]
  - sql: insert into t values (1); create publication "p\q" for table t
  - subscribe: 'a\b, with a name that is longer than the 63 bytes that the server keeps'
    publication: 'p\q'
    with: {slot_name: s}
  - same: t
"""


def test_a_position_is_the_same_in_either_spelling(run_scenario):
    result = run_scenario(r"""
        steps:
          - {sql: "select '0/1A2B'::pg_lsn", returns: 0/00001A2B}
          - sql: do $$ begin raise log 'from 0/00001A2B to 1/00000000, on 1/02'; end $$
          - log: from 0/1A2B to 1/0, on 1/02$
          - log: from 0/00001A2B to
          - {log: 'LOG:  from (\S+)', save: start}
          - {exec: 'echo ${start} 0/01000000', prints: ^0/1A2B 0/1000000$}
          - {sql: do $$ begin raise 'at 0/00001A2B'; end $$, fails: P0001 at 0/1A2B}
          - {sql: "select '0/1A2B'::pg_lsn", returns: 0/00001A2C}
    """)
    assert (result.returncode, result.report["scenarios"][0]["line"]) == (1, 9)


def test_an_untested_version_gets_one_note(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.yaml").write_text(PASSING)
    with unprivileged_folder() as folder:
        folder.chmod(0o755)
        for program in postgres_bin().iterdir():
            (folder / program.name).symlink_to(program)
        (folder / "postgres").unlink()
        (folder / "postgres").write_text(
            '#!/bin/sh\n[ "$1" = --version ] && echo "postgres (PostgreSQL) 99.1" && exit\n'
            f'exec {postgres_bin()}/postgres "$@"\n'
        )
        (folder / "postgres").chmod(0o755)
        result = walfault("run", tmp_path, "--pg", folder, env={"XDG_CACHE_HOME": folder})
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stderr.count("PostgreSQL 99 is newer than any version") == 1


@pytest.mark.parametrize("major", ["14", "18"])
def test_odd_names_stream_or_the_release_is_named_as_the_cause(tmp_path, major):
    command = [ROOT / "ci/matrix", "--install", major]
    installed = subprocess.run(command, capture_output=True, text=True, check=False)
    if installed.returncode == 3:
        pytest.skip(installed.stderr.strip())
    (tmp_path / "a.yaml").write_text(ODD_NAMES)
    result = walfault("run", tmp_path, "--pg", installed.stdout.strip())
    is_explained = "quotes the backslash wrongly" in result.stdout
    assert result.returncode == (3 if is_explained else 0), result.stdout
