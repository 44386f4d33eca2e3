"""Helium's int8 loops in assembly: each way through them, in the emulator."""

import os
import shutil
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from onert_py.base.arrays import INT8
from onert_py.cores.common.toolchain import run_tool
from onert_py.export import emulator
from onert_py.graph import Activation
from tests.cores.sweep import convolution, dense, hard_layer, sweep
from tests.cores.test_stored_weights import in_four_bits
from tests.support.exported import needs_tools
from tests.support.four_bit_shapes import four_bit_shapes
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
        int(rng.integers(1, n)) + (0 if same else (k - 1) * dilation)
        for n, k in zip((6, 14), taps, strict=True)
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
        yield dense(pick(rng, 3, 5), 16 * blocks + int(rng.integers(1, 17)), int(rng.integers(1, 22)))
    # One row, and a last tile that is too long to pad.
    yield from (dense(1, 70, 9), dense(2, 1100, pick(rng, 1, 2, 5, 6)))
    for taps, depth in product(((3, 3), (1, 1), (1, 4), (5, 2)), (1, 5, 6, 16)):
        yield drawn_convolution(rng, taps, depth, int(rng.integers(1, 22)))
    yield drawn_convolution(rng, (3, 3), 10, 6, groups=2)


def drawn_layers(seed, make=usual_layer):
    rng = np.random.default_rng(seed)
    return [make(rng, each) for each in (*depthwise_geometries(rng), *dense_geometries(rng))]


def test_each_way_through_the_loops_is_exact():
    kernels = {f"om_helium_{name}_s8" for name in ("rows", "pairs", "tiles", "sixteen_lanes", "any_lanes")}

    assert sweep(drawn_layers(SEEDS), "cortex-m55") >= kernels


def four_bit_layers(seed):
    rng = np.random.default_rng(seed)
    # Up to nine blocks, whose first has one vector of values or two.
    rows = (
        dense(pick(rng, 1, 2, 3, 3), 16 * k + int(rng.integers(0, 16)), pick(rng, 2, 4, 9))
        for k in range(2, 18)
    )
    windows = (drawn_convolution(rng, taps, 17, 6) for taps in ((3, 3), (1, 2), (4, 1)))
    return [in_four_bits(usual_layer(rng, each)) for each in (*rows, *windows)]


def test_pairs_of_pixels_read_four_bit_weights_exactly():
    assert "om_helium_pairs_s4" in sweep(four_bit_layers(SEEDS), "cortex-m55")


def test_a_shift_of_zero_takes_the_fast_loops_under_a_relu():
    rng, ops = np.random.default_rng(SEEDS), []
    for geometry in (dense(3, 2, 8), convolution((1, 3, 5, 16), (1, 3), 1, depthwise=True)):
        for zero_point in (-128, -20):
            layer = random_layer(rng, geometry, INT8, INT8, per_channel=False, symmetric=True)
            layer.weights.data[...], layer.bias.data[...] = np.sign(layer.weights.data), 3
            y = replace(
                layer.y, scale=float(layer.x.scale * layer.weights.scale[0] / 0.7), zero_point=zero_point
            )
            options = geometry.options | {"fused_activation_function": Activation.RELU}
            ops.append(Op(geometry.op, [layer.x, layer.weights, layer.bias], [y], options))

    assert sweep(ops, "cortex-m55") == {"om_helium_pairs_s8", "om_helium_sixteen_lanes_s8"}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_the_loops_are_exact_at_extreme_values(seed):
    layers = drawn_layers(SEEDS + seed + 1, lambda rng, geometry: hard_layer(rng, geometry, INT8))

    assert sweep(layers, "cortex-m55") >= {"om_helium_tiles_s8", "om_helium_sixteen_lanes_s8"}


@pytest.mark.slow
def test_four_bit_layers_of_real_sizes_are_exact():
    assert sweep(four_bit_shapes(), "cortex-m55") >= {"om_helium_pairs_s4", "om_helium_tiles_s4"}


@pytest.mark.slow
def test_the_four_bit_loops_find_their_registers_unoptimized():
    assert "om_helium_pairs_s4" in sweep(four_bit_layers(SEEDS), "cortex-m55", ["-Werror", "-O0"])


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("clang"), reason="Clang is missing")
def test_the_jumps_land_alike_with_clangs_assembler(monkeypatch):
    # Clang borrows GCC's C library.
    headers = run_tool(["arm-none-eabi-gcc", "-M", "-include", "string.h", "-xc", os.devnull]).split()
    includes = next(Path(path).parent for path in headers if path.endswith("/string.h"))
    clang = "clang --target=thumbv8.1m.main-none-eabi -mcpu=cortex-m55 -mfloat-abi=hard -O2 -Werror -c net.c"

    def with_clang(command, folder):
        return run_tool([*clang.split(), f"-I{includes}"] if command[-1] == "net.c" else command, folder)

    monkeypatch.setattr(emulator, "run_tool", with_clang)

    assert "om_helium_pairs_s4" in sweep(drawn_layers(SEEDS) + four_bit_layers(SEEDS), "cortex-m55")
