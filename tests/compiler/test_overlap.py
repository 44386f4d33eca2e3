"""Each overlap offset, on the real kernel: an overlapping output equals one that does not overlap."""

from functools import cache

import numpy as np
import pytest

import tests.cases  # noqa: F401
from onert_py.base.arrays import aligned_zeros, round_up
from onert_py.compiler.configurer import Configurer
from onert_py.compiler.constants import ConstantPool
from onert_py.cores.table import device_target
from onert_py.executor.extension import instruction_sets
from onert_py.executor.packing import PackedConstants
from onert_py.formats import read_model
from onert_py.kernels.form import Scratch
from onert_py.kernels.lowerings import lower
from tests.support.images import call_kernel
from tests.support.table import ENTRIES, SEEDS, random_values

pytestmark = pytest.mark.skipif(not instruction_sets(), reason="the C core is not built")

WINDOWS = ["CONV_2D", "DEPTHWISE_CONV_2D", "AVERAGE_POOL_2D", "MAX_POOL_2D"]
WITH_OVERLAP_OFFSETS = [*WINDOWS, "FULLY_CONNECTED", "PAD", "PADV2"]


def leading_steps(entry, seeds):
    for seed in range(seeds):
        for step in Configurer(read_model(entry.draw(seed).model)).program().steps:
            lowered = lower(step, device_target())
            if lowered and lowered.overlap_offset is not None:
                yield step, lowered


@cache
def random_steps(op):
    """Steps of every type that the table of operator cases has, with its seeded random geometry."""
    return [found for entry in ENTRIES if entry.op == op for found in leading_steps(entry, 2 * SEEDS)]


def output_at(step, lowered, distance):
    """The output's bytes, when it starts `distance` before the input."""
    rng, x, y = np.random.default_rng(0), step.inputs[0], step.outputs[0]
    values = {t: random_values(rng, t.dtype, t.shape) if t.data is None else t.data for t in step.operands}
    arena, scratch = aligned_zeros(max(distance + x.nbytes, y.nbytes)), aligned_zeros(lowered.scratch_bytes)
    arena[distance : distance + x.nbytes] = values[x].reshape(-1).view(np.uint8)
    values |= {x: arena[distance:], y: arena}

    def address(operand):
        memory = (
            scratch[operand.offset :] if isinstance(operand, Scratch) else values.get(operand, operand.data)
        )
        return memory.ctypes.data

    pool, packed = ConstantPool(), PackedConstants()
    for call in lowered.calls:
        io = np.array([0 if each is None else address(each) for each in call.operands], np.uintp)
        assert call_kernel(call.kernel, packed.struct_address(pool.struct(call.params)), io.ctypes.data) == 0
    return arena[: y.nbytes].tobytes()


def survives(step, lowered, distance):
    apart = round_up(step.outputs[0].nbytes, 16)
    distance = round_up(distance, step.inputs[0].dtype.itemsize)
    return output_at(step, lowered, distance) == output_at(step, lowered, apart)


@pytest.mark.parametrize("op", WITH_OVERLAP_OFFSETS)
def test_an_output_at_its_overlap_offset_is_unharmed(op):
    assert len(random_steps(op)) >= SEEDS
    for step, lowered in random_steps(op):
        for spare in (0, 16):
            assert survives(step, lowered, lowered.overlap_offset + spare), step.params


@pytest.mark.parametrize("op", WITH_OVERLAP_OFFSETS)
def test_half_the_overlap_offset_is_often_too_little(op):
    long = [(step, lowered) for step, lowered in random_steps(op) if lowered.overlap_offset >= 8]

    harmed = [not survives(step, lowered, lowered.overlap_offset // 2) for step, lowered in long]

    assert sum(harmed) > len(long) / 3


def test_the_overlap_offsets_of_all_other_operators_hold():
    others = [entry for entry in ENTRIES if entry.op not in WITH_OVERLAP_OFFSETS]
    for entry in others:
        for step, lowered in leading_steps(entry, 1):
            assert survives(step, lowered, lowered.overlap_offset), entry
