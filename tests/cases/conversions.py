"""QUANTIZE, DEQUANTIZE, FAKE_QUANT and CAST."""

import numpy as np

from onert_py.base.arrays import BOOL, FLOAT16, FLOAT32, INT8, INT16, INT32, INT64, UINT8, UINT32, UINT64
from onert_py.ops.registry import OPERATORS
from tests.support.models import Graph, Op, T, build_model, const, one_op_model
from tests.support.oracles import definition, litert, tflm
from tests.support.reals import real_case, to_reals
from tests.support.table import Case, activation, case, random_shape, random_values

QUANTIZED = (INT8, UINT8, INT16)
REQUANTIZED_BY_TFLM = {
    INT8: (INT8, UINT8, INT16, INT32),
    UINT8: (INT8,),
    INT16: (INT8, INT16, INT32),
    INT32: (INT8, INT16),
}
CAST_BY_TFLM = (INT8, INT16, INT32, UINT32, FLOAT32)
CAST_BY_LITERT = [dtype for dtype in OPERATORS["CAST"].types if dtype != UINT64]


def quantized(rng, dtype, shape):
    if dtype.itemsize >= 4:
        return T(dtype, shape, np.exp(rng.uniform(0, 4)) / 2**31)
    return activation(rng, dtype, shape)


def per_channel(rng, dtype):
    shape = random_shape(rng, rng.integers(2, 5))
    axis = int(rng.integers(len(shape)))
    zero_points = rng.integers(0, 8, shape[axis])
    return T(dtype, shape, rng.uniform(0.01, 0.1, shape[axis]), zero_points, axis)


def to_each(op, x, outputs):
    """A model that converts one input to several outputs."""
    return build_model(Graph([Op(op, [x], [y]) for y in outputs], [x], outputs))


@case("DEQUANTIZE", FLOAT32)
def already_real(rng, dtype):
    x = T(dtype, random_shape(rng))
    return Case(one_op_model("DEQUANTIZE", [x], T(dtype, x.shape)), definition(lambda x: x))


@case("QUANTIZE", FLOAT32)
def quantize(rng, dtype):
    x = T(dtype, (rng.integers(100, 200),))
    outputs = [quantized(rng, INT8, x.shape), quantized(rng, INT16, x.shape)]
    near_ties = (rng.integers(-200, 200, x.shape) / 2 * outputs[0].scale).astype(dtype)
    return Case(to_each("QUANTIZE", x, outputs), runs=[[near_ties], [random_values(rng, dtype, x.shape)]])


@case("QUANTIZE", FLOAT32)
def quantize_per_channel(rng, dtype):
    y = per_channel(rng, QUANTIZED[rng.integers(3)])
    return Case(to_each("QUANTIZE", T(dtype, y.shape), [y, quantized(rng, UINT8, y.shape)]), litert)


@case("QUANTIZE", FLOAT32)
def through_four_bits(rng, dtype):
    shape = random_shape(rng)
    x, packed, y = T(dtype, shape), T(INT8, shape, 0.5, 0, stored="INT4"), T(dtype, shape)
    model = build_model(Graph([Op("QUANTIZE", [x], [packed]), Op("DEQUANTIZE", [packed], [y])], [x], [y]))
    return Case(model, definition(lambda x: np.clip(np.rint(2 * x), -8, 7) / 2))


@case("QUANTIZE", *REQUANTIZED_BY_TFLM)
def requantize(rng, dtype):
    x = quantized(rng, dtype, (3, 100))
    outputs = [quantized(rng, to, x.shape) for to in REQUANTIZED_BY_TFLM[dtype]]
    for y in outputs:
        # Beyond this factor TFLM's 32 bits wrap round.
        y.scale = max(y.scale, x.scale * 2.0 ** (8 * dtype.itemsize - 30 - 2 * (dtype == INT32)) * 1.01)
    return Case(to_each("QUANTIZE", x, outputs))


@case("QUANTIZE", *REQUANTIZED_BY_TFLM)
def requantize_to_uint8(rng, dtype):
    x = quantized(rng, dtype, random_shape(rng))
    return real_case("QUANTIZE", [x], quantized(rng, UINT8, x.shape), lambda x: x)


@case("DEQUANTIZE", *QUANTIZED)
def dequantize(rng, dtype):
    x = quantized(rng, dtype, random_shape(rng))
    return Case(one_op_model("DEQUANTIZE", [x], T(FLOAT32, x.shape)))


@case("DEQUANTIZE", *QUANTIZED, INT32, INT64)
def dequantize_per_channel(rng, dtype):
    x = per_channel(rng, dtype)
    model = one_op_model("DEQUANTIZE", [x], T(FLOAT32, x.shape))
    return Case(model, litert if dtype.itemsize == 1 else definition(lambda values: to_reals(x, values)))


@case("DEQUANTIZE", INT8, FLOAT16)
def dequantize_constant(rng, dtype):
    shape = (4, 5)
    if dtype == FLOAT16:
        x = const(random_values(rng, dtype, shape))
    else:
        x = const(rng.integers(-8, 8, shape), dtype, scale=rng.uniform(0.1, 1, 4), stored="INT4")
    return Case(one_op_model("DEQUANTIZE", [x], T(FLOAT32, shape)), litert)


@case("FAKE_QUANT", FLOAT32)
def fake_quant(rng, dtype):
    shape, low = random_shape(rng), rng.uniform(-6, 1)
    options = {"min": low, "max": low + rng.uniform(0.5, 9), "num_bits": rng.integers(2, 9)}
    return Case(one_op_model("FAKE_QUANT", [T(dtype, shape)], T(dtype, shape), **options), litert)


@case("FAKE_QUANT", FLOAT32, *QUANTIZED)
def fake_quant_in_a_narrow_range(rng, dtype):
    x, y = (activation(rng, dtype, (5, 9)) for _ in range(2))
    options = {"min": -3.0, "max": 3.0, "num_bits": 3, "narrow_range": True}
    return real_case("FAKE_QUANT", [x], y, lambda x: np.clip(np.rint(x), -3, 3), **options)


@case("CAST", *CAST_BY_TFLM, BOOL)
def cast(rng, dtype):
    x = T(dtype, random_shape(rng))
    # TFLM leaves it to the processor what a float out of range becomes.
    runs = [[rng.uniform(0, 127, x.shape).astype(dtype)]] if dtype == FLOAT32 else None
    return Case(to_each("CAST", x, [T(to, x.shape) for to in CAST_BY_TFLM]), tflm, runs)


@case("CAST", *CAST_BY_LITERT)
def cast_to_every_type(rng, dtype):
    x = T(dtype, random_shape(rng))
    values = random_values(rng, dtype, x.shape)
    if dtype == FLOAT32:
        values *= np.float32(2) ** rng.integers(0, 70, x.shape)
    return Case(to_each("CAST", x, [T(to, x.shape) for to in CAST_BY_LITERT]), litert, [[values]])


@case("CAST", UINT64)
def cast_uint64(rng, dtype):
    x = T(dtype, (rng.integers(1, 20),))
    model = to_each("CAST", x, [T(UINT32, x.shape), T(FLOAT32, x.shape)])
    return Case(model, definition(lambda x: [np.uint32([int(n) % 2**32 for n in x]), np.float64(x)]))
