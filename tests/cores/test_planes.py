"""Depthwise layers that run a channel at a time, in the emulator."""

from dataclasses import replace

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.base.arrays import INT8
from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.common.planes import SHAPES
from onert_py.cores.table import TARGETS, device_target
from onert_py.export.emulator import Firmware
from onert_py.export.planning import device_image
from onert_py.graph import Activation
from tests.cores.sweep import convolution, crowded, hard_inputs, hard_layer, sweep
from tests.support.exported import needs_tools
from tests.support.layers import pick
from tests.support.models import Graph, build_model
from tests.support.separable_networks import five_by_five, mobilenet_v2
from tests.support.small_networks import Network
from tests.support.table import SEEDS, assert_matches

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
        if each.lowered.overlap_offset is not None
        else each
        for k, each in enumerate(exported.compiled.stages)
    ]
    return crowded(replace(exported, compiled=replace(exported.compiled, stages=tuple(stages))))


@pytest.mark.parametrize("core", ["cortex-m0", "rv32imc"])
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
    kernels = sweep(list(sliding_layers(30)), "cortex-m4", layout=with_odd_gaps, ram=1 << 22)
    assert {"om_dsp_sliding_relu", "om_dsp_sliding_signed"} <= kernels


def test_a_small_model_takes_a_kernel_for_each_filter_only_with_a_budget():
    def kernels(network, **room):
        image = device_image(LoadedModel(network).main(), replace(device_target("rv32imc"), **room))
        return {call.kernel for call in image.calls() if "_planes_" in call.kernel}

    assert kernels(five_by_five()) == set()
    assert kernels(five_by_five(), spare_flash=1 << 16) == {"om_rv32_planes_5x5", "om_rv32_planes_5x5_by_2"}
    assert kernels(mobilenet_v2()) == {"om_rv32_planes_3x3", "om_rv32_planes_3x3_by_2"}


def test_the_esp32s_strips_hold_several_rows_exactly_wherever_the_output_starts():
    sweep([*sliding_layers(12), *plane_layers(2)], "esp32", layout=with_odd_gaps)


@pytest.mark.slow
@pytest.mark.parametrize(("core", "flags"), [("cortex-m3", "-O2"), ("cortex-m0", "-O0"), ("rv32imc", "-Os")])
def test_other_builds_are_exact(core, flags):
    sweep(list(plane_layers(12)), core, ["-Werror", flags], with_odd_gaps, spare_flash=1 << 20)


def padded_chain(rng):
    """Depthwise layers that overlap one another in the arena, some behind a PAD that folds into them."""
    net = Network(INT8, int(rng.integers(26, 34)), int(rng.integers(26, 34)), pick(rng, 1, 3))
    net.conv((3, 3), pick(rng, 3, 6, 8, 12))
    for stride in rng.permutation([1, 1, 1, 2]).tolist():
        taps, same = pick(rng, 3, 3, 3, 5), rng.random() < 0.3
        if not same:
            net.pad([[0, 0], *rng.integers(0, taps // 2 + 1, (2, 2)).tolist(), [0, 0]])
        net.conv((taps, taps), 1, Activation.NONE, stride=stride, same=same, depthwise=True)
    return build_model(Graph(net.ops, [net.input], [net.last]))


@pytest.mark.slow
@pytest.mark.parametrize("core", ["cortex-m4", "rv32imc", "esp32"])
def test_chains_are_exact_whole_by_rows_and_in_steps(core, tmp_path):
    rng = np.random.default_rng(SEEDS)
    roomy = {"ram": 1 << 16, "spare_flash": 1 << 20, "wait_states": 5}
    for options in [{"ram": 1 << 16}, {"ram": "min"}, {"ram": 1 << 16, "step_work": 40_000}, roomy]:
        model = padded_chain(rng)
        program = LoadedModel(model).main()
        image, runs = (
            device_image(program, replace(device_target(core), **options)),
            hard_inputs(rng, program.inputs),
        )
        for inputs, result in zip(runs, Firmware(image, TARGETS[core], tmp_path).run(runs), strict=True):
            assert_matches(result.outputs, Interpreter(model, backend="numpy").run(*inputs))
