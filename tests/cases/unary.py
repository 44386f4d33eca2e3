"""Activations and mathematical functions of one tensor."""

import math

import numpy as np

from onert_py.base.arrays import BOOL, FLOAT16, FLOAT32, FLOAT64, INT8, INT16, INT32, INT64, UINT8
from tests.support.models import T, one_op_model
from tests.support.oracles import definition, litert, tflm
from tests.support.reals import real_case
from tests.support.table import Case, activation, case, random_shape, random_values

QUANTIZED = (INT8, UINT8, INT16)
DEFINITIONS = {
    "ABS": np.abs,
    "CEIL": np.ceil,
    "COS": np.cos,
    "ELU": lambda x: np.where(x < 0, np.exp(x) - 1, x),
    "EXP": np.exp,
    "FLOOR": np.floor,
    "GELU": lambda x: x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2,
    "HARD_SWISH": lambda x: x * np.clip(x / 6 + 0.5, 0, 1),
    "LEAKY_RELU": lambda x: np.maximum(x, 0),
    "LOG": np.log,
    "LOGISTIC": lambda x: (1 + np.tanh(x / 2)) / 2,
    "NEG": np.negative,
    "RELU": lambda x: np.maximum(x, 0),
    "RELU6": lambda x: np.clip(x, 0, 6),
    "RELU_0_TO_1": lambda x: np.clip(x, 0, 1),
    "RELU_N1_TO_1": lambda x: np.clip(x, -1, 1),
    "ROUND": np.round,
    "RSQRT": lambda x: x**-0.5,
    "SIGN": np.sign,
    "SIN": np.sin,
    "SQRT": np.sqrt,
    "SQUARE": np.square,
    "TANH": np.tanh,
}
NOT_IN_TFLM = ("GELU", "RELU_0_TO_1", "RELU_N1_TO_1", "SIGN")
NOT_FOR_NEGATIVES = ("LOG", "RSQRT", "SQRT")


def ends(rng, dtype):
    """Room for every 8-bit value, or for a fair share of the others."""
    shape = (4, 64) if dtype.itemsize == 1 else (rng.integers(1, 4), 331)
    return activation(rng, dtype, shape), activation(rng, dtype, shape)


def full_range(rng, x, op=None):
    """One run on values from the whole domain of `op`."""
    values = random_values(rng, x.dtype, x.shape)
    if x.dtype.kind == "f":
        values.flat[:7] = -2.5, -1.5, -0.5, 0, 0.5, 1.5, 2.5
        return [[np.abs(values) if op in NOT_FOR_NEGATIVES else values]]
    bounds = np.iinfo(x.dtype)
    if x.dtype.itemsize == 1:
        values.flat = np.arange(bounds.min, bounds.max + 1)
    else:
        values.flat[:5] = bounds.min, -1, 0, 1, bounds.max
    return [[np.maximum(values, x.zero_point) if op in NOT_FOR_NEGATIVES else values]]


def against(oracle, rng, op, x, y, steps=0, **options):
    return Case(one_op_model(op, [x], y, **options), oracle, full_range(rng, x, op), steps)


@case(DEFINITIONS, FLOAT32)
def floats(rng, dtype, op):
    options = {"LEAKY_RELU": {"alpha": rng.normal()}, "GELU": {"approximate": rng.random() < 0.5}}.get(op, {})
    return against(litert if op in NOT_IN_TFLM else tflm, rng, op, *ends(rng, dtype), **options)


@case(DEFINITIONS, FLOAT16)
def halves(rng, dtype, op):
    x = T(dtype, random_shape(rng))
    # Quarters keep results clear of the points where float16 rounds either way.
    values = (rng.integers(op in NOT_FOR_NEGATIVES or -12, 12, x.shape) / 4).astype(dtype)
    return real_case(op, [x], T(dtype, x.shape), DEFINITIONS[op], [[values]])


