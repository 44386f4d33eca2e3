"""Nodes that their operator's own kernels do not cover: fused functions, unlike scales and mixed types."""

from dataclasses import replace

import numpy as np

from onert_py.base.arrays import BOOL, FLOAT16, FLOAT32, INT8, INT16, INT32, INT64, UINT8
from onert_py.graph import Activation
from tests.support.layers import pick, quantized, random_geometry, random_layer
from tests.support.models import Graph, Op, T, build_model, const, one_op_model
from tests.support.operands import QUANTIZED_TYPES, REALS, broadcast_shapes
from tests.support.oracles import definition, litert
from tests.support.reals import from_reals, real_case, to_reals
from tests.support.table import Case, activation, case, random_shape, random_values

LAYERS = ["FULLY_CONNECTED", "CONV_2D", "DEPTHWISE_CONV_2D"]


def plain_layer(rng, op, dtype):
    geometry = random_geometry(rng, op)
    geometry.options["fused_activation_function"] = Activation.NONE
    weight_type = {FLOAT32: FLOAT32, UINT8: UINT8}.get(dtype, INT8)
    return random_layer(
        rng, geometry, dtype, weight_type, per_channel=dtype != UINT8, symmetric=dtype != UINT8
    )


@case(LAYERS, *REALS)
def layer_with_fused_tanh(rng, dtype, op):
    layer = plain_layer(rng, op, dtype)
    linear, y = replace(layer, y=T(FLOAT32, layer.y.shape)), activation(rng, dtype, layer.y.shape, 2.5)

    def oracle(model, runs):
        return [[quantized(y, np.tanh(out))] for (out,) in linear.in_float(model, runs)]

    return Case(replace(layer, y=y).model(fused_activation_function=Activation.TANH), oracle, steps=1)


@case(["ADD", "MUL"], *REALS)
def pair_with_fused_function(rng, dtype, op):
    a, b, y = (activation(rng, dtype, shape, 3) for shape in broadcast_shapes(rng))
    combine = np.add if op == "ADD" else np.multiply
    code, function = pick(rng, (Activation.TANH, np.tanh), (Activation.SIGN_BIT, lambda x: 1.0 * (x < 0)))
    return real_case(op, [a, b], y, lambda a, b: function(combine(a, b)), fused_activation_function=code)


@case("CONCATENATION", FLOAT32, INT8)
def joined_with_a_fused_clamp(rng, dtype):
    a, b, y = (activation(rng, dtype, (size,), 12) for size in (9, 4, 13))
    options = {"fused_activation_function": Activation.RELU6}
    return real_case("CONCATENATION", [a, b], y, lambda *parts: np.hstack(parts).clip(0, 6), **options)


@case([*LAYERS, "TRANSPOSE_CONV"], *QUANTIZED_TYPES)
def bias_with_its_own_scale(rng, dtype, op):
    layer = plain_layer(rng, op, dtype)
    layer.bias = const(rng.integers(-99, 99, layer.bias.shape), layer.bias.dtype, scale=0.01, zero_point=3)
    return Case(layer.model(), layer.in_float, steps=2 if dtype == INT16 else 1)


@case("CONV_3D", FLOAT32)
def conv_3d_beside_a_quantized_one(rng, dtype):
    """As TICO writes it. The float layer is there because the table lists only that type."""
    kind = pick(rng, UINT8, INT16)
    layer = random_layer(rng, random_geometry(rng, "CONV_3D"), kind, kind)
    x, y, options = T(dtype, (1,) * 5), T(dtype, (1,) * 5), layer.geometry.options
    ops = [Op("CONV_3D", [layer.x, layer.weights, layer.bias], [layer.y], options)]
    ops.append(
        Op(
            "CONV_3D",
            [const(np.ones(x.shape, dtype)), const(np.ones(x.shape, dtype))],
            [y],
            options | {"padding": 0},
        )
    )
    return Case(build_model(Graph(ops, [layer.x], [layer.y]), dialect="circle"), layer.in_float, steps=1)


MOVERS = {
    "RESHAPE": ([const([-1])], np.ravel),
    "TRANSPOSE": ([const([1, 0])], np.transpose),
    "REVERSE_V2": ([const([0])], np.flipud),
    "TILE": ([const([2, 1])], lambda x: np.tile(x, (2, 1))),
    "STRIDED_SLICE": ([const([1]), const([4]), const([2])], lambda x: x[1:4:2]),
    "PAD": ([const([[1, 0], [0, 2]])], lambda x: np.pad(x, [(1, 0), (0, 2)])),
    "MIRROR_PAD": ([const([[1, 0], [0, 2]])], lambda x: np.pad(x, [(1, 0), (0, 2)], "reflect")),
}


