"""Edges of the operators that broadcast, reduce and pool, and the faults of TFLM's that they avoid."""

import numpy as np
import pytest

from onert_py import InputError, Interpreter, OnertError
from onert_py.base.arrays import BOOL, FLOAT32, INT8, INT16, INT32
from onert_py.formats import read_model
from onert_py.graph import Activation, Padding
from onert_py.runtimes.known_faults import faults_of
from tests.support.models import T, const, one_op_model
from tests.support.oracles import tflm
from tests.support.table import load


def f32(*shape):
    return T(FLOAT32, shape)


def s8(scale, zero_point=0):
    return T(INT8, (2,), scale, zero_point)


def window(size, stride=1, padding=Padding.SAME):
    return {
        "filter_height": size,
        "filter_width": size,
        "stride_h": stride,
        "stride_w": stride,
        "padding": padding,
    }


@pytest.mark.parametrize(
    ("op", "inputs", "y", "options", "fed", "right"),
    [
        (
            "ADD",
            [T(INT32, (2,)), const([1, 1])],
            T(INT32, (2,)),
            {"fused_activation_function": Activation.RELU},
            [-5, 5],
            [0, 6],
        ),
        ("ADD_N", [x := s8(1, 10), x], s8(1), {}, [11, 12], [2, 4]),
        ("CUMSUM", [s8(1, 10), const(0)], s8(1), {"reverse": False}, [11, 12], [1, 3]),
        (
            "DIV",
            [s8(1), const([127, 1], INT8, scale=1)],
            s8(1),
            {"fused_activation_function": 0},
            [-1, 9],
            [0, 9],
        ),
        ("MUL", [x := T(INT8, (2,)), x], T(INT8, (2,)), {"fused_activation_function": 0}, [2, 3], [4, 9]),
        ("MAXIMUM", [s8(1), const([8, 8], INT8, scale=0.5)], s8(1), {}, [2, 6], [4, 6]),
        ("MINIMUM", [s8(1), const([8, 8], INT8, scale=0.5)], s8(1), {}, [2, 6], [2, 4]),
        (
            "SELECT_V2",
            [const([1, 0], BOOL), s8(1), const([8, 8], INT8, scale=0.5)],
            s8(1),
            {},
            [2, 6],
            [2, 4],
        ),
    ],
)
def test_a_fault_of_tflm_is_declared_and_avoided(engine, op, inputs, y, options, fed, right):
    model, fed = one_op_model(op, inputs, y, **options), np.array(fed, y.dtype)
    (graph,) = read_model(model).subgraphs

    assert load(model, engine).run(fed)[0].tolist() == right
    assert tflm(model, [[fed]])[0][0].tolist() != right
    assert [fault.runtime for fault in faults_of(graph, graph.nodes[0])] == ["tflm"]


@pytest.mark.parametrize(
    ("op", "inputs", "options", "expected"),
    [
        ("SUB", [f32(), const(3.0)], {}, np.array(-1)),
        ("MUL", [f32(0, 3), const([1.0, 2, 3])], {}, np.zeros((0, 3))),
        ("ADD", [f32(2, 1, 2, 1, 2, 1), const(np.ones((2, 1, 2, 1, 2), FLOAT32))], {}, np.full((2,) * 6, 3)),
        ("MEAN", [f32(), const([0])], {}, np.array(2)),
        ("MEAN", [f32(3), const([])], {}, np.full(3, 2)),
        ("MEAN", [f32(2, 0), const(1)], {}, np.zeros(2)),
        ("SUM", [f32(2, 2, 2, 2, 2), const([0, 2, 4], np.int64)], {}, np.full((2, 2), 16)),
        ("REDUCE_PROD", [f32(0), const(0)], {}, np.array(1)),
        ("REDUCE_MAX", [f32(0), const(0)], {}, np.array(np.finfo(FLOAT32).min)),
        ("CUMSUM", [f32(0, 2), const(0)], {"exclusive": True}, np.zeros((0, 2))),
        ("MAX_POOL_2D", [f32(1, 0, 3, 2)], window(2), np.zeros((1, 0, 3, 2))),
        ("AVERAGE_POOL_2D", [f32(1, 3, 3, 1)], window(2**30), np.full((1, 3, 3, 1), 2)),
        ("MAX_POOL_2D", [f32(1, 3, 3, 1)], window(2, stride=2**30), np.full((1, 1, 1, 1), 2)),
    ],
)
def test_scalars_empty_tensors_and_extreme_geometry(engine, op, inputs, options, expected):
    (y,) = load(one_op_model(op, inputs, f32(), **options), engine).run(np.full(inputs[0].shape, 2, FLOAT32))

    np.testing.assert_array_equal(y, expected.astype(FLOAT32), strict=True)


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "options", "cause"),
    [
        ("ADD", [f32(2), f32(3)], f32(3), {}, "do not broadcast"),
        ("MUL", [s8(1), T(INT8, (2,))], s8(1), {}, "has no scale"),
        ("ADD_N", [f32(2), f32(1)], f32(2), {}, "differ in shape"),
        ("SELECT", [T(BOOL, (3,)), f32(2, 3), f32(2, 3)], f32(2, 3), {}, "rows"),
        ("MEAN", [f32(2), const(1)], f32(), {}, "axis 1 is outside"),
        ("ARG_MAX", [f32(0), const(0)], T(INT32, ()), {}, "no values"),
        ("TOPK_V2", [f32(2), const(3)], [f32(3), T(INT32, (3,))], {}, "top 3"),
        ("TOPK_V2", [f32(40_000), const(1)], [f32(1), T(INT16, (1,))], {}, "do not fit"),
        ("MAX_POOL_2D", [f32(1, 3, 3, 1)], f32(), window(2, stride=0), "stride"),
        (
            "TFLite_Detection_PostProcess",
            [f32(1, 2, 4), f32(1, 2, 1), f32(2, 4)],
            [f32() for _ in range(4)],
            {"num_classes": "one"},
            "not a number",
        ),
    ],
)
def test_a_malformed_node_is_refused_at_load(op, inputs, outputs, options, cause):
    with pytest.raises(OnertError, match=cause):
        Interpreter(one_op_model(op, inputs, outputs, **options))


@pytest.mark.parametrize(("op", "operand"), [("DIV", 0), ("FLOOR_DIV", 0), ("FLOOR_MOD", 0), ("POW", -1)])
def test_an_integer_result_that_does_not_exist_is_an_input_error(engine, op, operand):
    net = load(one_op_model(op, [const(7), T(INT32, (2,))], T(INT32, (2,))), engine)

    with pytest.raises(InputError, match=r"by zero|negative power|a divisor in the data"):
        net.run(np.array([1, operand], INT32))


def test_int32_values_are_requantized_in_integers():
    """float32 cannot hold these quantized values, and would round them to the other side of half a step."""
    model = one_op_model("QUANTIZE", [T(INT32, (2,), 2.0**-16)], T(INT16, (2,), 1.0))
    assert Interpreter(model).run(np.int32([2**30 + 2**15 - 9, 2**30 + 2**15]))[0].tolist() == [16384, 16385]
