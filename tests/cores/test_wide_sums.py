"""int16 layers whose sums need 64 bits run on the cores' own kernels, and are exact at the extremes."""

import numpy as np
import pytest

from onert_py.base.arrays import INT8, INT16, INT32, INT64, UINT8
from onert_py.export.kernels import is_portable
from tests.cores.sweep import convolution, dense, edge_geometries, sweep
from tests.cores.test_layers import CORES
from tests.support.exported import needs_tools
from tests.support.layers import CLAMPS, pick, random_layer
from tests.support.models import Op
from tests.support.table import SEEDS

pytestmark = needs_tools


def wide_layer(rng, geometry, weight_type, style, bias_type=INT64):
    is_symmetric = weight_type == INT8 or (weight_type == INT16 and rng.random() < 0.6)
    layer = random_layer(rng, geometry, INT16, weight_type, bias_type, symmetric=is_symmetric)
    weights, top = layer.weights, np.iinfo(weight_type).max
    if style == "heavy":
        weights.data[...] = np.resize([top, -top if top != 255 else 0], geometry.y[-1]).reshape(
            [-1 if axis == geometry.channel_axis else 1 for axis in range(weights.data.ndim)]
        )
        layer.y.scale *= 64
    elif style == "pruned":
        weights.scale[0] *= 2.0 ** -rng.integers(10, 18)
        layer.bias.scale = np.float32(layer.x.scale) * weights.scale
        layer.bias.data[0] = pick(rng, 1, -1) << 35
    elif style == "steep":
        # Factors on both sides of a quarter, with few enough products that no sum saturates.
        weights.data[...], weights.zero_point = np.sign(weights.data), 0
        weights.scale[:] = rng.uniform(0.1, 3, len(weights.scale)) * layer.y.scale / layer.x.scale
        layer.bias.scale, layer.bias.data = np.float32(layer.x.scale) * weights.scale, layer.bias.data % 99
    if not is_symmetric:
        layer.x.zero_point, layer.y.zero_point = rng.integers(-9000, 9000, 2).tolist()
    options = geometry.options | {"fused_activation_function": pick(rng, *CLAMPS, CLAMPS[0])}
    return Op(geometry.op, [layer.x, weights, layer.bias], [layer.y], options)


def wide_layers(count):
    rng = np.random.default_rng(SEEDS)
    deep = [dense(2, depth, 3) for depth in (256, 260, 1029)]
    deep += [convolution((1, 4, 4, 5), (3, 3), 2, depthwise=True)]
    ops = [wide_layer(rng, each, dtype, "heavy") for each in deep for dtype in (INT8, INT16)]
    ops += [wide_layer(rng, each, INT8, "heavy", INT32) for each in deep]
    ops += [wide_layer(rng, deep[-1], INT8, style) for style in ("pruned", "steep")]
    ops += [wide_layer(rng, convolution((1, 3, 3, 9), (3, 3), 1, depthwise=True), INT8, "steep", INT32)]
    for geometry in edge_geometries(rng, count):
        dtype, style = pick(rng, INT16, INT16, INT8, UINT8), pick(rng, "usual", "usual", "pruned", "steep")
        ops.append(wide_layer(rng, geometry, dtype, style))
    return ops


@pytest.mark.parametrize("core", CORES)
def test_wide_sums_are_exact_on_the_cores_kernels(core):
    kernels = sweep(wide_layers(30), core, dialect="circle")

    assert "om_wide_lanes" in kernels
    assert any(kernel.endswith("wide_tiles_s8") for kernel in kernels)
    assert not any(map(is_portable, kernels))


@pytest.mark.slow
@pytest.mark.parametrize("core", ["cortex-m55", "esp32"])
def test_the_assembly_finds_its_registers_unoptimized(core):
    sweep(wide_layers(2), core, ["-Werror", "-O0"], dialect="circle")