@case(list(MOVERS), INT8, INT16)
def mover_that_requantizes(rng, dtype, op):
    (operands, function), x = MOVERS[op], activation(rng, dtype, (4, 5))
    return real_case(op, [x, *operands], activation(rng, dtype, ()), lambda x, *_: function(x))


@case("PACK", *QUANTIZED_TYPES)
def stack_of_unlike_scales(rng, dtype):
    shape = random_shape(rng)
    *parts, y = (activation(rng, dtype, shape) for _ in range(4))
    return real_case("PACK", parts, y, lambda *parts: np.stack(parts), values_count=3)


@case("UNPACK", *QUANTIZED_TYPES)
def parts_of_unlike_scales(rng, dtype):
    x, parts = activation(rng, dtype, (3, 7)), [activation(rng, dtype, (7,)) for _ in range(3)]
    oracle = definition(lambda values: list(map(from_reals, parts, to_reals(x, values))))
    return Case(one_op_model("UNPACK", [x], parts, num=3), oracle, steps=1)


@case(["ADD", "MUL", "MAXIMUM"], *REALS)
def reals_of_mixed_types(rng, dtype, op):
    a, b, y = broadcast_shapes(rng)
    other = pick(
        rng, activation(rng, pick(rng, *REALS), b), T(FLOAT16, b), T(BOOL, b), const(np.full(b, 3), INT64)
    )
    function = {"ADD": np.add, "MUL": np.multiply, "MAXIMUM": np.maximum}[op]
    return real_case(
        op, [activation(rng, dtype, a), other], activation(rng, pick(rng, *REALS), y, 40), function
    )


@case("NEG", *QUANTIZED_TYPES)
def negated_into_another_type(rng, dtype):
    x = activation(rng, dtype, random_shape(rng))
    return real_case("NEG", [x], activation(rng, UINT8 if dtype == INT16 else INT16, x.shape), np.negative)


@case(["ADD", "LESS"], INT32, INT64)
def integers_of_mixed_types(rng, dtype, op):
    a, b, y = broadcast_shapes(rng)
    inputs = [T(dtype, a), T(pick(rng, BOOL, UINT8, INT64 if dtype == INT32 else INT32), b)]
    run = [random_values(rng, x.dtype, x.shape) for x in inputs]
    model = one_op_model(op, inputs, T(INT64 if op == "ADD" else BOOL, y), dialect="circle")
    return Case(model, definition(lambda a, b: getattr(np, op.lower())(a.astype(INT64), b)), [run])


@case(["ADD", "MUL"], INT8, INT16)
def beside_a_scale_of_zero(rng, dtype, op):
    x, y = (activation(rng, dtype, (9,)) for _ in range(2))
    return real_case(op, [x, T(dtype, (9,), 0.0)], y, np.add if op == "ADD" else np.multiply)


@case("FULLY_CONNECTED", UINT8)
def shuffled_weights(rng, dtype):
    batch, channels, depth = pick(rng, 1, 4), 4 * int(rng.integers(1, 4)), 16 * int(rng.integers(1, 4))
    x, weights = (
        T(dtype, (batch, depth), 2.0**-7, 128),
        const(random_values(rng, dtype, (channels, depth)), scale=0.001, zero_point=128),
    )
    bias = const(rng.integers(-999, 999, channels), INT32, scale=x.scale * weights.scale)
    outputs = [T(INT16, (batch, channels), 2.0**-12), T(dtype, x.shape)]
    graph = Graph(
        [Op("FULLY_CONNECTED", [x, weights, bias], outputs, {"weights_format": 1})], [x], outputs[:1]
    )
    return Case(build_model(graph), litert, steps=1)


@case("SCATTER_ND", INT8)
def scatter_that_requantizes(rng, dtype):
    inputs = [const([[3], [0], [3]]), activation(rng, dtype, (3,)), const([5])]
    return real_case(
        "SCATTER_ND", inputs, activation(rng, dtype, (5,)), lambda _, x, __: np.bincount([3, 0, 3], x, 5)
    )
