"""The edges of the operators that move elements: empty tensors, bad operands, and other runtimes' faults."""

import numpy as np
import pytest

from onert_py import InputError, Interpreter, LimitError, ModelError
from onert_py.compiler.configurer import Configurer
from onert_py.export.planning import device_image
from onert_py.formats import read_model
from onert_py.runtimes.known_faults import faults_of
from tests.support.exported import run_exported
from tests.support.models import Graph, Op, T, build_model, const, one_op_model
from tests.support.oracles import definition, litert, tflm
from tests.support.table import Case, assert_matches, check, load, random_inputs, random_shape


def f32(*shape):
    return T(np.float32, shape)


def i32(*shape):
    return T(np.int32, shape)


def s8(*shape, scale=0.5, zero_point=7):
    return T(np.int8, shape, scale, zero_point)


NOTHING = const(np.zeros(0, np.int32))

EMPTY_OR_SCALAR = [
    ("CONCATENATION", [f32(0, 3), f32(2, 3)], lambda a, b: b),
    ("CONCATENATION", [f32(), f32()], lambda a, b: np.stack([a, b])),
    ("PAD", [f32(0, 2), const([[1, 2], [0, 1]])], lambda x: np.zeros((3, 3))),
    ("PAD", [f32(), NOTHING], lambda x: x),
    ("MIRROR_PAD", [f32(), NOTHING], lambda x: x),
    ("TRANSPOSE", [f32(), NOTHING], lambda x: x),
    ("TRANSPOSE", [f32(2, 0, 3), const([-1, 0, 1])], lambda x: x.transpose(2, 0, 1)),
    ("TILE", [f32(), NOTHING], lambda x: x),
    ("TILE", [f32(2, 3), const([0, 2])], lambda x: np.tile(x, (0, 2))),
    ("SLICE", [f32(), NOTHING, NOTHING], lambda x: x),
    ("SLICE", [f32(2, 4), const([1]), const([2])], lambda x: x[:, 1:3]),
    ("RESHAPE", [f32(1, 1), NOTHING], lambda x: x[0, 0]),
    ("GATHER", [f32(3, 2), i32(0)], lambda x, i: x[i]),
    ("GATHER_ND", [f32(3), i32(2, 0)], lambda x, i: np.stack([x, x])),
    ("SCATTER_ND", [i32(0, 1), f32(0), const([3])], lambda i, x: np.zeros(3)),
    ("SPLIT_V", [f32(3), const([0, -1]), const(0)], lambda x: [x[:0], x]),
    ("SPACE_TO_BATCH_ND", [f32(1, 0, 1), const([2]), const([[1, 1]])], lambda x: np.zeros((2, 1, 1))),
    ("DYNAMIC_UPDATE_SLICE", [f32(), f32(), NOTHING], lambda x, update: update),
]


@pytest.mark.parametrize(("op", "inputs", "function"), EMPTY_OR_SCALAR)
def test_empty_and_scalar_tensors(op, inputs, function):
    model = one_op_model(op, inputs, [f32(1) for _ in range(1 + (op == "SPLIT_V"))])
    check(Case(model, definition(function), [random_inputs(np.random.default_rng(0), model)]))


def test_where_may_find_nothing(engine):
    net = load(one_op_model("WHERE", [T(bool, (2, 3))], T(np.int64, (1, 2))), engine)
    assert net.run(np.zeros((2, 3), bool))[0].shape == (0, 2)


MALFORMED = [
    ("SQUEEZE", [f32(2, 1)], {"squeeze_dims": [0]}, "do not all have size 1"),
    ("EXPAND_DIMS", [f32(2), const(2)], {}, "axis 2 is outside"),
    ("CONCATENATION", [f32(2, 3), f32(2, 4)], {"axis": 0}, "cannot be joined"),
    ("PACK", [f32(2), f32(3)], {}, "cannot be stacked"),
    ("UNPACK", [f32(2)], {}, "cannot fill 1 outputs"),
    ("SPLIT_V", [f32(4), const([3]), const(0)], {}, "cannot be split"),
    ("STRIDED_SLICE", [f32(4), const([0]), const([4]), const([0])], {}, "stride of 0"),
    ("STRIDED_SLICE", [f32(4), const([4]), const([5]), const([1])], {"shrink_axis_mask": 1}, "do not suit"),
    ("STRIDED_SLICE", [f32(4, 4), *[const([1, 1])] * 3], {"ellipsis_mask": 3}, "do not suit"),
    ("SLICE", [f32(4), const([2]), const([3])], {}, "outside the shape"),
    ("PAD", [f32(4), const([[-1, 0]])], {}, "negative amount"),
    ("MIRROR_PAD", [f32(3), const([[3, 0]])], {"mode": 0}, "too short to mirror"),
    ("TRANSPOSE", [f32(2, 3), const([1, 1])], {}, "no order"),
    ("BROADCAST_TO", [f32(2), const([3])], {}, "does not broadcast"),
    ("SPACE_TO_DEPTH", [f32(1, 2, 2, 1)], {}, "blocks of 0"),
    ("BATCH_TO_SPACE_ND", [f32(2, 1, 1), const([2]), const([[2, 1]])], {}, "would have the shape"),
    ("RANGE", [const(0.0), const(1.0), const(0.0)], {}, "cannot count"),
    ("GATHER", [f32(2, 3), i32(3)], {"axis": 1, "batch_dims": 1}, "do not share"),
    ("RESIZE_BILINEAR", [f32(1, 2, 2, 1), const([0, 2])], {}, "cannot be resized"),
]


