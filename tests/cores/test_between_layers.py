"""What the cores without vectors have for the operators between layers, in the emulator."""

import numpy as np
import pytest

from onert_py.base.arrays import FLOAT32, INT8, INT16, UINT8
from onert_py.graph import Padding
from tests.cores.sweep import sweep
from tests.support.exported import needs_tools
from tests.support.layers import CLAMPS, pick
from tests.support.models import Op, T, const
from tests.support.table import SEEDS, activation

pytestmark = needs_tools


def arithmetic(rng, name, dtype):
    shape = (int(rng.integers(1, 30)), int(rng.integers(1, 40)))
    a, b = (
        activation(rng, dtype, x, rng.uniform(2, 8)) for x in (shape, pick(rng, shape, shape, shape[1:], ()))
    )
    y = activation(rng, dtype, shape, rng.uniform(4, 30))
    if rng.random() < 0.3:
        # Round factors put many results exactly on a half.
        b.scale, y.scale = a.scale, 2 * a.scale
    return Op(name, [a, b], [y], {"fused_activation_function": pick(rng, *CLAMPS, CLAMPS[0])})


def pool(rng, name, dtype):
    height, width, taps_h, taps_w, stride = rng.integers([4, 4, 1, 1, 1], [9, 9, 5, 5, 4]).tolist()
    channels, padding = int(pick(rng, 3, 4, 5, 7, 8, 13, 16, 30)), pick(rng, *Padding)
    spans = (1, 1) if padding == Padding.SAME else (taps_h, taps_w)
    positions = [(size - span) // stride + 1 for size, span in zip((height, width), spans, strict=True)]
    x = activation(rng, dtype, (2, height, width, channels))
    options = {"padding": padding, "filter_height": taps_h, "filter_width": taps_w}
    options |= {"stride_h": stride, "stride_w": stride, "fused_activation_function": pick(rng, *CLAMPS)}
    return Op(name, [x], [T(dtype, (2, *positions, channels), x.scale, x.zero_point)], options)


def whole_image(rng, name, dtype, height, width):
    x = activation(rng, dtype, (1, height, width, 6))
    y = T(dtype, (1, 1, 1, 6), x.scale, x.zero_point)
    if name == "AVERAGE_POOL_2D":
        window = {"filter_height": height, "filter_width": width, "stride_h": 1, "stride_w": 1}
        return Op(name, [x], [y], window | {"padding": Padding.VALID})
    return Op(name, [x, const([1, 2])], [y], {"keep_dims": True})


@pytest.mark.parametrize("core", ["cortex-m0", "cortex-m4"])
def test_estimated_arithmetic_is_exact(core):
    rng = np.random.default_rng(SEEDS)
    ops = [
        arithmetic(rng, name, dtype) for name in ("ADD", "SUB", "MUL") for dtype in [INT8, UINT8, INT16] * 4
    ]

    kernels = sweep(ops, core)

    for stem in ("sum_s8", "sum_u8", "sum_s16", "product_s8", "product_u8", "product_s16"):
        assert any(kernel.startswith(f"om_estimated_{stem}") for kernel in kernels)


def test_pools_are_exact_round_a_word_of_channels_and_the_most_terms_of_a_halfword():
    rng = np.random.default_rng(SEEDS)
    ops = [
        pool(rng, name, dtype)
        for name in ("MAX_POOL_2D", "AVERAGE_POOL_2D")
        for dtype in [INT8, UINT8, INT16, FLOAT32] * 5
    ]
    ops += [
        whole_image(rng, name, dtype, *image)
        for name in ("AVERAGE_POOL_2D", "MEAN", "REDUCE_MAX")
        for dtype in (INT8, UINT8)
        for image in ((16, 16), (1, 257), (20, 13))
    ]

    kernels = sweep(ops, "cortex-m4")

    assert {
        "om_dsp_sum_pool_s8",
        "om_dsp_average_pool_u8",
        "om_dsp_max_pool_s8",
        "om_dsp_max_pool_s16",
    } <= kernels