@case(DEFINITIONS, *QUANTIZED)
def free_scales(rng, dtype, op):
    x, y = ends(rng, dtype)
    if op in ("CEIL", "FLOOR", "ROUND"):
        # A real value is then exact in float32, so it cannot fall on the other side of a step.
        x.scale = 2.0 ** round(math.log2(x.scale))
    runs = full_range(rng, x, op)
    # TFLM's fixed-point HARD_SWISH is itself up to two steps off when the output is much the finer.
    return real_case(op, [x], y, DEFINITIONS[op], runs, steps=2 if op == "HARD_SWISH" else 1)


@case(["ABS", "NEG", "SIGN", "SQUARE"], FLOAT64, INT8, INT16, INT32, INT64)
def plain_numbers(rng, dtype, op):
    x = T(dtype, random_shape(rng))
    function = {"ABS": abs, "NEG": lambda x: 0 - x, "SIGN": lambda x: np.clip(x * 1e300, -1, 1).astype(dtype)}
    return Case(one_op_model(op, [x], T(dtype, x.shape)), definition(function.get(op, lambda x: x * x)))


@case("LOGICAL_NOT", BOOL)
def logical_not(rng, dtype):
    shape = random_shape(rng)
    return Case(one_op_model("LOGICAL_NOT", [T(dtype, shape)], T(dtype, shape)))


@case(["ABS", "RELU", "RSQRT"], INT8, INT16)
@case(["ELU", "HARD_SWISH"], INT8)
def requantized(rng, dtype, op):
    x, y = ends(rng, dtype)
    if op == "RSQRT":
        # With finer steps, TFLM wraps round.
        y.scale = max(y.scale, 2**-29 / x.scale**0.5)
    return against(tflm, rng, op, x, y)


@case(["ABS", "RELU", "RELU6"], INT8, INT16)
def same_scale(rng, dtype, op):
    x, _ = ends(rng, dtype)
    return against(tflm, rng, op, x, T(dtype, x.shape, x.scale, x.zero_point))


@case("LEAKY_RELU", INT8, INT16)
def leaky_relu(rng, dtype):
    return against(tflm, rng, "LEAKY_RELU", *ends(rng, dtype), alpha=rng.normal())


@case(["LOGISTIC", "TANH"], INT8, INT16)
def fixed_output(rng, dtype, op):
    x, y = ends(rng, dtype)
    # Powers of two, and scales close to them, take their own path for int16.
    scale = 2.0 ** rng.uniform(-7, 2.9) if dtype == INT8 else 2.0 ** rng.uniform(-18, 2)
    x.scale = rng.choice([x.scale, scale, 2.0**-12, 2.0**-11, 1.0003 * 2**-12, 0.9997 * 2**-11])
    y.scale, y.zero_point = (2**-15, 0) if dtype == INT16 else (2**-7, 0) if op == "TANH" else (2**-8, -128)
    return against(tflm, rng, op, x, y)


@case(["EXP", "GELU", "LOG", "SQRT"], INT8, INT16)
@case(["GELU", "HARD_SWISH", "LOGISTIC", "TANH"], UINT8)
def tables_of_litert(rng, dtype, op):
    x, y = ends(rng, dtype)
    if op == "LOGISTIC":
        y.scale, y.zero_point = 2**-8, 0
    if op == "EXP":
        # LiteRT's table overflows for results far beyond the output's range.
        x.scale = min(x.scale, 8 / 256**dtype.itemsize)
    return against(litert, rng, op, x, y, **({"approximate": rng.random() < 0.5} if op == "GELU" else {}))


@case(["RELU6", "RELU_0_TO_1", "RELU_N1_TO_1"], INT8, UINT8)
@case(["RELU", "LEAKY_RELU"], UINT8)
@case("RELU6", INT16)
def requantized_by_litert(rng, dtype, op):
    """LiteRT rounds once where we round twice."""
    options = {"alpha": rng.uniform(0, 2)} if op == "LEAKY_RELU" else {}
    return against(litert, rng, op, *ends(rng, dtype), steps=1, **options)
