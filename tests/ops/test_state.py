"""What a model keeps between runs: variables, their initializers, and signatures that share them."""

import pickle

import numpy as np
import pytest

from onert_py import Interpreter, ModelError, UnsupportedError
from onert_py.base.arrays import BOOL, FLOAT32, INT8, INT32
from onert_py.compiler.configurer import Configurer
from onert_py.formats import read_model
from tests.cases.control import delay_line, initializer
from tests.support.control import assign, call_once, handle, if_op, read, resource
from tests.support.models import Graph, Op, T, build_model, const
from tests.support.oracles import litert, tflm
from tests.support.table import Case, check, load


def floats(*values):
    return np.array(values, FLOAT32)


RUNS = [[floats(value)] for value in (1, 2, 3)]


def accumulator(*first, signature=None):
    x, before, after = (T(FLOAT32, (1,)) for _ in range(3))
    declare, total = handle("previous")
    ops = [*first, declare, read(total, before), Op("ADD", [before, x], [after]), assign(total, after)]
    return Graph(ops, [x], [after], signature)


def totals(entry, *values):
    return [entry.run(floats(value))[0].item() for value in values]


def test_quantized_variable_read_before_it_is_assigned_holds_its_zero_point(engine):
    net = load(build_model(delay_line(T(INT8, (2,), scale=0.5, zero_point=-7))), engine)

    assert net.run(np.ones(2, INT8))[0].tolist() == [-7, -7]


def test_constant_initializer_folds_away():
    model = build_model(accumulator(call_once(1)), initializer(const([10.0])))

    program = Configurer(read_model(model)).program()

    assert [stage.node.op for stage in program.stages] == ["READ_VARIABLE", "ADD", "ASSIGN_VARIABLE"]


def test_each_sample_of_a_batch_starts_from_the_initial_value(engine):
    net = load(build_model(accumulator(call_once(1)), initializer(const([10.0]))), engine)
    assert totals(net, 1) == [11]

    (batch,) = net.run_batch(floats([1], [2], [3]), threads=2)

    assert batch.ravel().tolist() == [11, 12, 13]
    assert totals(net, 1) == totals(pickle.loads(pickle.dumps(net)), 0) == [12]


def test_initializer_that_reads_the_state_runs_once_and_again_after_a_reset():
    (declare, total), before, after = handle("previous"), T(FLOAT32, (1,)), T(FLOAT32, (1,))
    ops = [declare, read(total, before), Op("ADD", [before, const([5.0])], [after]), assign(total, after)]

    check(Case(build_model(accumulator(call_once(1)), Graph(ops, [], [])), runs=RUNS))


def test_initializer_that_follows_a_use_takes_effect_in_its_place():
    main = accumulator()
    main.ops.append(call_once(1))

    check(Case(build_model(main, initializer(const([10.0]))), runs=RUNS))


def test_signatures_share_variables_and_initialize_them_once(engine):
    entries = (accumulator(call_once(2), signature=key) for key in ("first", "second"))
    net = load(build_model(*entries, initializer(const([10.0]))), engine)

    assert totals(net.signature("second"), 1) + totals(net.signature("first"), 2) == [11, 13]
    net.reset()
    assert totals(net, 1) + totals(net.signature("second"), 2) == [11, 13]


def test_signature_that_skips_the_initializer_does_not_see_its_values(engine):
    entries = accumulator(call_once(2), signature="first"), accumulator(signature="second")
    net = load(build_model(*entries, initializer(const([10.0]))), engine)

    assert totals(net.signature("second"), 1) + totals(net, 2, 3) == [1, 12, 15]


def test_variables_of_one_name_in_two_containers_are_distinct():
    x, y = T(FLOAT32, (1,)), T(FLOAT32, (1,))
    (first, a), (second, b) = handle("v", "a"), handle("v", "b")
    ops = [first, second, assign(a, x), assign(b, const([3.0])), read(a, y)]

    assert totals(Interpreter(build_model(Graph(ops, [x], [y]))), 1, 2) == [1, 2]


def test_handle_may_be_passed_to_a_subgraph():
    def branch(assigns):
        variable, x, y = resource(), T(FLOAT32, (1,)), T(FLOAT32, (1,))
        return Graph([read(variable, y), *[assign(variable, x)] * assigns], [variable, x], [y])

    (declare, variable), condition, x, y = handle("previous"), T(BOOL, ()), T(FLOAT32, (1,)), T(FLOAT32, (1,))
    main = Graph([call_once(3), declare, if_op([condition, variable, x], [y])], [condition, x], [y])
    model = build_model(main, branch(True), branch(False), initializer(const([10.0])))

    check(Case(model, litert, [[np.array(iteration % 2 == 1), floats(iteration)] for iteration in range(5)]))


def test_variable_tensor_carries_what_an_operator_writes_to_it():
    x, y, total = T(FLOAT32, (1,)), T(FLOAT32, (1,)), T(FLOAT32, (1,), is_variable=True)
    ops = [Op("ADD", [total, x], [total]), Op("NEG", [total], [y])]

    check(Case(build_model(Graph(ops, [x], [y])), runs=RUNS))


@pytest.mark.parametrize(
    ("value", "error", "message"),
    [
        (const([1.0, 2.0]), UnsupportedError, r"resize a variable from float32\[2\] to float32\[1\]"),
        (const([1]), ModelError, r"takes int32\[1\], a variable, for float32\[1\]"),
    ],
)
def test_variable_keeps_its_size_and_type(value, error, message):
    with pytest.raises(error, match=message):
        Interpreter(build_model(delay_line(T(FLOAT32, (1,)), call_once(1)), initializer(value)))


def test_strided_circular_buffer_skips_the_operators_after_it(engine):
    x = T(INT8, (1, 1, 1, 1), scale=1)
    pairs, newest = T(INT8, (1, 2, 1, 1), scale=1, is_variable=True), T(INT8, x.shape, scale=1)
    slow, y = T(INT8, (1, 3, 1, 1), scale=1, is_variable=True), T(INT8, (3,), scale=1, name="y")
    ops = [
        Op("CIRCULAR_BUFFER", [x], [pairs], {"cycles_max": 2}),
        Op("SLICE", [pairs, const([0, 1, 0, 0]), const(x.shape)], [newest]),
        Op("CIRCULAR_BUFFER", [newest], [slow], {"cycles_max": 1}),
        Op("RESHAPE", [slow, const([3])], [y]),
    ]
    model, runs = build_model(Graph(ops, [x], [y])), [[np.full(x.shape, n, INT8)] for n in range(1, 7)]
    net = load(model, engine)

    ours = [net.run(*inputs)[0].tolist() for inputs in runs]

    assert ours[1::2] == [y.tolist() for (y,) in tflm(model, runs)[1::2]] == [[0, 0, 2], [0, 2, 4], [2, 4, 6]]
    assert ours[::2] == [[0, 0, 0], *ours[1:-1:2]]
    assert net.trace(*runs[0])["y"].tolist() == [2, 4, 6]


def test_a_variable_tensor_refuses_a_value_whose_size_depends_on_data():
    x, size, stored = T(FLOAT32, (1,)), T(INT32, (1,)), T(FLOAT32, (1,), is_variable=True)
    y = T(FLOAT32, (1,))
    ops = [Op("NEG", [stored], [y]), Op("BROADCAST_TO", [x, size], [stored])]
    model = build_model(Graph(ops, [x, size], [y]))

    with pytest.raises(UnsupportedError, match="size depends on data"):
        Interpreter(model)