@pytest.mark.parametrize(("op", "inputs", "options", "message"), MALFORMED)
def test_a_malformed_node_is_named(op, inputs, options, message):
    with pytest.raises(ModelError, match=rf"\({op}\): .*{message}"):
        Interpreter(one_op_model(op, inputs, f32(1), **options))


@pytest.mark.parametrize("op", ["TILE", "BROADCAST_TO", "RESIZE_NEAREST_NEIGHBOR"])
def test_a_huge_output_is_refused_at_load(op):
    x = f32(1, 1, 1, 1) if op.startswith("RESIZE") else f32(1, 1)
    with pytest.raises(LimitError):
        Interpreter(one_op_model(op, [x, const([2**30, 2**30])], f32(1)))


TABLE = const(np.ones((4, 2), np.float32))


@pytest.mark.parametrize(
    ("op", "inputs", "outside"),
    [
        ("GATHER", [TABLE, T(np.int64, (1,))], [4, -5, 2**32, -(2**63)]),
        ("GATHER_ND", [TABLE, T(np.int16, (1,))], [4, -1]),
        ("EMBEDDING_LOOKUP", [i32(1), TABLE], [4, -1, 2**31 - 1]),
        ("SCATTER_ND", [i32(1), const(1.0), const([4])], [4, -1]),
        ("SPARSE_TO_DENSE", [i32(1), const([4]), const(1.0), const(0.0)], [4, -1]),
    ],
)
def test_an_index_outside_its_axis_is_an_input_error(engine, op, inputs, outside):
    net = load(one_op_model(op, inputs, f32(1)), engine)
    for index in outside:
        with pytest.raises(InputError, match=rf"\({op}\): .*index"):
            net.run(np.array([index], net.inputs[0].dtype))
    assert net.run(np.array([3], net.inputs[0].dtype))[0].max() == 1


def test_nearest_resize_with_half_pixel_centres():
    model = one_op_model(
        "RESIZE_NEAREST_NEIGHBOR", [s8(1, 1, 5, 1), const([1, 2])], s8(1, 1, 2, 1), half_pixel_centers=True
    )
    runs = [[np.arange(5, dtype=np.int8).reshape(1, 1, 5, 1)]]
    check(Case(model, tflm, runs))
    assert Interpreter(model).run(*runs[0])[0].ravel().tolist() == [1, 3]


def test_padv2_moves_its_value_to_the_outputs_scale():
    value = const(np.int8(10), scale=2.0, zero_point=0)
    model = one_op_model("PADV2", [s8(1), const([[1, 0]]), value], s8(2), dialect="circle")
    check(Case(model, definition(lambda x: np.int8([10 * 2.0 / 0.5 + 7, 3])), [[np.int8([3])]]))


@pytest.mark.parametrize("dtype", [np.int8, np.float32])
def test_exported_pads_overlap_their_inputs(dtype):
    rng = np.random.default_rng(0)
    ops, inputs, outputs = [], [], []
    for _ in range(30):
        x = T(dtype, random_shape(rng, most=9))
        amounts = rng.integers(0, 3, (len(x.shape), 2)) * rng.integers(0, 2, (len(x.shape), 1))
        y = T(dtype, x.shape + amounts.sum(axis=1))
        ops.append(Op("PADV2", [x, const(amounts, np.int32), const(-3, dtype)], [y]))
        inputs.append(x)
        outputs.append(y)
    model = build_model(Graph(ops, inputs, outputs))
    runs = [random_inputs(rng, model)]
    assert_matches(run_exported(model, runs)[0], litert(model, runs)[0])

    x, y = T(dtype, (1, 32, 32, 16)), T(dtype, (1, 34, 34, 16))
    model = one_op_model("PAD", [x, const([[0, 0], [1, 1], [1, 1], [0, 0]])], y)
    plan = device_image(Configurer(read_model(model)).program())
    assert plan.arena_bytes == plan.program.outputs[0].nbytes


def test_exported_pads_each_keep_their_own_zero_point():
    inputs = [s8(2, zero_point=zero_point) for zero_point in (7, -9)]
    ops = [Op("PAD", [x, const([[1, 2]])], [s8(5, zero_point=x.zero_point)]) for x in inputs]
    model = build_model(Graph(ops, inputs, [op.outputs[0] for op in ops]))
    runs = [random_inputs(np.random.default_rng(0), model)]
    assert_matches(run_exported(model, runs)[0], tflm(model, runs)[0])


