from pathlib import Path

import pytest

from onert_py.export import write_runtime
from tests.support.exported import CC, SANITIZERS, STRICT, call


@pytest.fixture(scope="session")
def runtime(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    write_runtime(folder, target="host", add=["float", "front-ends"])
    call([CC, *STRICT, "-c", "onert.c"], folder)
    source = Path(__file__).with_name("host_board.c")
    call([CC, *STRICT, *SANITIZERS, "-I.", source, "onert.o", "-lm", "-o", "board"], folder)
    return folder


@pytest.fixture
def plug(tmp_path):
    """Puts a command behind a port."""
    pytest.importorskip("termios")
    from tests.board.wire import Wire

    wires = []

    def plugged(*command):
        wires.append(Wire(tmp_path / f"port{len(wires)}", command))
        return wires[-1]

    yield plugged
    for wire in wires:
        wire.unplug()


@pytest.fixture
def board(runtime, plug):
    def started(memory=1 << 20, cycles_per_call=100, faulty_call=0, linked=()):
        return plug(runtime / "board", memory, cycles_per_call, faulty_call, *linked)

    return started
