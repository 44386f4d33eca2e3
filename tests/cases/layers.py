"""Convolutions, dense layers and matrix products."""

from dataclasses import replace

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, INT16, INT32, UINT8
from onert_py.graph import Padding
from tests.support.layers import (
    Geometry,
    as_input,
    pick,
    quantized,
    random_geometry,
    random_layer,
    random_weights,
    real,
)
from tests.support.models import T, const, one_op_model
from tests.support.oracles import definition, litert
from tests.support.table import Case, activation, case, random_values

LAYERS = CONV, DEPTHWISE, DENSE, TRANSPOSED = (
    "CONV_2D",
    "DEPTHWISE_CONV_2D",
    "FULLY_CONNECTED",
    "TRANSPOSE_CONV",
)
SCHEMA_INT32, SCHEMA_INT64 = 2, 4


def tflite_layer(rng, geometry, dtype, **form):
    form.setdefault("per_channel", pick(rng, True, True, False))
    return random_layer(rng, geometry, dtype, FLOAT32 if dtype == FLOAT32 else INT8, **form)


@case(LAYERS, FLOAT32, INT8, INT16)
def layer(rng, dtype, op):
    return Case(tflite_layer(rng, random_geometry(rng, op), dtype).model())


@case(LAYERS, FLOAT32, INT8, INT16)
def bias_index_minus_one(rng, dtype, op):
    """TFLM reads past the tensor table for some of these, so the short form gives the expected values."""
    layer = tflite_layer(rng, random_geometry(rng, op), dtype, bias_type=None)
    short = Case(layer.model(short=op != DENSE))
    return Case(layer.model(), lambda model, runs: short.oracle(short.model, runs))


@case(LAYERS, FLOAT32, INT8, INT16)
def bias_left_off_the_list(rng, dtype, op):
    layer = tflite_layer(rng, random_geometry(rng, op), dtype, bias_type=None)
    options = {} if op == DEPTHWISE else {"quantized_bias_type": pick(rng, 0, SCHEMA_INT32, SCHEMA_INT64)}
    return Case(layer.model(short=True, **options))


@case([CONV, DENSE], INT16)
def int32_bias(rng, dtype, op):
    return Case(tflite_layer(rng, random_geometry(rng, op), dtype, bias_type=INT32).model())


@case(DENSE, INT16)
def enough_outputs_to_tell_a_double_multiplier_from_a_float32_one(rng, dtype):
    geometry = Geometry(DENSE, (1500, 4), (32, 4), (1500, 32))
    return Case(tflite_layer(rng, geometry, dtype, bias_type=INT32, per_channel=False).model())


@case([DEPTHWISE, TRANSPOSED], INT16)
def int32_bias_that_tflm_misreads(rng, dtype, op):
    layer = tflite_layer(rng, random_geometry(rng, op), dtype, bias_type=INT32)
    return Case(layer.model(), layer.in_float, steps=1)


@case(TRANSPOSED, INT16)
def int16_bias(rng, dtype):
    return Case(tflite_layer(rng, random_geometry(rng, TRANSPOSED), dtype, bias_type=INT16).model())


@case([CONV, DEPTHWISE, DENSE], INT8)
def int4_weights(rng, dtype, op):
    geometry = random_geometry(rng, op)
    return Case(tflite_layer(rng, geometry, dtype, stored="INT4", per_channel=op != DENSE).model())


@case(CONV, FLOAT32, INT8, INT16)
def groups(rng, dtype):
    return Case(tflite_layer(rng, random_geometry(rng, CONV, groups=pick(rng, 2, 3)), dtype).model())


@case([CONV, DEPTHWISE], FLOAT32, INT8)
def same_padding_with_stride_2_on_odd_and_even_sides(rng, dtype, op):
    options = {"padding": Padding.SAME, "stride_h": 2, "stride_w": 2}
    if op == DEPTHWISE:
        options["depth_multiplier"] = 1
    geometry = Geometry(op, (1, 7, 10, 4), (4 if op == CONV else 1, 3, 3, 4), (1, 4, 5, 4), options)
    return Case(tflite_layer(rng, geometry, dtype).model())


@case(LAYERS, FLOAT32, INT8, INT16)
def weights_and_bias_as_inputs(rng, dtype, op):
    layer = tflite_layer(rng, random_geometry(rng, op), dtype)
    model = replace(layer, weights=as_input(layer.weights), bias=as_input(layer.bias)).model()
    runs = []
    for _ in range(2):
        x, weights = random_values(rng, dtype, layer.x.shape), rng.permutation(layer.weights.data, axis=-1)
        runs.append([*((weights, x) if op == TRANSPOSED else (x, weights)), rng.permutation(layer.bias.data)])
    return Case(model, runs=runs)


@case(TRANSPOSED, FLOAT32, INT8)
def output_shape_as_an_input(rng, dtype):
    layer = tflite_layer(rng, random_geometry(rng, TRANSPOSED), dtype)
    inputs = [T(INT32, (4,)), layer.weights, layer.x, layer.bias]
    run = [np.array(layer.y.shape, INT32), random_values(rng, dtype, layer.x.shape)]
    return Case(one_op_model(TRANSPOSED, inputs, layer.y, **layer.geometry.options), runs=[run])


@case(LAYERS, UINT8)
def old_uint8(rng, dtype, op):
    layer = random_layer(rng, random_geometry(rng, op), dtype, UINT8, per_channel=False, symmetric=False)
    return Case(layer.model(), litert, steps=1)


