"""What operators and kernels declare is held to what they do."""

import importlib
import pkgutil
from inspect import signature
from typing import get_args

import numpy as np
import pytest

from onert_py.base.arrays import FLOAT32, INT8, INT16, UINT8
from onert_py.compiler.loaded import LoadedModel
from onert_py.graph import Options, Padding
from onert_py.graph.program import evaluate
from onert_py.graph.traits import Channels, FixedScale, Scale, rows_needed, traits_of
from onert_py.kernels.lowerings import KernelLowering
from onert_py.ops.registry import OPERATORS, operator_traits
from onert_py.ops.through_float import compute_through_float
from tests.support.models import Graph, Op, T, build_model, const

WINDOW = {"stride_h": 2, "stride_w": 1, "padding": Padding.SAME}
CONV = WINDOW | {"dilation_h_factor": 2, "dilation_w_factor": 1}
POOL = WINDOW | {"filter_height": 3, "filter_width": 2}
IMAGE = (1, 9, 4, 3)


def step_of(op, x, constants, y, options):
    inputs = [x, *map(const, constants)]
    (step,) = LoadedModel(build_model(Graph([Op(op, inputs, [y], options)], [x], [y]))).main().steps
    return step


def ones(*shape):
    return np.ones(shape, FLOAT32)


@pytest.mark.parametrize(
    ("op", "constants", "shape", "options"),
    [
        ("CONV_2D", [ones(5, 3, 2, 3), ones(5)], (1, 5, 4, 5), CONV),
        ("DEPTHWISE_CONV_2D", [ones(1, 3, 2, 3), ones(3)], (1, 5, 4, 3), CONV),
        ("AVERAGE_POOL_2D", [], (1, 5, 4, 3), POOL),
        ("MAX_POOL_2D", [], (1, 5, 4, 3), POOL),
        ("FULLY_CONNECTED", [ones(2, 3), ones(2)], (1, 9, 4, 2), {"keep_num_dims": True}),
        ("MEAN", [[2]], (1, 9, 3), {}),
        ("PAD", [[[0, 0], [2, 1], [0, 1], [0, 0]]], (1, 12, 5, 3), {}),
        ("SLICE", [[0, 0, 0, 0], [1, 9, 2, 3]], (1, 9, 2, 3), {}),
        ("ADD", [ones(3)], IMAGE, {}),
    ],
)
def test_an_input_reaches_only_the_rows_and_channels_that_are_declared(op, constants, shape, options):
    step = step_of(op, T(FLOAT32, IMAGE), constants, T(FLOAT32, shape), options)
    rows, others = rows_needed(step), [x.data for x in step.inputs[1:]]
    (before,) = evaluate(step, [np.zeros(IMAGE, FLOAT32), *others])
    reached = []
    for row in range(IMAGE[1]):
        x = np.zeros(IMAGE, FLOAT32)
        x[0, row, :, 1] = 1
        changed = np.nonzero(evaluate(step, [x, *others])[0] != before)
        reached += (row - (changed[1] * rows.stride - rows.pad)).tolist()
        if traits_of(step).channels is Channels.APART:
            assert set(changed[-1]) <= {1}

    assert (min(reached), max(reached)) == (0, rows.reach - 1)


@pytest.mark.parametrize(
    ("op", "dtype", "scale", "zero_point"),
    [
        ("SOFTMAX", INT8, 1 / 256, -128),
        ("SOFTMAX", UINT8, 1 / 256, 0),
        ("SOFTMAX", INT16, 1 / 32768, 0),
        ("LOG_SOFTMAX", INT8, 1 / 16, 127),
        ("LOGISTIC", INT16, 1 / 32768, 0),
        ("TANH", INT16, 1 / 32768, 0),
        ("L2_NORMALIZATION", INT8, 1 / 128, 0),
    ],
)
def test_a_fixed_scale_is_one_that_the_integer_kernel_takes(op, dtype, scale, zero_point):
    fixed = operator_traits(op).scale.quantization(dtype)
    x, y = T(dtype, (2, 5), 2**-6, 0), T(dtype, (2, 5), scale, zero_point)
    step = step_of(op, x, [], y, {"beta": 1.0} if op == "SOFTMAX" else {})

    assert (fixed.scales.item(), fixed.zero_points.item()) == (scale, zero_point)
    assert step.kernel is not compute_through_float and "apply_function" not in step.kernel.__name__


def test_scales_by_operator():
    fixed = {name for name, each in OPERATORS.items() if isinstance(each.traits.scale, FixedScale)}

    assert fixed == {"SOFTMAX", "LOG_SOFTMAX", "LOGISTIC", "TANH", "L2_NORMALIZATION"}
    assert operator_traits("LOG_SOFTMAX").scale.quantization(INT16) is None
    assert {operator_traits(op).scale for op in ("RESHAPE", "MAX_POOL_2D", "CONCATENATION")} == {Scale.KEPT}
    assert {operator_traits(op).scale for op in ("ADD", "CONV_2D", "NoSuchOperator")} == {Scale.OWN}


@pytest.mark.parametrize(("adj_y", "axis"), [(False, -1), (True, -2)])
def test_the_channels_of_a_matrix_product_follow_its_options(adj_y, axis):
    (weights,) = operator_traits("BATCH_MATMUL").weights

    assert weights.channel_axis(Options({"adj_y": adj_y})) == axis


def lowerings():
    for package in map(importlib.import_module, ("onert_py.kernels", "onert_py.cores")):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            members = vars(importlib.import_module(module.name)).values()
            yield from (each for each in members if isinstance(each, KernelLowering))


def first_annotation(function):
    annotation = next(iter(signature(function, follow_wrapped=False).parameters.values())).annotation
    return type(None) if annotation is None else annotation


def test_a_lowering_declares_the_params_of_all_its_kernels():
    """The type checker sees this only where the kernels are named, and not where they come from a table."""
    checked = 0
    for lowering in lowerings():
        step = lowering.function.__annotations__.get("step")
        for declared in get_args(step):
            choices = get_args(declared) or (declared,)
            for taken in map(first_annotation, lowering.kernels):
                if isinstance(taken, type) and all(isinstance(each, type) for each in choices):
                    assert issubclass(taken, choices), lowering.function
                    checked += 1
    assert checked > 50
