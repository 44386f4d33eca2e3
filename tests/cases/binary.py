"""Operators that broadcast their inputs, and ADD_N."""

import operator
from dataclasses import replace

import numpy as np

from onert_py.base.arrays import BOOL, COMPLEX64, FLOAT32, FLOAT64, INT8, INT16, INT32, INT64, UINT8, UINT32
from onert_py.graph import Activation
from tests.support.models import T, const, one_op_model
from tests.support.operands import (
    QUANTIZED_TYPES,
    REALS,
    broadcast_shapes,
    integer_case,
    maybe_constant,
    random_clamp,
    tflm_case,
)
from tests.support.oracles import definition, litert, tflm
from tests.support.reals import real_case
from tests.support.table import Case, activation, case, random_shape, random_values

ORDERINGS = ["GREATER", "GREATER_EQUAL", "LESS", "LESS_EQUAL"]
EQUALITIES = ["EQUAL", "NOT_EQUAL"]
FUNCTIONS = {
    "ADD": operator.add,
    "SUB": operator.sub,
    "MUL": operator.mul,
    "DIV": lambda a, b: abs(a) // abs(b) * np.where((a < 0) == (b < 0), 1, -1).astype(object),
    "FLOOR_DIV": operator.floordiv,
    "FLOOR_MOD": operator.mod,
    "MAXIMUM": np.maximum,
    "MINIMUM": np.minimum,
}


def operands(rng, dtype, output_span=None):
    a, b, y = broadcast_shapes(rng)
    return activation(rng, dtype, a), activation(rng, dtype, b), activation(rng, dtype, y, output_span)


def without_zeros(rng, tensor):
    values = random_values(rng, tensor.dtype, tensor.shape)
    return np.where(values == tensor.zero_point, values ^ 1, values)


@case(["ADD", "SUB", "MUL"], *REALS)
@case("DIV", FLOAT32)
def arithmetic(rng, dtype, op):
    a, b, y = operands(rng, dtype)
    return tflm_case(op, list(rng.permutation([a, maybe_constant(rng, b)])), y, **random_clamp(rng))


@case(["ADD", "SUB", "MUL", "SQUARED_DIFFERENCE", "PRELU"], INT8, INT16)
def many_pairs(rng, dtype, op):
    """A multiplier that is wrong in its last bits changes only a few results in many thousands."""
    a, y = activation(rng, dtype, (256, 1)), activation(rng, dtype, (256, 256), 60)
    b = activation(rng, INT8 if op == "PRELU" else dtype, (256,))
    quantized = np.arange(-128, 128, dtype=INT8)
    run = [
        quantized.reshape(x.shape) if x.dtype == INT8 else random_values(rng, dtype, x.shape) for x in (a, b)
    ]
    return tflm_case(op, [a, b], y, [run], **random_clamp(rng) if op in FUNCTIONS else {})


@case(["ADD", "SUB", "MUL", "DIV"], INT8)
def round_scales(rng, dtype, op):
    """Many results fall on half a step, where a ratio taken in float32 rounds the other way."""
    a_scale, b_scale, y_scale = rng.integers(1, 40, 3) / 255
    if op == "DIV":
        b_scale, y_scale = 35 / 255, 13 / 255
        a_scale = b_scale * y_scale * 119.5
    a, b, y = T(dtype, (256, 1), a_scale), T(dtype, (255,), b_scale), T(dtype, (256, 255), y_scale)
    quantized = np.arange(-128, 128, dtype=dtype)
    return tflm_case(op, [a, b], y, [[quantized[:, None], quantized[quantized != 0]]])


@case(["ADD", "SUB"], INT16)
def output_finer_than_the_common_scale(rng, dtype, op):
    a, b, y = T(dtype, (50,), 1.0), T(dtype, (50,), 2.0**-16), T(dtype, (50,), 2.0**-16)
    run = [rng.integers(-1, 2, 50, dtype), random_values(rng, dtype, 50)]
    return real_case(op, [a, b], y, FUNCTIONS[op], [run], steps=0)


@case(list(FUNCTIONS), INT16, INT32, INT64)
@case("MUL", UINT32)
def plain_integers(rng, dtype, op):
    a, b, y = (T(dtype, shape) for shape in broadcast_shapes(rng))
    divisors = (without_zeros(rng, b) >> rng.integers(8 * dtype.itemsize - 1, dtype=dtype)) | 1
    return integer_case(op, [a, b], y, FUNCTIONS[op], [[random_values(rng, dtype, a.shape), divisors]])