def test_an_exported_ring_buffer_is_written_and_read_at_run_time_positions():
    ring, row, write_at, read_at, updated, y = s8(5, 3), s8(1, 3), i32(2), i32(2), s8(5, 3), s8(2, 2)
    ops = [
        Op("DYNAMIC_UPDATE_SLICE", [ring, row, write_at], [updated]),
        Op("SLICE", [updated, read_at, const([2, 2])], [y]),
    ]
    model = build_model(Graph(ops, [ring, row, write_at, read_at], [y]))
    quantized = random_inputs(np.random.default_rng(0), model)[:2]
    runs = [[*quantized, np.int32([9, -1]), np.int32([3, 1])]]
    assert_matches(run_exported(model, runs)[0], tflm(model, runs)[0])


def test_dilated_conv1d_through_blocks_with_stale_shapes():
    rng = np.random.default_rng(0)
    x, batched, image, filtered, flat, y = f32(1, 11, 2), *(f32(1, 1, 1) for _ in range(5))
    weights, bias = const(rng.normal(size=(3, 1, 3, 2)), np.float32), const([0.5, 1.0, -1.0])
    window = {"stride_w": 1, "stride_h": 1, "padding": 1}
    ops = [
        Op("SPACE_TO_BATCH_ND", [x, const([4]), const([[8, 1]])], [batched]),
        Op("EXPAND_DIMS", [batched, const(-3)], [image]),
        Op("CONV_2D", [image, weights, bias], [filtered], window),
        Op("SQUEEZE", [filtered], [flat], {"squeeze_dims": [-3]}),
        Op("BATCH_TO_SPACE_ND", [flat, const([4]), const([[0, 1]])], [y]),
    ]
    model = build_model(Graph(ops, [x], [y]))
    check(Case(model, litert, [random_inputs(rng, model)]))


ROWS = const(np.int8([[2], [2]]), scale=[1.0, 3.0])
SECOND = np.int32([1])

TFLM_FAULTS = [
    (
        "SPACE_TO_BATCH_ND",
        [s8(1, 1, 1), const([2]), const([[1, 0]])],
        s8(2, 1, 1),
        {},
        [np.int8([[[1]]])],
        [7, 1],
    ),
    ("ZEROS_LIKE", [s8(1)], s8(1), {}, [np.int8([1])], [7]),
    ("EMBEDDING_LOOKUP", [i32(1), ROWS], f32(1, 1), {}, [SECOND], [6]),
    ("GATHER", [const(np.int8([1, 2]), scale=1.0), i32(1)], s8(1), {}, [SECOND], [11]),
    ("CONCATENATION", [T(np.int16, (1,), 1.0)], T(np.int16, (1,), 0.5), {"axis": 0}, [np.int16([3])], [6]),
    (
        "STRIDED_SLICE",
        [f32(2), const([-1]), const([-3]), const([-1])],
        f32(2),
        {"ellipsis_mask": 1},
        [np.float32([1, 2])],
        [1, 2],
    ),
]


@pytest.mark.parametrize(("op", "inputs", "output", "options", "values", "right"), TFLM_FAULTS)
def test_where_tflm_is_wrong_we_are_right_and_say_so(engine, op, inputs, output, options, values, right):
    model = one_op_model(op, inputs, output, **options)
    (graph,) = read_model(model).subgraphs

    assert load(model, engine).run(*values)[0].ravel().tolist() == right
    assert "tflm" in [fault.runtime for fault in faults_of(graph, graph.nodes[0])]
    assert tflm(model, [values])[0][0].ravel().tolist() != right


def test_a_large_bilinear_enlargement_stays_on_the_image(engine):
    model = one_op_model("RESIZE_BILINEAR", [s8(1, 2, 2, 1), const([2, 300])], s8(1, 2, 300, 1))
    (graph,) = read_model(model).subgraphs
    x = np.int8([0, 50, -100, -100]).reshape(1, 2, 2, 1)

    assert load(model, engine).run(x)[0][0, 0, -1] == 50
    assert faults_of(graph, graph.nodes[0])
    assert tflm(model, [[x]])[0][0][0, 0, -1] != 50


def test_transposes_of_words_around_the_edges_of_a_square():
    for rows in (3, 4, 9, 18):
        for columns in (3, 4, 7, 12, 17):
            inputs = [i32(2, rows, columns), const([0, 2, 1], np.int32)]
            model = one_op_model("TRANSPOSE", inputs, i32(2, columns, rows))
            x = np.arange(2 * rows * columns, dtype=np.int32).reshape(2, rows, columns)
            np.testing.assert_array_equal(Interpreter(model).run(x)[0], x.swapaxes(1, 2))


@pytest.mark.parametrize("width", [31, 32, 33, 63, 64, 65])
def test_gathered_rows_of_each_width(width):
    table = np.random.default_rng(width).integers(-128, 128, (5, width), np.int8)
    model = one_op_model("GATHER", [s8(5, width), i32(4)], s8(4, width))
    indices = np.int32([4, 0, 4, 2])

    np.testing.assert_array_equal(Interpreter(model).run(table, indices)[0], table[indices])
