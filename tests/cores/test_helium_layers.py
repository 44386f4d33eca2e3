"""Helium's int8 loops in assembly: each way through them, in the emulator."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from onert_py.base.arrays import INT8
from onert_py.graph import Activation
from tests.cores.sweep import convolution, dense, hard_layer, sweep
from tests.support.exported import needs_tools
from tests.support.layers import pick, random_layer
from tests.support.models import Op
from tests.support.table import SEEDS

pytestmark = needs_tools


def usual_layer(rng, geometry):
    """With a converter's ReLU, with no activation, or with a clamp inside the type's range."""
    layer = random_layer(rng, geometry, INT8, INT8, per_channel=True, symmetric=True)
    activation = pick(rng, Activation.RELU, Activation.NONE, Activation.RELU_N1_TO_1)
    y = replace(layer.y, zero_point=-128) if activation == Activation.RELU else layer.y
    options = geometry.options | {"fused_activation_function": activation}
    return Op(geometry.op, [layer.x, layer.weights, layer.bias], [y], options)


def drawn_convolution(rng, taps, depth, channels, **form):
    same, stride, dilation = pick(rng, True, True, False), pick(rng, 1, 1, 2, 3), pick(rng, 1, 1, 1, 2)
    height, width = (
        int(rng.integers(1, n)) + (0 if same else (k - 1) * dilation) for n, k in zip((6, 14), taps)
    )
    image = (pick(rng, 1, 1, 2), height, width, depth)
    return convolution(image, taps, channels, stride=stride, dilation=dilation, same=same, **form)


def depthwise_geometries(rng):
    filters = (3, 3), (3, 3), (3, 3), (1, 3), (5, 1), (1, 7), (9, 1), (2, 2), (1, 2), (2, 5), (5, 5)
    for taps, counts in product(filters, ((4, 8), (12, 16, 24, 32), (13, 17, 18, 31, 35))):
        yield drawn_convolution(rng, taps, pick(rng, *counts), 1, depthwise=True)


def dense_geometries(rng):
    # One to twelve blocks, for each entry into the unrolled loop.
    for blocks in range(12):
        yield dense(pick(rng, 1, 2, 3, 6), 16 * blocks + int(rng.integers(1, 17)), int(rng.integers(1, 22)))
    for taps, depth in product(((3, 3), (1, 1), (1, 4), (5, 2)), (1, 5, 6, 16)):
        yield drawn_convolution(rng, taps, depth, int(rng.integers(1, 22)))
    yield drawn_convolution(rng, (3, 3), 10, 6, groups=2)


def drawn_layers(seed, make=usual_layer):
    rng = np.random.default_rng(seed)
    return [make(rng, each) for each in (*depthwise_geometries(rng), *dense_geometries(rng))]


def test_each_way_through_the_loops_is_exact():
    kernels = {"om_helium_tiles_s8", "om_helium_sixteen_lanes_s8", "om_helium_any_lanes_s8"}

    assert sweep(drawn_layers(SEEDS), "cortex-m55") >= kernels


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_the_loops_are_exact_at_extreme_values(seed):
    layers = drawn_layers(SEEDS + seed + 1, lambda rng, geometry: hard_layer(rng, geometry, INT8))

    assert sweep(layers, "cortex-m55") >= {"om_helium_tiles_s8", "om_helium_sixteen_lanes_s8"}
