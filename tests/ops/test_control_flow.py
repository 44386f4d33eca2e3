"""IF and WHILE beyond the table of cases, and shapes that depend on data."""

import numpy as np
import pytest

from onert_py import InputError, Interpreter, LimitError, Limits, ModelError, UnsupportedError
from onert_py.base.arrays import BOOL, FLOAT32, INT32, INT64
from tests.support.control import call_once, counted_loop, if_op
from tests.support.models import Graph, Op, T, build_model, const, one_op_model
from tests.support.oracles import definition, litert
from tests.support.table import Case, check, load

A, B = np.array([1, 2], FLOAT32), np.array([-3, 4], FLOAT32)


def pair():
    return T(FLOAT32, (2,))


def iterations(count):
    return np.array([count], INT32)


def branching(then, otherwise, condition=None):
    condition, x, y = condition or T(BOOL, ()), pair(), pair()
    inputs = [condition, x] if condition.data is None else [x]
    return build_model(Graph([if_op([condition, x], [y])], inputs, [y]), then, otherwise)


def empty_branch():
    x = pair()
    return Graph([], [x], [x])


def branch(op, *constants, **options):
    x, y = pair(), pair()
    return Graph([Op(op, [x, *constants], [y], options)], [x], [y])


EITHER_WAY = [[np.array(holds), A] for holds in (True, False, True)]


def test_if_with_an_empty_branch():
    check(Case(branching(empty_branch(), branch("NEG")), runs=EITHER_WAY))


def test_if_whose_branches_give_different_shapes():
    check(Case(branching(empty_branch(), branch("TILE", const([3]))), litert, EITHER_WAY))


def test_if_with_a_constant_condition_ignores_the_other_branch():
    model = branching(branch("RESHAPE", const([7])), branch("NEG"), const(np.array(False)))

    check(Case(model, definition(np.negative), [[A]]))


def test_while_that_runs_zero_times_gives_its_inputs():
    model = build_model(*counted_loop([pair(), pair()], lambda a, b: ([], [b, b])))

    check(Case(model, definition(lambda count, a, b: [a, b]), [[iterations(0), A, B]]))


def test_while_whose_body_swaps_two_values_that_its_condition_ignores():
    model = build_model(*counted_loop([pair(), pair()], lambda a, b: ([], [b, a])))
    swapped = definition(lambda count, a, b: [b, a] if count % 2 else [a, b])

    check(Case(model, swapped, [[iterations(count), A, B] for count in range(4)]))
    assert Interpreter(model).plan.dynamic_tensors == ()


def test_while_whose_values_grow_one_after_another():
    def body(growing, lagging, fixed):
        longer = pair()
        return [Op("CONCATENATION", [growing, fixed], [longer], {"axis": 0})], [longer, growing, fixed]

    model = build_model(*counted_loop([pair()] * 3, body))
    grown = definition(
        lambda count, a, b, c: [np.hstack([a, *[c] * (count.item() - lag)]) for lag in (0, 1)] + [c]
    )

    check(Case(model, grown, [[iterations(count), A, A, B] for count in (1, 20, 2)]))
    assert len(Interpreter(model).plan.dynamic_tensors) == 2


def test_while_that_writes_a_list_through_slices_as_keras_rnns_do():
    def body(index, items):
        following, before, after, item, updated = T(INT32, (1,)), pair(), pair(), T(FLOAT32, (1,)), pair()
        ops = [
            Op("ADD", [index, const([1])], [following]),
            Op("SLICE", [items, const([0]), index], [before]),
            Op("SLICE", [items, following, const([-1])], [after]),
            Op("CAST", [following], [item]),
            Op("CONCATENATION", [before, item, after], [updated], {"axis": 0}),
        ]
        return ops, [following, updated]

    model = build_model(*counted_loop([T(INT32, (1,)), T(FLOAT32, (4,))], body))
    filled = definition(lambda count, *_: [count, np.where(np.arange(4) < count, np.arange(1.0, 5), 0)])

    check(Case(model, filled, [[iterations(count), iterations(0), np.zeros(4, FLOAT32)] for count in (4, 2)]))


def nested_loops():
    def body(count):
        spent, unchanged = T(INT32, (1,)), T(INT32, (1,))
        options = {"cond_subgraph_index": 3, "body_subgraph_index": 4}
        return [Op("WHILE", [count, count], [spent, unchanged], options)], [unchanged]

    _, *inner = counted_loop([T(INT32, (1,))], lambda x: ([], [x]))
    return build_model(*counted_loop([T(INT32, (1,))], body), *inner)


def test_nested_loops_share_the_iteration_limit(engine):
    net = load(nested_loops(), engine, limits=Limits(while_iterations=12))

    with pytest.raises(LimitError, match=r"operator 0 \(WHILE\).*`while_iterations`"):
        net.run(iterations(3), iterations(4))
    assert [net.run(iterations(3), iterations(3))[0].item() for _ in range(2)] == [3, 3]


def chain(*callees):
    """Subgraph i calls `callees[i]` from both branches of an IF. One more subgraph ends the chain."""

    def link(callee):
        condition, result = T(BOOL, ()), T(BOOL, ())
        return Graph([if_op([condition, condition], [result], callee, callee)], [condition], [result])

    last = T(BOOL, ())
    return build_model(*map(link, callees), Graph([], [last], [last]))


@pytest.mark.parametrize(
    ("model", "limits", "error", "message"),
    [
        (chain(0), {}, ModelError, "subgraph 0 calls itself"),
        (chain(1, 2, 1), {}, ModelError, "subgraph 1 calls itself"),
        (build_model(Graph([call_once(0)], [], [])), {}, ModelError, "subgraph 0 calls itself"),
        (chain(2), {}, ModelError, "calls subgraph 2, but the model has 2"),
        (chain(-1), {}, ModelError, "calls subgraph -1"),
        (chain(1, 2, 3), {"subgraph_depth": 2}, LimitError, "`subgraph_depth`"),
        (chain(*range(1, 16)), {"operators": 100}, LimitError, "over all calls.*`operators`"),
        (branching(empty_branch(), Graph([], [], [])), {}, ModelError, "the inputs of subgraph 2"),
        (branching(Graph([], [pair()], [const([1])]), empty_branch()), {}, ModelError, "those of subgraph 1"),
        (branching(empty_branch(), empty_branch(), T(BOOL, (2,))), {}, ModelError, r"is bool\[2\]"),
        (branching(empty_branch(), branch("Unknown")), {}, UnsupportedError, "Unknown.*0 of subgraph 2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_calls_are_refused_at_load(model, limits, error, message):
    with pytest.raises(error, match=message):
        Interpreter(model, limits=Limits(**limits))


def test_operators_after_one_whose_size_depends_on_data():
    mask, x, indices, picked, y = T(BOOL, (2,)), pair(), T(INT64, (1, 1)), pair(), pair()
    ops = [Op("WHERE", [mask], [indices]), Op("GATHER_ND", [x, indices], [picked]), Op("NEG", [picked], [y])]
    runs = [[np.array(kept, BOOL), A] for kept in ([1, 0], [1, 1], [0, 0])]

    check(Case(build_model(Graph(ops, [mask, x], [y])), definition(lambda kept, x: -x[kept]), runs))


def test_shape_from_data_that_does_not_fit_is_an_input_error():
    net = Interpreter(one_op_model("RESHAPE", [pair(), T(INT32, (1,))], pair()))

    with pytest.raises(InputError, match=r"operator 0 \(RESHAPE\): with this data, .* the shape \[3\]"):
        net.run(A, iterations(3))
