"""Transposes, strided copies and float arithmetic, in the emulator."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from onert_py.base.arrays import FLOAT32, INT8, INT16
from onert_py.graph import Activation
from tests.cores.sweep import sweep
from tests.support.models import Op, T, const

CORES = "cortex-m4", "rv32imc", "cortex-m0", "cortex-m55", "esp32"


def tensor(dtype, *shape):
    return T(dtype, shape) if dtype == FLOAT32 else T(dtype, shape, 0.5, 0)


def transposed(dtype, shape, order):
    x = tensor(dtype, *shape)
    return Op("TRANSPOSE", [x, const(order)], [replace(x, shape=tuple(shape[axis] for axis in order))])


def sliced(dtype, width, start, size):
    x = tensor(dtype, 2, 3, width)
    return Op("SLICE", [x, const([0, 1, start]), const([2, 2, size])], [replace(x, shape=(2, 2, size))])


@pytest.mark.parametrize("core", CORES)
def test_every_block_of_a_transpose_and_every_piece_of_a_run(core):
    ops = []
    for dtype in (INT8, INT16, FLOAT32):
        shapes = [(15, 2, 9), (11, 3, 8), (13, 10, 2), (1, 87, 3), (1, 17, 19), (16, 4, 4), (30, 3, 3)]
        ops += [transposed(dtype, shape, [0, 2, 1]) for shape in shapes]
        ops += [transposed(dtype, shape, [2, 1, 0]) for shape in [(5, 9, 6), (3, 15, 6)]]
        ops += [transposed(dtype, shape, [1, 0, 3, 2]) for shape in [(3, 5, 2, 9), (2, 3, 9, 9)]]
        ops += [
            sliced(dtype, *each)
            for each in [(40, 4, 23), (38, 2, 27), (39, 0, 22), (40, 1, 3), (140, 3, 130)]
        ]

    assert len({kernel for kernel in sweep(ops, core) if kernel.startswith("om_transpose_")}) == 15


@pytest.mark.parametrize("core", CORES)
def test_float_arithmetic_clamps_as_numpy_does(core):
    largest, ops = np.finfo(FLOAT32).max, []
    activations = (Activation.NONE, Activation.RELU, Activation.RELU6, Activation.RELU_N1_TO_1)
    # They go apart, since the tolerance is a share of the largest output.
    ordinary = np.linspace(-7, 7, 22, dtype=FLOAT32)
    extreme = np.resize(np.float32([np.inf, -np.inf, np.nan, -np.nan, largest, -largest, 0, -0.0, 3]), 22)
    for name, activation, values in product(("ADD", "SUB", "MUL", "DIV"), activations, (ordinary, extreme)):
        x, options = tensor(FLOAT32, 2, 22), {"fused_activation_function": activation}
        ops.append(Op(name, [x, const(values, FLOAT32)], [replace(x)], options))

    sweep(ops, core)
