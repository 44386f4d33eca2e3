"""Recurrent layers as the converter writes them when it keeps TensorFlow's tensor lists."""

from dataclasses import replace

import numpy as np
import pytest

from onert_py import InputError, Interpreter, UnsupportedError
from onert_py.analysis.checking import check_model
from onert_py.analysis.converting import convert_model
from onert_py.base.arrays import BOOL, FLOAT32, INT32
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.pipeline import blockers
from onert_py.cores.table import device_target
from tests.support.control import if_op, tensor_list
from tests.support.models import Graph, Op, T, build_model, const, one_op_model
from tests.support.oracles import definition, tflm
from tests.support.table import Case, assert_matches, check

STEPS, FEATURES, UNITS = 5, 3, 4
GATES = {"rnn": 1, "gru": 3, "lstm": 4}


def floats(*shape, open_axis=0):
    return T(FLOAT32, shape, signature=tuple(-1 if i == open_axis else n for i, n in enumerate(shape)))


def add(ops, name, inputs, like, **options):
    ops.append(Op(name, inputs, [y := replace(like, data=None)], options))
    return y


def cell_ops(ops, kind, weights, x, h, c):
    def apply(name, *inputs):
        return add(ops, name, list(inputs), h)

    def gates(value, matrix):
        sums = add(ops, "FULLY_CONNECTED", [value, const(matrix), None], floats(1, len(matrix)))
        parts = [replace(h) for _ in range(GATES[kind])]
        ops.append(Op("SPLIT", [const(1), sums], parts, {"num_splits": len(parts)}))
        return parts

    pairs = list(zip(gates(x, weights[0]), gates(h, weights[1]), strict=True))
    if kind == "rnn":
        return apply("TANH", apply("ADD", *pairs[0])), c
    first, second = (apply("LOGISTIC", apply("ADD", *pair)) for pair in pairs[:2])
    if kind == "gru":
        fresh = apply("TANH", apply("ADD", pairs[2][0], apply("MUL", second, pairs[2][1])))
        return apply("ADD", fresh, apply("MUL", first, apply("SUB", h, fresh))), c
    fresh = apply("TANH", apply("ADD", *pairs[2]))
    c = apply("ADD", apply("MUL", second, c), apply("MUL", first, fresh))
    return apply("MUL", apply("LOGISTIC", apply("ADD", *pairs[3])), apply("TANH", c)), c


def layer_definition(kind, weights, x, sequences):
    def logistic(x):
        return 1 / (1 + np.exp(-x))

    h = c = np.zeros((len(x), UNITS))
    outputs = []
    for row in x.swapaxes(0, 1):
        a, b = (np.stack(np.split(v @ w.T, GATES[kind], 1)) for v, w in zip((row, h), weights, strict=True))
        sums = a + b
        if kind == "rnn":
            h = np.tanh(sums[0])
        elif kind == "gru":
            h = logistic(sums[0]) * h + logistic(-sums[0]) * np.tanh(a[2] + logistic(sums[1]) * b[2])
        else:
            c = logistic(sums[1]) * c + logistic(sums[0]) * np.tanh(sums[2])
            h = logistic(sums[3]) * np.tanh(c)
        outputs.append(h)
    return np.stack(outputs if sequences else outputs[-1:], 1)


def add_layer(graphs, kind, weights, x, sequences):
    """Adds the layer's operators to the first graph, and the two that its loop calls."""
    ops, item_shape, scalar, state = graphs[0].ops, const([-1, UNITS]), T(INT32, ()), floats(1, UNITS)
    sizes = add(ops, "SHAPE", [x], T(INT32, (3,)), out_type=2)
    batch, steps = (add(ops, "GATHER", [sizes, const(axis)], scalar) for axis in (0, 1))
    state_shape = add(ops, "PACK", [batch, const(UNITS)], T(INT32, (2,)), values_count=2)
    zeros = add(ops, "FILL", [state_shape, const(0.0)], state)
    rows = add(ops, "TRANSPOSE", [x, const([1, 0, 2])], floats(STEPS, 1, x.shape[2], open_axis=1))
    given = add(ops, "FlexTensorListFromTensor", [rows, const([-1, x.shape[2]])], tensor_list())
    taken = add(ops, "FlexTensorListReserve", [item_shape, steps if sequences else const(1)], tensor_list())
    initial = [const(0), steps, given, taken, zeros, zeros]
    last, tested, carried = ([replace(each, data=None) for each in initial] for _ in range(3))
    options = {"cond_subgraph_index": len(graphs), "body_subgraph_index": len(graphs) + 1}
    ops.append(Op("WHILE", initial, last, options))

    test, body, (time, steps, given, taken, h, c) = [], [], carried
    graphs.append(Graph(test, tested, [add(test, "LESS", tested[:2], T(BOOL, ()))]))
    row = add(body, "FlexTensorListGetItem", [given, time, const([-1, x.shape[2]])], floats(1, x.shape[2]))
    h, c = cell_ops(body, kind, weights, row, h, c)
    taken = add(body, "FlexTensorListSetItem", [taken, time if sequences else const(0), h], tensor_list())
    graphs.append(
        Graph(body, carried, [add(body, "ADD", [time, const(1)], scalar), steps, given, taken, h, c])
    )

    count = STEPS if sequences else 1
    stacked = add(ops, "FlexTensorListStack", [last[3], item_shape], floats(count, 1, UNITS, open_axis=1))
    return add(ops, "TRANSPOSE", [stacked, const([1, 0, 2])], floats(1, count, UNITS))


