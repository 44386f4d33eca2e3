"""onert-micro's verdicts. Each row is what commit 9634c9d94c74 did with that model, built for x86-64."""

import numpy as np
import pytest

from onert_py.analysis import check_model
from tests.support.models import Graph, Op, T, build_model, const, one_op_model


def f32(*shape):
    return T(np.float32, shape)


def s8(*shape, scale=0.5, zero=0):
    return T(np.int8, shape, scale, zero)


def weights(*shape, scale=None):
    values = np.arange(np.prod(shape)).reshape(shape) % 5 - 2
    return const(values, np.float32 if scale is None else np.int8, scale=scale)


def model(op, inputs, output, **options):
    return one_op_model(op, inputs, output, dialect="circle", **options)


def convolution(x, filters, y, dilations=(1, 1)):
    steps = {
        "stride_h": 1,
        "stride_w": 1,
        "dilation_h_factor": dilations[0],
        "dilation_w_factor": dilations[1],
    }
    return model("CONV_2D", [x, filters, None], y, **steps)


def reduction(op, x, axes, y):
    return model(op, [x, const(axes)], y, keep_dims=False)


def broadcast_then_read(first, second):
    total, y = f32(2, 3), f32(2, 3)
    ops = [Op("ADD", [first, second], [total], PLAIN), Op("NEG", [total], [y])]
    return build_model(Graph(ops, [first, second], [y]), dialect="circle")


def transposed(padding, size):
    inputs = [const([1, size, size, 1]), weights(1, 4, 4, 1), f32(1, 5, 5, 1)]
    return model("TRANSPOSE_CONV", inputs, f32(1, size, size, 1), padding=padding, stride_h=3, stride_w=3)


PLAIN = {"fused_activation_function": 0}
# What it gets right, the nearest model that it does not, and words from the blocker.
PAIRS = [
    (model("TANH", [s8(4)], s8(4)), model("EXP", [s8(4)], s8(4)), "takes only float32"),
    (model("ADD", [f32(2), f32(2)], f32(2), **PLAIN), model("ADD", [f32(2), f32(2)], f32(2)), "no options"),
    (
        model("MUL", [s8(9), s8(9)], s8(9, scale=40, zero=3), **PLAIN),
        model("MUL", [s8(9, zero=30), s8(9)], s8(9, scale=40), **PLAIN),
        "adds the inputs' zero points",
    ),
    (model("RELU", [s8(9)], s8(9)), model("RELU6", [s8(9)], s8(9)), "float formula"),
    (
        model("FULLY_CONNECTED", [f32(1, 2), weights(2, 2, scale=[0.5, 1]), None], f32(1, 2), **PLAIN),
        model("FULLY_CONNECTED", [s8(1, 2), weights(2, 2, scale=[0.5, 1]), None], s8(1, 2), **PLAIN),
        "one scale for all",
    ),
    (
        convolution(s8(1, 1, 1, 4), weights(2, 1, 1, 2, scale=[0.1, 0.2]), s8(1, 1, 1, 2)),
        convolution(f32(1, 1, 1, 4), weights(2, 1, 1, 2), f32(1, 1, 1, 2)),
        "no groups",
    ),
    (
        convolution(s8(1, 5, 5, 1), weights(2, 3, 1, 1, scale=[0.1, 0.2]), s8(1, 5, 5, 2), (2, 1)),
        convolution(s8(1, 5, 5, 1), weights(2, 1, 3, 1, scale=[0.1, 0.2]), s8(1, 5, 5, 2), (1, 2)),
        "height's dilation",
    ),
    (transposed(1, 16), transposed(0, 15), "padding from the input's size"),
    (reduction("SUM", f32(2, 3), [0, 1], f32()), reduction("SUM", f32(2, 3), [1, 0], f32()), "misreads axes"),
    (reduction("SUM", f32(3), [-1], f32()), reduction("SUM", f32(2, 3), [-1], f32(2)), "misreads axes"),
    (
        reduction("MEAN", s8(127), [0], s8()),
        reduction("MEAN", s8(200), [0], s8(scale=0.05)),
        "counts the terms",
    ),
    (
        reduction("MEAN", f32(1, 2, 2, 3), [1, 2], f32(1, 3)),
        reduction("MEAN", f32(2, 2, 2, 3), [1, 2], f32(2, 3)),
        "only the first image's",
    ),
    (
        reduction("MEAN", s8(1, 2, 2, 3), [2, 1], s8(1, 3)),
        reduction("MEAN", s8(1, 2, 2, 3), [2, 1], s8(1, 3, scale=1)),
        "without requantizing",
    ),
    (broadcast_then_read(f32(2, 3), f32(1, 3)), broadcast_then_read(f32(1, 3), f32(2, 3)), "too small"),
    (
        model("LESS", [f32(2, 1), f32(1, 3)], T(bool, (2, 3))),
        model("LESS", [f32(3, 1), f32(1, 3)], T(bool, (3, 3))),
        "as many elements",
    ),
    (
        model("CONCATENATION", [f32(1) for _ in range(6)], f32(6), axis=0),
        model("CONCATENATION", [f32(1) for _ in range(7)], f32(7), axis=0),
        "at most 6 inputs",
    ),
    (
        model("SPLIT", [const(1), f32(2, 4)], [f32(2, 2), f32(2, 2)], num_splits=2),
        model("SPLIT", [const(-1), f32(2, 4)], [f32(2, 2), f32(2, 2)], num_splits=2),
        "negative axis",
    ),
    (model("NEG", [weights(2)], f32(2)), model("EXP", [weights(2)], f32(2)), "inputs are constants"),
]


@pytest.mark.parametrize(("right", "wrong", "words"), PAIRS, ids=[row[2] for row in PAIRS])
def test_the_rule_parts_a_model_that_runs_from_its_neighbour(right, wrong, words):
    assert check_model(right, "onert-micro").blockers == ()
    assert [words in found.summary for found in check_model(wrong, "onert-micro").blockers] == [True]
