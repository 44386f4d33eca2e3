"""Variables, IF and WHILE."""

import numpy as np

from onert_py.base.arrays import BOOL, FLOAT32, INT32, UINT16
from onert_py.ops.movement.views import MOVABLE_TYPES
from tests.support.control import assign, call_once, counted_loop, handle, if_op, read
from tests.support.models import Graph, Op, T, build_model, const
from tests.support.oracles import definition, litert, litert_default, tflm
from tests.support.table import Case, activation, case, random_shape, random_values


def delay_line(like, *first):
    """A graph that gives the input of the run before."""
    x, y = (T(like.dtype, like.shape, like.scale, like.zero_point) for _ in range(2))
    declare, variable = handle("previous")
    return Graph([*first, declare, read(variable, y), assign(variable, x)], [x], [y])


def initializer(value):
    declare, variable = handle("previous")
    return Graph([declare, assign(variable, value)], [], [])


@case(["READ_VARIABLE", "ASSIGN_VARIABLE"], *MOVABLE_TYPES)
def variable_read_before_it_is_assigned(rng, dtype, op):
    like = activation(rng, dtype, random_shape(rng))

    def delayed(model, runs):
        return [[np.zeros(like.shape, dtype)], *runs[:-1]]

    # TFLM's wheel takes no uint16 input.
    return Case(build_model(delay_line(like)), delayed if dtype == UINT16 else tflm)


@case(["VAR_HANDLE", "CALL_ONCE"])
def initialized_variable(rng, dtype, op):
    value = const(random_values(rng, FLOAT32, random_shape(rng)))
    return Case(build_model(delay_line(value, call_once(1)), initializer(value)))


@case("IF", BOOL)
def add_or_multiply(rng, dtype):
    shape = random_shape(rng)

    def branch(op):
        a, b, y = (T(FLOAT32, shape) for _ in range(3))
        return Graph([Op(op, [a, b], [y])], [a, b], [y])

    condition, (a, b, y) = T(dtype, (1,)), (T(FLOAT32, shape) for _ in range(3))
    main = Graph([if_op([condition, a, b], [y])], [condition, a, b], [y])
    runs = [[np.array([holds]), *random_values(rng, FLOAT32, (2, *shape))] for holds in (True, False, True)]
    return Case(build_model(main, branch("ADD"), branch("MUL")), runs=runs)


@case("WHILE")
def repeated_product(rng, dtype):
    shape = random_shape(rng)

    def body(total, factor):
        product = T(FLOAT32, shape)
        return [Op("MUL", [total, factor], [product])], [product, factor]

    runs = [
        [np.array([iterations], INT32), *random_values(rng, FLOAT32, (2, *shape))] for iterations in (3, 0, 1)
    ]
    return Case(build_model(*counted_loop([T(FLOAT32, shape)] * 2, body)), litert, runs)


@case("STABLEHLO_COMPOSITE")
def composite(rng, dtype):
    """Its axes are a constant operand, and it gives one of its inputs back beside its result."""
    shape = random_shape(rng, 2)
    x, squares, y, same, given, result = (T(FLOAT32, shape) for _ in range(6))
    axes, total = T(INT32, (1,)), T(FLOAT32, (shape[0], 1))
    ops = [Op("MUL", [x, x], [squares]), Op("SUM", [squares, axes], [total], {"keep_dims": True})]
    body = Graph([*ops, Op("SUB", [x, total], [y])], [x, axes], [y, x])
    options = {"name": "test.norm", "decomposition_subgraph_index": 1, "composite_attributes": [0, 0, 1]}
    call = Op("STABLEHLO_COMPOSITE", [given, const([1])], [result, same], options)
    oracle = definition(lambda x: [x - np.square(x).sum(axis=1, keepdims=True), x])
    return Case(build_model(Graph([call], [given], [result, same]), body), oracle)


@case("STABLEHLO_COMPOSITE")
def composite_round_a_loop(rng, dtype):
    def body(total):
        doubled = T(FLOAT32, (3,))
        return [Op("ADD", [total, total], [doubled])], [doubled]

    inputs, y = [T(INT32, (1,)), T(FLOAT32, (3,))], T(FLOAT32, (3,))
    call = Op("STABLEHLO_COMPOSITE", inputs, [y], {"name": "test.loop", "decomposition_subgraph_index": 1})
    model = build_model(Graph([call], inputs, [y]), *counted_loop([y], body, first=1))
    runs = [[np.array([iterations], INT32), random_values(rng, FLOAT32, 3)] for iterations in (3, 0)]
    return Case(model, definition(lambda iterations, x: x * 2 ** iterations.item()), runs)


@case("STABLEHLO_CASE", INT32)
def one_of_three_branches(rng, dtype):
    def branch(op):
        x, y = T(FLOAT32, (5,)), T(FLOAT32, (5,))
        return Graph([Op(op, [x], [y])], [x], [y])

    inputs, y = [T(dtype, ()), T(FLOAT32, (5,))], T(FLOAT32, (5,))
    main = Graph([Op("STABLEHLO_CASE", inputs, [y], {"branch_subgraph_indices": [1, 2, 3]})], inputs, [y])
    runs = [[np.array(index, dtype), random_values(rng, FLOAT32, 5)] for index in range(-1, 4)]
    return Case(build_model(main, *map(branch, ["NEG", "ABS", "SQUARE"])), litert_default, runs)


@case("STABLEHLO_COMPOSITE")
def composite_of_a_size_from_data(rng, dtype):
    x, distinct, y, inner, result = (T(FLOAT32, (6,)) for _ in range(5))
    ops = [Op("UNIQUE", [x], [distinct, T(INT32, (6,))], {"idx_out_type": 2})]
    ops.append(
        Op("STABLEHLO_COMPOSITE", [distinct], [y], {"name": "test.neg", "decomposition_subgraph_index": 1})
    )
    model = build_model(Graph(ops, [x], [y]), Graph([Op("NEG", [inner], [result])], [inner], [result]))
    runs = [[np.sort(rng.integers(0, most, 6)).astype(FLOAT32)] for most in (2, 9)]
    return Case(model, definition(lambda x: -np.unique(x)), runs)
