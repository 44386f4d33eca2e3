import pytest

from onert_py.cores.host.instruction_sets import INSTRUCTION_SETS
from onert_py.executor.extension import instruction_sets
from tests.support import images
from tests.support.vectors import Tester


@pytest.fixture(scope="session")
def emulated_arm(tmp_path_factory):
    arm = images.emulated_arm(tmp_path_factory.mktemp("arm"))
    with arm.process:
        yield arm


@pytest.fixture(scope="session")
def emulated_x86(tmp_path_factory):
    x86 = images.emulated_x86(tmp_path_factory.mktemp("x86"))
    with x86.process:
        yield x86


@pytest.fixture(params=[name for name, isa in INSTRUCTION_SETS.items() if not isa.extends])
def tester(request):
    return _tester(request, request.param)


@pytest.fixture
def amx_tester(request):
    return _tester(request, "amx")


def _tester(request, name):
    if name in instruction_sets():
        return Tester(INSTRUCTION_SETS[name], images.run_here)
    if name == "avx2":
        pytest.skip("this CPU lacks avx2")
    emulator = request.getfixturevalue("emulated_arm" if name.startswith("neon") else "emulated_x86")
    return Tester(INSTRUCTION_SETS[name], emulator)