def recurrent_model(kind, sequences):
    """A bidirectional layer and then a plain one, and what they compute."""
    rng, x = (
        np.random.default_rng(GATES[kind]),
        T(FLOAT32, (1, STEPS, FEATURES), signature=(-1, -1, FEATURES)),
    )
    forward, backward, top = (
        [rng.normal(0, 0.6, (GATES[kind] * UNITS, n)).astype(FLOAT32) for n in (width, UNITS)]
        for width in (FEATURES, FEATURES, 2 * UNITS)
    )
    graphs = [main := Graph([], [x], [])]
    ahead = add_layer(graphs, kind, forward, x, True)
    behind = add_layer(graphs, kind, backward, add(main.ops, "REVERSE_V2", [x, const([1])], x), True)
    behind = add(main.ops, "REVERSE_V2", [behind, const([1])], behind)
    both = add(main.ops, "CONCATENATION", [ahead, behind], floats(1, STEPS, 2 * UNITS), axis=2)
    main.outputs.append(add_layer(graphs, kind, top, both, sequences))

    def expected(x):
        behind = layer_definition(kind, backward, x[:, ::-1], True)[:, ::-1]
        both = np.concatenate([layer_definition(kind, forward, x, True), behind], 2)
        return layer_definition(kind, top, both, sequences)

    return build_model(*graphs), expected


def samples(*shapes):
    rng = np.random.default_rng(0)
    return [[rng.normal(size=shape).astype(FLOAT32)] for shape in shapes]


@pytest.mark.parametrize("sequences", [False, True])
@pytest.mark.parametrize("kind", GATES)
def test_layers_run_at_any_batch_and_length_and_can_be_exported(kind, sequences):
    model, expected = recurrent_model(kind, sequences)

    check(Case(model, definition(expected), samples((1, STEPS, FEATURES), (3, 2, FEATURES))))
    assert not list(blockers(LoadedModel(model).main(), device_target()))


@pytest.mark.parametrize("sequences", [False, True])
@pytest.mark.parametrize("kind", GATES)
def test_tflm_runs_the_converted_layers(kind, sequences, tmp_path):
    model, expected = recurrent_model(kind, sequences)
    runs = samples(*[(1, STEPS, FEATURES)] * 2)

    assert not check_model(model).runs
    path = tmp_path / "out.tflite"
    assert convert_model(model, path, target="tflm").mending.is_exact
    for got, (x,) in zip(tflm(path.read_bytes(), runs), runs, strict=True):
        assert_matches(got, [expected(x)])
    assert Interpreter(path).inputs[0].open_axes == ()


@pytest.mark.parametrize("op", ["FlexErf", "FlexErfc"])
def test_tflm_runs_the_converted_error_function(op, tmp_path):
    x = np.array([*np.linspace(-5, 5, 201), 0, 1e-9, 1e30, -np.inf], FLOAT32)
    model = one_op_model(op, [T(FLOAT32, x.shape)], T(FLOAT32, x.shape))

    convert_model(model, path := tmp_path / "out.tflite", target="tflm")
    np.testing.assert_allclose(
        tflm(path.read_bytes(), [[x]])[0], Interpreter(model).run(x), rtol=0, atol=1e-6
    )


def setting_model(options=None, second_shape=(2,)):
    """Sets item 0 of a list of two, and then the item that its first input names."""
    ops, inputs = [], [T(INT32, ()), T(FLOAT32, (2,)), T(FLOAT32, second_shape)]
    rows = add(ops, "FlexTensorListReserve", [const(-1), const(2)], tensor_list())
    rows = add(ops, "FlexTensorListSetItem", [rows, const(0), inputs[1]], rows)
    ops.append(Op("FlexTensorListSetItem", [rows, *inputs[::2]], [rows := tensor_list()], options))
    return build_model(Graph(ops, inputs, [add(ops, "FlexTensorListStack", [rows, const(-1)], inputs[1])]))


@pytest.mark.parametrize("backend", ["numpy", "auto"])
def test_only_a_list_of_dynamic_size_grows(backend):
    inputs = np.int32(3), np.float32([1, 2]), np.float32([3, 4])
    attribute = b"*#\n\x1dresize_if_index_out_of_bounds\x12\x02("

    (grown,) = Interpreter(setting_model(attribute + b"\x01"), backend=backend).run(*inputs)
    assert grown.tolist() == [[1, 2], [0, 0], [0, 0], [3, 4]]
    with pytest.raises(InputError, match=r"outside|out of range"):
        Interpreter(setting_model(attribute + b"\x00"), backend=backend).run(*inputs)


def test_items_of_different_shapes_are_refused():
    with pytest.raises(UnsupportedError, match=r"both \[2\] and \[3\] items"):
        Interpreter(setting_model(second_shape=(3,)))


def test_a_branch_may_set_the_first_item():
    ops, chosen, x, sizes = [], T(BOOL, ()), T(INT32, (2,)), const([2])
    rows = add(ops, "FlexTensorListReserve", [const(-1), const(1)], tensor_list())
    ops.append(if_op([chosen, rows, x], [rows := tensor_list()]))
    main = Graph(ops, [chosen, x], [add(ops, "FlexTensorListStack", [rows, sizes], x)])
    (given, item), (kept, unused), setting = *([tensor_list(), replace(x)] for _ in range(2)), []
    written = add(setting, "FlexTensorListSetItem", [given, const(0), item], given)
    net = Interpreter(
        build_model(main, Graph(setting, [given, item], [written]), Graph([], [kept, unused], [kept]))
    )

    assert [net.run(np.bool_(c), np.int32([5, 6]))[0].tolist() for c in (1, 0)] == [[[5, 6]], [[0, 0]]]