@case(["ADD", "SUB", "MUL", "DIV"], INT32, INT64)
def clamped_integers(rng, dtype, op):
    a, b, y = (T(dtype, shape) for shape in broadcast_shapes(rng))
    run = [rng.integers(-20, 20, a.shape, dtype), rng.integers(-4, 4, b.shape, dtype) | 1]

    def function(a, b):
        return np.clip(FUNCTIONS[op](a, b), 0, 6)

    return integer_case(op, [a, b], y, function, [run], fused_activation_function=Activation.RELU6)


@case("MUL", COMPLEX64)
def complex_product(rng, dtype):
    a, b, y = operands(rng, dtype)
    run = [random_values(rng, dtype, x.shape) + 1j * random_values(rng, dtype, x.shape) for x in (a, b)]
    return Case(one_op_model("MUL", [a, b], y), definition(operator.mul), [run])


@case("DIV", INT8, UINT8)
def quotients_that_tflm_gets_right(rng, dtype):
    """Every dividend is zero or large enough to give half a step."""
    b, y = activation(rng, dtype, (255,)), activation(rng, dtype, (256, 255))
    a = replace(activation(rng, dtype, (256, 1)), scale=b.scale * y.scale * rng.uniform(1, 100))
    quantized = np.arange(256).astype(dtype)
    steps = abs(quantized.astype(int) - a.zero_point) * a.scale / (b.scale * y.scale)
    run = [np.where(steps > 256, quantized, a.zero_point)[:, None], quantized[quantized != b.zero_point]]
    return tflm_case("DIV", [a, b], y, [run], **random_clamp(rng))


@case("DIV", *QUANTIZED_TYPES)
def any_quotient(rng, dtype):
    a, b, y = operands(rng, dtype)
    return real_case("DIV", [a, b], y, lambda a, b: np.where(a == 0, 0, a / b))


@case(["FLOOR_DIV", "FLOOR_MOD"], FLOAT32)
@case(["SQUARED_DIFFERENCE"], *REALS, INT32)
def without_options(rng, dtype, op):
    a, b, y = operands(rng, dtype, 300)
    return tflm_case(op, [a, b], y)


@case(["FLOOR_DIV", "FLOOR_MOD"], *QUANTIZED_TYPES)
def quantized_floor(rng, dtype, op):
    """The scales are powers of two, so that float32 and float64 agree on which quotients are whole."""
    a, b, y = (replace(x, scale=2.0 ** rng.integers(-5, 1)) for x in operands(rng, dtype))
    run = [random_values(rng, dtype, a.shape), without_zeros(rng, b)]
    return real_case(op, [a, b], y, FUNCTIONS[op], [run])


@case("POW", FLOAT32, INT32)
def power(rng, dtype):
    a, b, y = operands(rng, dtype)
    run = [rng.uniform(-9, 9, a.shape).astype(dtype), rng.choice([0, 1, 2, 3, 2.5], b.shape).astype(dtype)]
    return Case(one_op_model("POW", [a, b], y), litert, [run])


@case("POW", *QUANTIZED_TYPES)
def quantized_power(rng, dtype):
    x = activation(rng, dtype, random_shape(rng), 4)
    return real_case("POW", [x, const(3, dtype, scale=1)], activation(rng, dtype, x.shape), np.power)


@case("ATAN2", FLOAT32, FLOAT64)
def atan2(rng, dtype):
    shape = random_shape(rng)
    return Case(one_op_model("ATAN2", [T(dtype, shape), T(dtype, shape)], T(dtype, shape)), litert)


@case("PRELU", *REALS)
def prelu(rng, dtype):
    _, slopes, shape = broadcast_shapes(rng)
    alpha = maybe_constant(rng, activation(rng, INT8 if dtype == INT16 else dtype, slopes, 2))
    return tflm_case("PRELU", [activation(rng, dtype, shape), alpha], activation(rng, dtype, shape))


@case("PRELU", *QUANTIZED_TYPES)
def prelu_as_circle_quantizes_it(rng, dtype):
    x = activation(rng, dtype, random_shape(rng, 4))
    channels = x.shape[-1]
    scales = rng.uniform(0.5, 2, rng.choice([1, channels])) / 2 ** (8 * dtype.itemsize)
    zero_points = rng.integers(0, 2, scales.size)
    alpha = const(random_values(rng, dtype, (1, 1, channels)), scale=scales, zero_point=zero_points, axis=2)
    y = activation(rng, dtype, x.shape)
    return real_case("PRELU", [x, alpha], y, lambda x, alpha: np.where(x < 0, x * alpha, x))


