"""The layers of packed_layers.py on both sides of each bound that their lowerings check."""

import numpy as np
import pytest

from onert_py.base.arrays import FLOAT32, INT8, INT16, INT32, UINT8
from tests.cores.sweep import WEIGHT_TYPES, convolution, dense, overrides, sweep
from tests.cores.test_between_layers import matmul
from tests.cores.test_helium import join_op, pool_ops
from tests.support.exported import needs_tools
from tests.support.layers import random_layer
from tests.support.models import Op, T
from tests.support.table import SEEDS, activation

pytestmark = needs_tools

KERNELS = {
    "cortex-m0": "om_thumb1_tiles om_thumb1_lanes om_thumb1_tiles_unfolded "
    "om_thumb1_tiles_s16 om_thumb1_lanes_s16",
    "cortex-m55": "om_helium_tiles_s8_any om_helium_lanes_s8_any om_helium_lanes_s8 "
    "om_helium_tiles_s16_any om_helium_sixteen_lanes_s8 om_helium_tiles_s16_once om_helium_dense_s16",
    "rv32imc": "om_rv32_tiles_s8_unfolded om_rv32_tiles_u8_unfolded "
    "om_rv32_tiles_s16_unfolded om_rv32_lanes_s16_unfolded",
    "esp32": "om_mac16_tiles_s8 om_mac16_tiles_s8_unfolded om_mac16_tiles_s16_unfolded om_mac16_depthwise_s8",
    "esp32s3": "om_pie_tiles_s8 om_pie_tiles_s8_unfolded",
}


def layers_at_the_bounds():
    rng = np.random.default_rng(0)

    def layer(geometry, dtype=INT8, weight=None, factor=None, **form):
        """All weights are `weight`. `factor` takes a sum to the output's steps."""
        is_signed = dtype != UINT8
        drawn = random_layer(
            rng, geometry, dtype, WEIGHT_TYPES[dtype], per_channel=False, symmetric=is_signed, **form
        )
        if weight is not None:
            drawn.weights.data[...] = weight
            depth = drawn.weights.data.size // geometry.y[-1]
            factor = factor or 1 / (300 * depth)
        if factor:
            drawn.y.scale = float(drawn.x.scale * drawn.weights.scale[0] / factor)
        return Op(geometry.op, [drawn.x, drawn.weights, drawn.bias], [drawn.y], geometry.options)

    def lanes(taps, channels):
        return convolution((1, taps[0], taps[1] + 1, channels), taps, 1, same=False, depthwise=True)

    # Two products in 16 bits; a sum in 23; an im2col row's total in 16; a sum in 32.
    yield from (layer(lanes((3, 3), 17), weight=weight) for weight in (-128, -127, 127))
    yield from (layer(lanes((1, taps), 3), weight=-128) for taps in (128, 129))
    yield from (layer(dense(3, depth, 4), weight=127) for depth in (512, 516, 1100))
    yield from (layer(dense(3, depth, 4), INT16, weight=-127) for depth in (510, 517))
    # A last tile that is too long to pad.
    yield from (layer(dense(3, 2100, channels)) for channels in (1, 2, 3, 5))
    # A pruned channel that steps from one quantized value to the next, both above a ReLU's floor.
    pruned = layer(dense(9, 8, 4), factor=2.0**-26)
    pruned.inputs[0].zero_point, pruned.outputs[0].zero_point, pruned.inputs[2].data[:] = 0, -128, 7 << 25
    yield pruned
    # Sums too large to double, which span several quantized values.
    for dtype, weight in ((INT8, 127), (UINT8, 255)):
        large = layer(dense(3, 2000, 4), dtype, weight, 2.0**-24)
        large.inputs[2].data[:], large.outputs[0].zero_point = 5 << 28, np.iinfo(dtype).min
        yield large
    # Shifts of -1, 0 and 1.
    for factor in (0.3, 0.7, 1.3):
        for dtype, weight in ((INT8, 1), (UINT8, None)):
            yield from (layer(each, dtype, weight, factor) for each in (dense(5, 2, 5), lanes((1, 2), 13)))
    yield from (layer(dense(5, 19, 5), INT16, bias_type=INT32), layer(lanes((3, 3), 13), INT16))


@pytest.mark.parametrize("core", KERNELS)
def test_layers_are_exact_at_the_bounds(core):
    # Unoptimized, the assembly must also find its registers beside a frame pointer.
    assert sweep(list(layers_at_the_bounds()), core, ["-Werror", "-O0"]) >= set(KERNELS[core].split())


@pytest.mark.parametrize("core", ["cortex-m0", "rv32imc", "esp32"])
def test_the_scalar_cores_overrides_are_exact(core):
    rng = np.random.default_rng(SEEDS)
    ops = [op for dtype in (INT8, UINT8, INT16) * 3 for op in (*pool_ops(rng, dtype), join_op(rng))]
    ops += [matmul(rng, dtype) for dtype in (INT8, INT16) * 3]
    ops += [Op("DEQUANTIZE", [activation(rng, INT16, (99,))], [T(FLOAT32, (99,))])]

    assert sweep(ops, core) >= overrides(core)
