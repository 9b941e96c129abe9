import contextlib

import pytest

from support.control import Control, Upstream


@pytest.fixture
def start_control(tmp_path):
    started = []

    def start(*arguments, **options):
        started.append(Control(tmp_path / f"control-{len(started)}", arguments, **options))
        return started[-1]

    yield start
    for control in started:
        print(control.stop())


@pytest.fixture
def control(start_control):
    return start_control()


@pytest.fixture
def upstream():
    with contextlib.closing(Upstream()) as listening:
        yield listening


@pytest.fixture
def ends(control, upstream):
    """Both ends of a connection through the plain proxy p."""
    return upstream.connect_through(control.create("p", upstream.port))
