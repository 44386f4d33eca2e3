"""Channels with odd zero points, factors or biases run on the same kernels as their neighbours."""

from dataclasses import replace

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.base.arrays import INT8, UINT8
from onert_py.base.fixedpoint import INT32_MAX
from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.common.channels import FEW_CHANNELS
from onert_py.cores.table import TARGETS, device_target
from onert_py.export.emulator import Firmware
from onert_py.export.kernels import is_portable
from onert_py.export.planning import device_image
from tests.cores.sweep import convolution, dense, edge_geometries, hard_inputs, model_of, sweep
from tests.cores.test_layers import CORES
from tests.support import uneven_networks
from tests.support.exported import needs_tools
from tests.support.layers import CLAMPS, pick, random_layer
from tests.support.models import Op
from tests.support.table import SEEDS, assert_matches

pytestmark = needs_tools

# Factors near a simple fraction put many sums near a half.
FACTORS = (
    0.5,
    0.5 + 2**-24,
    2 / 3,
    0.75 - 2**-24,
    0.75,
    0.9,
    1 - 2**-24,
    1,
    1 + 2**-23,
    1.5,
    2,
    7.3,
    255,
    1e4,
)


def kernels_of(model, core, **target):
    image = device_image(LoadedModel(model).main(), device_target(core, **target))
    return [call.kernel for call in image.calls()]


def uneven_layer(rng, geometry, dtype):
    """Half of its channels have a large factor or are pruned. Weights are small, so not all outputs clamp."""
    layer = random_layer(rng, geometry, dtype, dtype, symmetric=dtype == INT8)
    x, weights, bias, y = layer.x, layer.weights, layer.bias, layer.y
    x.scale = y.scale = 2.0**-4
    by_channel = np.moveaxis(weights.data, geometry.channel_axis, 0)
    zero_points = np.broadcast_to(weights.zero_point, len(by_channel))
    for channel in np.flatnonzero(rng.random(len(by_channel)) < 0.5):
        if rng.random() < 0.25:
            weights.scale[channel] = 2.0 ** rng.uniform(-40, -25)
            bias.data[channel] = pick(rng, INT32_MAX, -INT32_MAX, 1 << 30, 0)
        else:
            weights.scale[channel], bias.data[channel] = pick(rng, *FACTORS), rng.integers(-50, 50)
            by_channel[channel] = zero_points[channel]
            by_channel[channel].flat[rng.integers(by_channel[channel].size)] += pick(rng, 1, 2)
    bias.scale = np.float32(x.scale) * weights.scale
    options = geometry.options | {"fused_activation_function": pick(rng, *CLAMPS, CLAMPS[0])}
    return Op(geometry.op, [x, weights, bias], [y], options)


def uneven_layers(count):
    rng = np.random.default_rng(SEEDS)
    geometries = [dense(600, 1, 40), convolution((1, 9, 9, 40), (3, 3), 1, depthwise=True)] * 2
    geometries += [convolution((1, 5, 5, 5), (3, 3), 3, depthwise=True)] * 2
    geometries += edge_geometries(rng, count)
    return [uneven_layer(rng, each, (INT8, INT8, UINT8)[k % 3]) for k, each in enumerate(geometries)]


@pytest.mark.parametrize("core", CORES)
def test_large_factors_and_pruned_channels_are_exact_on_the_cores_kernels(core):
    ops = uneven_layers(30)

    sweep(ops, core)

    calls = device_image(LoadedModel(model_of(ops, "tflite")).main(), device_target(core)).calls()
    assert {call.fallback for call in calls if is_portable(call.kernel)} <= {FEW_CHANNELS}


@pytest.mark.parametrize("core", CORES)
@pytest.mark.parametrize("factor", [0.7, 3])
def test_one_large_factor_changes_no_layers_kernel(core, factor):
    usual, uneven = (kernels_of(uneven_networks.with_one_factor(each), core) for each in (0.01, factor))

    assert [kernel for kernel in uneven if kernel != "om_apply_large_factors"] == usual


@pytest.mark.slow
@pytest.mark.parametrize(
    "target", [{"ram": "min"}, {"step_work": 50_000}, {"ram": 1 << 16, "flash": 1 << 19, "wait_states": 5}]
)
def test_large_factors_suit_every_schedule(target, tmp_path):
    model = uneven_networks.with_one_factor(3)
    program, reference = LoadedModel(model).main(), Interpreter(model, backend="numpy")
    image = device_image(program, replace(device_target("cortex-m4"), **target))
    runs = hard_inputs(np.random.default_rng(0), program.inputs)

    for inputs, result in zip(runs, Firmware(image, TARGETS["cortex-m4"], tmp_path).run(runs), strict=True):
        assert_matches(result.outputs, reference.run(*inputs))
    assert "om_apply_large_factors" in {call.kernel for call in image.calls()}


@pytest.mark.parametrize("core", CORES)
def test_circles_uint8_layers_need_no_portable_kernel(core):
    assert not any(map(is_portable, kernels_of(uneven_networks.circle_uint8(), core)))
