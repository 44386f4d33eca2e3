"""Depthwise layers that run a channel at a time, in the emulator."""

from dataclasses import replace

import numpy as np
import pytest

from onert_py.base.arrays import INT8
from onert_py.cores.common.planes import SHAPES
from tests.cores.sweep import convolution, crowded, hard_layer, sweep
from tests.support.exported import needs_tools
from tests.support.layers import pick
from tests.support.table import SEEDS

pytestmark = needs_tools


def plane_layers(repeats):
    rng = np.random.default_rng(SEEDS)
    for height, width, stride in SHAPES * repeats:
        same = pick(rng, True, True, False)
        rows, columns = rng.integers(9, 13, 2) * stride + rng.integers(2, size=2)
        rows, columns = (rows, columns) if height > 1 else (1, columns + 21)
        image = [pick(rng, 1, 1, 2), int(rows), int(columns) + (not same) * width]
        taps = (height, width)
        if height == 1 and rng.random() < 0.5:
            image[1:], taps = image[:0:-1], taps[::-1]
        form = {"stride": stride, "same": same, "depthwise": True}
        yield hard_layer(rng, convolution((*image, pick(rng, 2, 3, 4, 5, 8)), taps, 1, **form), INT8)


def with_odd_gaps(exported):
    """Each output starts from 0 to 6 bytes earlier than it must, so often not at a whole pixel."""
    stages = [
        replace(each, lowered=replace(each.lowered, overlap_offset=each.lowered.overlap_offset + k % 7))
        for k, each in enumerate(exported.compiled.stages)
    ]
    return crowded(replace(exported, compiled=replace(exported.compiled, stages=tuple(stages))))


@pytest.mark.parametrize("core", ["cortex-m0", pytest.param("rv32imc", marks=pytest.mark.slow)])
def test_every_filter_is_exact_wherever_its_output_starts(core):
    kernels = sweep(list(plane_layers(5)), core, layout=with_odd_gaps, spare_flash=1 << 20)
    assert sum("_planes_" in kernel for kernel in kernels) == len(SHAPES)


def sliding_layers(count):
    rng = np.random.default_rng(SEEDS)
    for _ in range(count):
        height, width = rng.permutation([rng.integers(3, 10), pick(rng, 8, 9, 10, 11, 12, 19, 70)]).tolist()
        image = (pick(rng, 1, 1, 2), height, width, pick(rng, 2, 3, 4, 5, 9))
        yield hard_layer(rng, convolution(image, (3, 3), 1, depthwise=True), INT8)


def test_the_dsp_cores_slide_exactly_wherever_the_output_starts():
    kernels = sweep(list(sliding_layers(30)), "cortex-m4", layout=with_odd_gaps)
    assert {"om_dsp_sliding_relu", "om_dsp_sliding_signed"} <= kernels


def test_the_esp32s_strips_hold_several_rows_exactly_wherever_the_output_starts():
    sweep([*sliding_layers(12), *plane_layers(2)], "esp32", layout=with_odd_gaps)


@pytest.mark.slow
@pytest.mark.parametrize(("core", "flags"), [("cortex-m3", "-O2"), ("cortex-m0", "-O0"), ("rv32imc", "-Os")])
def test_other_builds_are_exact(core, flags):
    sweep(list(plane_layers(12)), core, ["-Werror", flags], with_odd_gaps, spare_flash=1 << 20)
