"""The scripts under ci/, on a machine whose packages are only pretended."""

import shutil
import subprocess

from support.program import ROOT

CI = ROOT / "ci"
BARE_MACHINE = """
install_packages() { echo "$@"; }
newest_major() { cat installed-major 2>/dev/null; }
"""


def test_a_recipe_gets_the_wal2json_of_a_server_that_is_yet_to_be_installed(tmp_path):
    shutil.copytree(CI, tmp_path / "ci")
    (tmp_path / "ci/packages.sh").write_text((CI / "packages.sh").read_text() + BARE_MACHINE)
    (tmp_path / "ci/build").write_text("#!/bin/sh\necho 15 >installed-major\n")
    (tmp_path / "bench").mkdir()
    (tmp_path / "bench/recipes.py").touch()
    command = [tmp_path / "ci/recipes", "pgcopydb"]
    installed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "postgresql-15-wal2json" in installed.split()
