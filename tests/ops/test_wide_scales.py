"""Every quantized operator against its float definition, at scales and zero points far from the usual.

The definition is the same model in float32, which test_operators.py holds to the outside runtimes.
"""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.analysis import check_model
from onert_py.base.arrays import FLOAT32, INT8, INT16, INT32, INT64, UINT8
from onert_py.graph import Padding
from tests.support.layers import pick
from tests.support.models import T, const, one_op_model
from tests.support.reals import to_reals
from tests.support.table import ENGINES, SEEDS, load, random_values
from tests.support.tflm_probe import probe

IMAGE, ROWS = (1, 5, 4, 3), (6, 10)
POOL = {"filter_height": 2, "filter_width": 3, "stride_h": 1, "stride_w": 1, "padding": Padding.SAME}
CONVOLUTION = {"stride_h": 1, "stride_w": 1}
WEIGHTS, BIAS = "weights", "bias"
FUNCTIONS = """ABS CEIL COS ELU EXP FLOOR GELU HARD_SWISH LOG LOGISTIC NEG RELU RELU6 RELU_0_TO_1
    RELU_N1_TO_1 ROUND RSQRT SIGN SIN SQRT SQUARE TANH L2_NORMALIZATION LOG_SOFTMAX QUANTIZE"""
PAIRS = "ADD SUB MUL DIV SQUARED_DIFFERENCE MAXIMUM MINIMUM PRELU ADD_N PACK CONCATENATION"
# Each operator's operands and options. A shape stands for a quantized input.
OPERATORS = {
    **{op: ([ROWS], {}) for op in FUNCTIONS.split()},
    **{op: ([ROWS, ROWS], {}) for op in PAIRS.split()},
    **{op: ([ROWS, const(1)], {}) for op in ("SUM", "MEAN", "REDUCE_MAX", "REDUCE_MIN", "CUMSUM")},
    **{op: ([IMAGE], POOL) for op in ("AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D")},
    **{op: ([IMAGE, const([8, 8])], {}) for op in ("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR")},
    "REDUCE_PROD": ([(20, 3), const(1)], {}),
    "LEAKY_RELU": ([ROWS], {"alpha": 0.2}),
    "SOFTMAX": ([ROWS], {"beta": 1.0}),
    "RESHAPE": ([ROWS, const([-1])], {}),
    "TRANSPOSE": ([ROWS, const([1, 0])], {}),
    "SLICE": ([ROWS, const([1, 2]), const([4, 5])], {}),
    "PAD": ([ROWS, const([[1, 0], [2, 1]])], {}),
    "GATHER": ([ROWS, const([4, 0, 1])], {}),
    "BATCH_MATMUL": ([ROWS, ROWS[::-1]], {}),
    "FULLY_CONNECTED": ([ROWS, (WEIGHTS, (4, 10)), (BIAS, (4,))], {}),
    "CONV_2D": ([IMAGE, (WEIGHTS, (4, 2, 2, 3)), (BIAS, (4,))], CONVOLUTION),
    "DEPTHWISE_CONV_2D": ([IMAGE, (WEIGHTS, (1, 2, 2, 3)), (BIAS, (3,))], CONVOLUTION),
    "TRANSPOSE_CONV": ([const([1, 5, 4, 4]), (WEIGHTS, (4, 2, 2, 3)), IMAGE], CONVOLUTION),
}
# Their int16 kernels interpolate in a table of 512 segments, so each input may count as its neighbour there.
SAMPLED = ("EXP", "LOG", "GELU")
# The steps by which the reference's own int16 arithmetic may miss. SOFTMAX's table stops at exp(-10).
COARSE_IN_INT16 = {"SOFTMAX": 20, "RSQRT": 3, "SQUARED_DIFFERENCE": 4, **dict.fromkeys(SAMPLED, 3)}


def any_format(rng, dtype, shape):
    """Half have a range that a converter might write, and half one of a millionth to a million."""
    span = 2.0 ** (rng.uniform(-3, 8) if rng.random() < 0.5 else rng.uniform(-20, 20))
    bounds = np.iinfo(dtype)
    zero_point = pick(
        rng, bounds.min, 0, 0 if dtype == INT16 else bounds.max, int(random_values(rng, dtype, ()))
    )
    return T(dtype, shape, np.float32(span / 2 ** (8 * dtype.itemsize)), zero_point)


