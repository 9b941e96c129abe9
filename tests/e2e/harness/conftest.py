import functools
import subprocess

import pytest

from support.postgres import unprivileged_folder
from support.program import ROOT


@functools.cache
def find_image():
    built = subprocess.run([ROOT / "ci/test-image"], stdout=subprocess.PIPE, text=True, check=True)
    return built.stdout.strip()


@pytest.fixture(scope="session")
def image():
    return find_image() or pytest.skip("Docker does not answer")


@pytest.fixture
def home():
    """A folder that an ordinary user owns, with an empty tmp for TMPDIR."""
    with unprivileged_folder() as folder:
        folder.chmod(0o755)
        (folder / "tmp").mkdir()
        (folder / "tmp").chmod(0o1777)
        yield folder