@case(["MAXIMUM", "MINIMUM"], *REALS)
def extreme(rng, dtype, op):
    a, b, y = operands(rng, dtype)
    return tflm_case(op, [replace(y, shape=a.shape), replace(y, shape=b.shape)], y)


@case(["MAXIMUM", "MINIMUM"], *QUANTIZED_TYPES)
def extreme_with_free_scales(rng, dtype, op):
    a, b, y = operands(rng, dtype)
    return real_case(op, [a, b], y, FUNCTIONS[op])


@case(ORDERINGS + EQUALITIES, FLOAT32, INT8, UINT8, INT32, INT64)
@case(EQUALITIES, BOOL)
def comparison(rng, dtype, op):
    # TFLM keeps the order only at these scales. The second run has many equal pairs.
    a, b, y = (activation(rng, dtype, shape, 2 ** rng.uniform(-1, 7)) for shape in broadcast_shapes(rng))
    runs = [[random_values(rng, dtype, x.shape) for x in (a, b)]]
    runs.append([(x.zero_point + rng.integers(-1, 2, x.shape)).astype(dtype) for x in (a, b)])
    return tflm_case(op, [a, b], T(BOOL, y.shape), runs)


@case(ORDERINGS + EQUALITIES, *QUANTIZED_TYPES)
def exact_comparison(rng, dtype, op):
    """At any int16 scale, and at the 8-bit ones that TFLM refuses or cannot tell apart."""
    scale = 2.0 ** rng.uniform(*(-30, 20) if dtype == INT16 else [(-30, -12), (2, 20)][rng.integers(2)])
    ratio = rng.choice([1, 1, 2, rng.uniform(0.5, 2), 2.0 ** rng.uniform(-40, 0)])
    a, b, y = operands(rng, dtype)
    a, b = rng.permutation([replace(a, scale=scale), replace(b, scale=scale * ratio)])
    runs = [[random_values(rng, dtype, x.shape) for x in (a, b)]]
    runs.append([(x.zero_point + rng.integers(-2, 3, x.shape)).astype(dtype) for x in (a, b)])
    return real_case(op, [a, b], T(BOOL, y.shape), getattr(np, op.lower()), runs)


@case(["LOGICAL_AND", "LOGICAL_OR"], BOOL)
def logic(rng, dtype, op):
    a, b, y = operands(rng, dtype)
    return tflm_case(op, [a, b], y)


@case("SELECT_V2", *REALS, INT32, INT64, UINT32, BOOL)
def select_v2(rng, dtype):
    condition, a, b, shape = broadcast_shapes(rng, 3)
    y = activation(rng, dtype, shape)
    model = one_op_model("SELECT_V2", [T(BOOL, condition), replace(y, shape=a), replace(y, shape=b)], y)
    return Case(model, tflm if dtype in (FLOAT32, INT8, INT16) else definition(np.where))


@case("SELECT_V2", *QUANTIZED_TYPES)
def select_with_free_scales(rng, dtype):
    a, b, y = operands(rng, dtype)
    return real_case("SELECT_V2", [T(BOOL, y.shape), a, b], y, np.where)


@case("SELECT", *REALS, INT32, INT64, UINT32, BOOL)
def select(rng, dtype):
    y = activation(rng, dtype, random_shape(rng))
    condition = T(BOOL, y.shape[: rng.choice([0, 1, len(y.shape)])])
    return Case(one_op_model("SELECT", [condition, replace(y), replace(y)], y), litert)


@case("ADD_N", FLOAT32, INT8)
def add_n(rng, dtype):
    x = replace(activation(rng, dtype, random_shape(rng, 4)), zero_point=0)
    terms = [replace(x) for _ in range(rng.integers(2, 6))]
    return tflm_case("ADD_N", terms, activation(rng, dtype, x.shape))


@case("ADD_N", *QUANTIZED_TYPES)
def add_n_with_any_quantization(rng, dtype):
    x = activation(rng, dtype, random_shape(rng))
    terms = [x, replace(x), replace(x) if rng.random() < 0.5 else activation(rng, dtype, x.shape)]
    return real_case("ADD_N", terms, activation(rng, dtype, x.shape, 60), lambda *terms: sum(terms))


@case("ADD_N", INT32, INT64)
def add_n_of_integers(rng, dtype):
    x = T(dtype, random_shape(rng))
    return integer_case("ADD_N", [replace(x) for _ in range(3)], x, lambda *terms: sum(terms))