def draw_operands(rng, dtype, described):
    operands = []
    for each in described:
        if isinstance(each, T):
            operands.append(each)
        elif each[0] == WEIGHTS:
            kind = UINT8 if dtype == UINT8 else INT8
            weights = replace(any_format(rng, kind, each[1]), zero_point=128 * (dtype == UINT8))
            operands.append(replace(weights, data=random_values(rng, kind, each[1])))
        elif each[0] == BIAS:
            scale = (
                operands[0].scale * operands[1].scale * pick(rng, 1, 1, np.float32(2.0 ** rng.uniform(1, 6)))
            )
            operands.append(
                const(rng.integers(-9999, 9999, each[1]), INT64 if dtype == INT16 else INT32, scale=scale)
            )
        else:
            operands.append(any_format(rng, dtype, each))
    return operands


def in_float(op, operands, options):
    def real(x):
        data = None if x.data is None else to_reals(x, x.data).astype(FLOAT32)
        return T(FLOAT32, x.shape, data=data) if x.scale else x

    model = one_op_model(
        "DEQUANTIZE" if op == "QUANTIZE" else op, list(map(real, operands)), T(FLOAT32, ()), **options
    )
    return Interpreter(model, backend="numpy")


def output_format(rng, dtype, reals, calibrated):
    """As calibration would choose it, or too wide or narrow, or that of a tensor that was always 0."""
    finite, bounds = reals[np.isfinite(reals)], np.iinfo(dtype)
    low, high = float(finite.min(initial=0)), float(finite.max(initial=0))
    span = 2 * max(-low, high) if dtype == INT16 else high - low
    span = span if calibrated else pick(rng, *[span] * 4, *span * 2.0 ** rng.uniform(-12, 8, 3), 2e-6)
    scale = np.clip(span / (bounds.max - bounds.min), 1e-30, 1e30)
    usual = 0 if dtype == INT16 else int(np.clip(bounds.min - low / scale, bounds.min, bounds.max))
    return T(
        dtype, reals.shape, np.float32(scale), pick(rng, usual, usual, int(random_values(rng, dtype, ())))
    )


def with_values_near_zero(rng, x):
    quantized = random_values(rng, x.dtype, x.shape)
    quantized.flat[::3] = np.clip(
        x.zero_point + rng.integers(-3, 4, quantized.flat[::3].shape), quantized.min(), quantized.max()
    )
    return quantized


def draw(op, dtype, seed):
    """A model, its inputs, and the outputs that the definition gives for them and for inputs a step away."""
    rng = np.random.default_rng([seed, dtype.itemsize, *op.encode()])
    described, options = OPERATORS[op]
    operands = draw_operands(rng, dtype, described)
    fed = {x: with_values_near_zero(rng, x) for x in operands if x.data is None}
    is_sampled = op in SAMPLED and dtype == INT16
    definition = in_float(op, operands, options)

    def reals(reach):
        moved = (
            to_reals(x, quantized + reach * rng.choice([-1.0, 1.0], x.shape)) for x, quantized in fed.items()
        )
        return definition.run(*(each.astype(FLOAT32) for each in moved))[0].astype(float)

    near = np.array([reals(0), *(reals(128 if is_sampled else 1) for _ in range(12))])
    y, bounds = output_format(rng, dtype, near[0], calibrated=is_sampled), np.iinfo(dtype)
    with np.errstate(all="ignore"):
        quantized = np.clip(near / y.scale + y.zero_point, bounds.min, bounds.max)
    quantized[:, ~np.isfinite(near).all(axis=0)] = np.nan
    return one_op_model(op, operands, y, **options), list(fed.values()), quantized


@pytest.mark.parametrize("op", OPERATORS)
@pytest.mark.slow
def test_quantized_values_are_those_of_the_definition_and_of_tflm(op):
    for dtype, seed in itertools.product((INT8, UINT8, INT16), range(max(SEEDS // 4, 1))):
        (model, inputs, near), label = draw(op, dtype, seed), f"{dtype}, seed {seed}"
        got, in_c = (load(model, engine).run(*inputs)[0] for engine in (ENGINES[0], ENGINES[-1]))

        np.testing.assert_array_equal(in_c, got, label)
        excess = np.nan_to_num(np.maximum(near.min(axis=0) - got, got - near.max(axis=0)))
        assert excess.max() <= (COARSE_IN_INT16.get(op, 1.5) if dtype == INT16 else 1.5), label
        # TFLM wraps round where most quantized values saturate, and stops where the function has no value.
        bounds, verdict = np.iinfo(dtype), check_model(model, "tflm")
        is_ordinary = (
            np.isfinite(near).all() and np.unique(near[0].clip(bounds.min + 1, bounds.max - 1)).size > 3
        )
        if is_ordinary and verdict.runs and not verdict.warnings:
            np.testing.assert_array_equal(got, probe(model, [inputs]).outputs[0][0], label)
