"""Pools, reductions, running sums and ranks."""

from dataclasses import replace

import numpy as np

from onert_py.base.arrays import BOOL, FLOAT32, INT8, INT16, INT32, INT64, UINT8
from onert_py.graph import Padding
from tests.support.models import T, const, one_op_model
from tests.support.operands import QUANTIZED_TYPES, REALS, integer_case, random_clamp, tflm_case
from tests.support.oracles import definition, litert
from tests.support.reals import real_case
from tests.support.table import Case, activation, case, random_shape, random_values

POOLS = {
    "AVERAGE_POOL_2D": np.mean,
    "MAX_POOL_2D": np.max,
    "L2_POOL_2D": lambda x, axis: np.mean(x**2, axis) ** 0.5,
}
REDUCTIONS = {
    "SUM": np.sum,
    "REDUCE_PROD": np.prod,
    "REDUCE_MAX": np.max,
    "REDUCE_MIN": np.min,
    "REDUCE_ANY": np.any,
    "REDUCE_ALL": np.all,
}


def pool_geometry(rng, padding):
    """The input's and the output's shape, and the options. A SAME window may be larger than the image."""
    size, strides = rng.integers(1, 12, 2), rng.integers(1, 4, 2)
    taps = rng.integers(1, size + 1 if padding == Padding.VALID else rng.choice([5, 30]), 2)
    positions = -(-(size - (taps - 1) * (padding == Padding.VALID)) // strides)
    images, channels = rng.integers(1, 3), rng.choice([1, 3, 8, 16, rng.integers(1, 150)])
    options = dict(
        zip(["filter_height", "filter_width", "stride_h", "stride_w"], [*taps, *strides], strict=True)
    )
    return (images, *size, channels), (images, *positions, channels), options | {"padding": padding}


@case(["AVERAGE_POOL_2D", "MAX_POOL_2D"], *REALS)
@case("L2_POOL_2D", FLOAT32)
def pool(rng, dtype, op):
    input_shape, output_shape, options = pool_geometry(rng, rng.choice(Padding))
    x = activation(rng, dtype, input_shape)
    drawn = tflm_case(op, [x], replace(x, shape=output_shape), **options, **random_clamp(rng))
    # An average rounds away from a raw 0, so here uint8 is not int8 with an offset.
    return replace(drawn, oracle=litert) if dtype == UINT8 else drawn


@case(list(POOLS), *QUANTIZED_TYPES)
def pool_that_requantizes(rng, dtype, op):
    input_shape, output_shape, options = pool_geometry(rng, Padding.VALID)

    def function(x):
        taps = options["filter_height"], options["filter_width"]
        windows = np.lib.stride_tricks.sliding_window_view(x, taps, (1, 2))
        return POOLS[op](windows[:, :: options["stride_h"], :: options["stride_w"]], (4, 5))

    x, y = activation(rng, dtype, input_shape), activation(rng, dtype, output_shape)
    return real_case(op, [x], y, function, **options)


def reduction(rng, dtype, most=6, span=None):
    """The inputs, an output like the input, the axes, and the options. Axes may be negative or repeat."""
    shape = np.array(random_shape(rng, rng.integers(1, 6), most))
    shape[rng.integers(len(shape))] = rng.integers(1, most**3 // 2)
    written = rng.integers(-len(shape), len(shape), rng.integers(1, 4))
    axes, keep_dims = tuple(set(written % len(shape))), bool(rng.integers(2))
    x = activation(rng, dtype, tuple(shape), span)
    y = replace(x, shape=np.zeros(shape).sum(axes, keepdims=keep_dims).shape)
    return [x, const(written, INT32)], y, axes, {"keep_dims": keep_dims}


@case(["MEAN", "SUM"], *REALS)
@case(["REDUCE_MAX", "REDUCE_MIN"], FLOAT32, INT8, UINT8)
def same_scale(rng, dtype, op):
    inputs, y, _, options = reduction(rng, dtype)
    return tflm_case(op, inputs, y, **options)


@case(["MEAN", "SUM"], *QUANTIZED_TYPES)
def other_scale(rng, dtype, op):
    inputs, y, _, options = reduction(rng, dtype)
    return tflm_case(op, inputs, activation(rng, dtype, y.shape, 200 if op == "SUM" else None), **options)


@case("MEAN", INT16)
def sum_beyond_32_bits(rng, dtype):
    x = activation(rng, dtype, (2, 100_000))
    run = [rng.integers(25_000, 32_768, x.shape, dtype) * np.array([[1], [-1]], dtype)]
    return real_case("MEAN", [x, const(1)], replace(x, shape=(2,)), lambda x, _: x.mean(1), [run])


@case(["REDUCE_MAX", "REDUCE_MIN"], *QUANTIZED_TYPES)
def extreme_with_any_scale(rng, dtype, op):
    inputs, y, axes, options = reduction(rng, dtype)
    y = y if rng.random() < 0.5 else activation(rng, dtype, y.shape)
    return real_case(op, inputs, y, lambda x, _: REDUCTIONS[op](x, axes).reshape(y.shape), **options)


@case(["SUM", "REDUCE_PROD", "REDUCE_MAX", "REDUCE_MIN"], INT32, INT64)
@case(["REDUCE_ALL", "REDUCE_ANY", "REDUCE_MAX", "REDUCE_MIN"], BOOL)
def plain_integers(rng, dtype, op):
    inputs, y, axes, options = reduction(rng, dtype, most=3)
    return integer_case(
        op, inputs, y, lambda x: REDUCTIONS[op](x, axes, keepdims=options["keep_dims"]), **options
    )


@case("MEAN", INT32, INT64)
@case("REDUCE_PROD", FLOAT32)
def as_in_litert(rng, dtype, op):
    inputs, y, _, options = reduction(rng, dtype, most=2 if dtype == FLOAT32 else 6)
    run = [rng.uniform(-2, 2, inputs[0].shape) * (1 if dtype == FLOAT32 else 1e9)]
    return Case(one_op_model(op, inputs, y, **options), litert, [[run[0].astype(dtype)]])


@case("REDUCE_PROD", *QUANTIZED_TYPES)
def quantized_product(rng, dtype):
    x = activation(rng, dtype, (*random_shape(rng, 2), rng.integers(1, 4)), 2)
    y = activation(rng, dtype, x.shape[:2], 2)
    drawn = real_case("REDUCE_PROD", [x, const([-1])], y, lambda x, _: x.prod(-1), keep_dims=False)
    if dtype == UINT8:
        return drawn
    return Case(one_op_model("REDUCE_PROD", [x, const([-1])], y, keep_dims=False), litert)


def cumsum_operands(rng, dtype):
    x = activation(rng, dtype, random_shape(rng))
    axis = const(rng.integers(-len(x.shape), len(x.shape)), INT32)
    options = {"exclusive": bool(rng.integers(2)), "reverse": bool(rng.integers(2))}

    def function(x, _=None):
        flipped = (lambda x: np.flip(x, axis.data.item())) if options["reverse"] else (lambda x: x)
        return flipped(flipped(x).cumsum(axis.data.item())) - x * options["exclusive"]

    return x, axis, activation(rng, dtype, x.shape, 60), function, options


@case("CUMSUM", FLOAT32, INT8)
def cumsum(rng, dtype):
    x, axis, y, _, options = cumsum_operands(rng, dtype)
    return tflm_case("CUMSUM", [replace(x, zero_point=0), axis], y, **options)


@case("CUMSUM", *QUANTIZED_TYPES, INT32, INT64)
def cumsum_by_definition(rng, dtype):
    x, axis, y, function, options = cumsum_operands(rng, dtype)
    return (real_case if dtype in QUANTIZED_TYPES else integer_case)(
        "CUMSUM", [x, axis], y, function, **options
    )


def with_ties(rng, x):
    values = random_values(rng, x.dtype, x.shape)
    return [[values], [rng.choice(values.ravel()[:3], x.shape)]]


@case(["ARG_MAX", "ARG_MIN"], *REALS, INT32, INT64, BOOL)
def arg_best(rng, dtype, op):
    x = activation(rng, dtype, random_shape(rng, rng.integers(2, 5)))
    axis = rng.integers(-len(x.shape), len(x.shape))
    shape, runs = np.delete(x.shape, axis), with_ties(rng, x)
    if dtype == FLOAT32:
        runs.append([np.where(rng.random(x.shape) < 0.3, np.nan, runs[0][0])])
    if dtype in (FLOAT32, INT8, UINT8) and rng.random() < 0.7:
        return tflm_case(op, [x, const([axis])], T(INT32, shape), runs, output_type=2)
    function = np.argmax if op == "ARG_MAX" else np.argmin
    model = one_op_model(op, [x, const(axis, INT64)], T(INT64, shape), output_type=4)
    return Case(model, definition(lambda x: function(x, axis)), runs[:2])


@case("TOPK_V2", *REALS, INT32, INT64)
def top_k(rng, dtype):
    x = activation(rng, dtype, random_shape(rng, most=9))
    k = rng.integers(1, x.shape[-1] + 1)
    shape = (*x.shape[:-1], k)
    outputs = [replace(x, shape=shape), T(rng.choice([INT16, INT32]), shape)]
    return Case(one_op_model("TOPK_V2", [x, const(k, INT32)], outputs), litert, with_ties(rng, x))


@case(["SUM", "CUMSUM"], BOOL, INT32)
def widened_as_in_pytorch(rng, dtype, op):
    function, shape = (np.sum, (3,)) if op == "SUM" else (np.cumsum, (3, 5))
    model = one_op_model(op, [T(dtype, (3, 5)), const(1)], T(INT64, shape), dialect="circle")
    return Case(model, definition(lambda x: function(x, 1, INT64)))


@case("REDUCE_PROD", INT8)
def product_that_outgrows_32_bits(rng, dtype):
    x, y = T(dtype, (20, 3), 0.4), T(dtype, (20,), 7.8e-9)
    return real_case("REDUCE_PROD", [x, const(1)], y, lambda x, _: x.prod(axis=1))
