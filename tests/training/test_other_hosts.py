"""The kernels of the hosts that this CPU may not be give the very bits of its own."""

import re
from pathlib import Path

import numpy as np
import pytest

from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.host.core import host_target
from onert_py.executor.extension import instruction_sets
from onert_py.kernels.lowerings import lower
from onert_py.training import OMTrainingContext
from onert_py.training.programs import Training
from tests.support.images import SOURCES, Image, built_for_arm, built_for_x86, run_here
from tests.training.nets import Net, everything

pytestmark = pytest.mark.skipif("avx2" not in instruction_sets(), reason="they are compared with AVX2")


def neon(folder):
    return built_for_arm(folder, SOURCES / "training_neon.c")


def avx512vnni(folder):
    source = folder / "lanes.c"
    source.write_text(re.sub("#pragma .*", "", (SOURCES / "training_avx512.c").read_text()))
    flags = ["-O0", "-mavx2", f"-I{SOURCES}"]
    return built_for_x86(folder, *flags, "-include", Path(__file__).with_name("avx512_on_avx2.h"), source)


def steps():
    wide = Net(1, 4, 5, 3)
    wide.dense(wide.pool("MAX", wide.depthwise(wide.conv(wide.conv(wide.x, 19), 115, taps=(1, 2)))), 11)
    for net, optimizer in ((everything(), "adam"), (wide, "sgd")):
        training = Training(LoadedModel(net.model()), OMTrainingContext(optimizer=optimizer))
        yield from (*training.sample(from_inputs=True).steps, *training.update().steps)


@pytest.mark.parametrize("emulated", [neon, avx512vnni])
def test_the_same_bits(emulated, tmp_path):
    other, rng, kernels = emulated(tmp_path), np.random.default_rng(0), set()
    with other.process:
        for step in steps():
            ours, theirs = (lower(step, host_target(isa)) for isa in ("avx2", emulated.__name__))
            if not any(re.fullmatch("om_train_.*_avx2", getattr(call, "kernel", "")) for call in ours.calls):
                continue
            # Few values, so that a max pool finds its output among its inputs.
            values = {x: (rng.integers(0, 5, x.shape) * 0.7).astype(x.dtype) for x in step.operands}
            results = []
            for run, lowered in ((run_here, ours), (other, theirs)):
                memory = run(image := Image(lowered, values, guard=0xA7))
                results.append(memory[: image.scratch].tobytes())
            assert results[0] == results[1], step.kernel.__name__
            kernels.add(step.kernel)
    assert len(kernels) == 14