@case(DENSE, INT8)
def int16_output(rng, dtype):
    layer = tflite_layer(rng, random_geometry(rng, DENSE), dtype)
    layer.y = activation(rng, INT16, layer.y.shape, span=20)
    return Case(layer.model(), layer.in_float, steps=1)


@case(LAYERS, FLOAT32)
def hybrid(rng, dtype, op):
    geometry = random_geometry(rng, op, groups=pick(rng, 1, 1, 2) if op == CONV else 1)
    per_channel = (
        op in (DEPTHWISE, TRANSPOSED) or geometry.x[-1] != geometry.weights[-1] or pick(rng, True, False)
    )
    options = {"asymmetric_quantize_inputs": pick(rng, True, False)} if op == DENSE else {}
    return Case(random_layer(rng, geometry, dtype, INT8, per_channel=per_channel).model(**options), litert)


@case(DENSE, FLOAT32)
def hybrid_weights_labelled_uint8(rng, dtype):
    layer = random_layer(rng, random_geometry(rng, DENSE), dtype, INT8, per_channel=False)
    layer.weights = const(layer.weights.data.view(UINT8), scale=layer.weights.scale)
    return Case(layer.model(), litert)


@case(LAYERS, FLOAT32, UINT8, INT16)
def circle(rng, dtype, op):
    """Weights alone quantized; uint8 with a zero point per channel; int16 or uint4 weights under int16."""
    weight_type, stored = {
        FLOAT32: pick(rng, (INT8, None), (INT16, None), (UINT8, None)),
        UINT8: (UINT8, None),
        INT16: pick(rng, (INT16, None), (INT16, None), (UINT8, "UINT4")),
    }[dtype]
    geometry = random_geometry(rng, op)
    layer = random_layer(rng, geometry, dtype, weight_type, stored=stored, symmetric=weight_type != UINT8)
    return Case(layer.model(dialect="circle"), layer.in_float, steps=1)


@case([CONV, DEPTHWISE, DENSE, TRANSPOSED], INT8)
def weights_with_zero_points(rng, dtype, op):
    layer = tflite_layer(rng, random_geometry(rng, op), dtype, symmetric=False)
    return Case(layer.model(), layer.in_float, steps=1)


@case("CONV_3D", FLOAT32)
def conv_3d(rng, dtype):
    bias_type = pick(rng, FLOAT32, None)
    layer = random_layer(rng, random_geometry(rng, "CONV_3D"), dtype, FLOAT32, bias_type)
    return Case(layer.model(short=pick(rng, True, False)), litert)


def matrix_product(rng, dtype, broadcasts=True):
    """The tensors (left, right, output) and the options."""
    rows, depth, columns = rng.integers(1, [8, 40, 20]).tolist()
    batch = tuple(rng.integers(1, 4, rng.integers(4)).tolist())
    left_batch = right_batch = batch
    if broadcasts:
        left_batch, right_batch = (
            tuple(pick(rng, size, 1) for size in batch)[rng.integers(len(batch) + 1) :] for _ in range(2)
        )
    adj_x, adj_y = pick(rng, False, True), pick(rng, False, True)
    left = activation(rng, dtype, (*left_batch, *((depth, rows) if adj_x else (rows, depth))), span=4)
    right = activation(rng, dtype, (*right_batch, *((columns, depth) if adj_y else (depth, columns))), span=3)
    y_shape = (*np.broadcast_shapes(left_batch, right_batch), rows, columns)
    y = activation(rng, dtype, y_shape, span=rng.uniform(2, 6) * depth**0.5)
    return left, right, y, {"adjoint_lhs": adj_x, "adjoint_rhs": adj_y}


def real_product(left, right, y, options):
    def product(a, b=right.data):
        a, b = real(left, a).astype(float), real(right, b).astype(float)
        return quantized(y, (a.mT if options["adjoint_lhs"] else a) @ (b.mT if options["adjoint_rhs"] else b))

    return definition(product)


@case("BATCH_MATMUL", FLOAT32, INT8, INT16)
def batch_matmul(rng, dtype):
    left, right, y, options = matrix_product(rng, dtype)
    right.data = pick(rng, None, random_values(rng, dtype, right.shape))
    return Case(one_op_model("BATCH_MATMUL", [left, right], y, **options))


@case("BATCH_MATMUL", FLOAT32, INT8, UINT8, INT16)
def batch_matmul_by_definition(rng, dtype):
    left, right, y, options = matrix_product(rng, dtype)
    if dtype == INT16:
        right = pick(rng, right, activation(rng, INT8, right.shape, span=3))
    model = one_op_model("BATCH_MATMUL", [left, right], y, dialect="circle", **options)
    return Case(model, real_product(left, right, y, options), steps=1)


@case("BATCH_MATMUL", INT8)
def batch_matmul_into_int32(rng, dtype):
    left, right, y, options = matrix_product(rng, dtype)
    left.zero_point = right.zero_point = 0
    return Case(one_op_model("BATCH_MATMUL", [left, right], T(INT32, y.shape), **options), litert)


@case("BATCH_MATMUL", FLOAT32)
def hybrid_batch_matmul(rng, dtype):
    left, right, y, options = matrix_product(rng, dtype, broadcasts=False)
    for tensor in (left, right, y):
        tensor.shape = tensor.shape[-3:]
    right = random_weights(rng, INT8, pick(rng, right.shape, right.shape[-2:]))
    options["asymmetric_quantize_inputs"] = pick(rng, True, False)
    return Case(one_op_model("BATCH_MATMUL", [left, right], y, **options), litert)
