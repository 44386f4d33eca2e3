"""Loops and branches in the lowered form, in the C core and as exported C."""

import gc
import weakref

import numpy as np
import pytest

from onert_py import InputError, Interpreter, LimitError, Limits
from onert_py.analysis import inspect_model
from onert_py.base.arrays import BOOL, FLOAT32, INT32
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.pipeline import compile
from onert_py.cores.table import device_target
from onert_py.export.interpreter.kernel_sets import usable_kernels
from onert_py.export.planning import device_image
from onert_py.kernels.form import While, all_calls
from tests.support.control import assign, call_once, counted_loop, handle, if_op, read
from tests.support.exported import SANITIZERS, run_exported
from tests.support.models import Graph, Op, T, build_model, const
from tests.support.oracles import litert
from tests.support.table import SEEDS, Case, assert_matches, check, load

ROWS, WIDTH = 5, 3


def vector():
    return T(FLOAT32, (WIDTH,))


def random_body(rng, values):
    """Results may be inputs, views, constants, or each other: every way for variables to share bytes."""
    ops, values = [], [*values, const(rng.normal(size=WIDTH), FLOAT32)]
    for _ in range(rng.integers(0, 6)):
        a, b = (values[i] for i in rng.integers(0, len(values), 2))
        choices = [("ADD", [a, b]), ("SUB", [a, b]), ("NEG", [a]), ("RESHAPE", [a, const([WIDTH])])]
        name, operands = [*choices, ("REVERSE_V2", [a, const([0])])][rng.integers(5)]
        values.append(vector())
        ops.append(Op(name, operands, values[-1:]))
    return ops, [values[i] for i in rng.integers(0, len(values), 3)]


def tangled_model(rng, count):
    """`count` loops and as many branches side by side, each with a random body."""
    iterations, holds, inputs = T(INT32, (1,)), T(BOOL, (1,)), [vector() for _ in range(3)]
    ops, outputs, graphs = [], [], []
    for _ in range(count):
        first = len(graphs)
        loop, *called = counted_loop(inputs, lambda *values: random_body(rng, values), first)
        results = [vector() for _ in range(6)]
        is_counted = rng.random() < 0.5
        start = const([int(rng.integers(0, 4))]) if is_counted else iterations
        ops.append(Op("WHILE", [start, *inputs], [T(INT32, (1,)), *results[:3]], loop.ops[0].options))
        ops.append(if_op([holds, *results[:2], inputs[2]], results[3:], first + 3, first + 4))
        graphs += called
        for _ in range(2):
            taken = [vector() for _ in range(3)]
            body, given = random_body(rng, taken)
            graphs.append(Graph(body, taken, given))
        outputs += [y for y in results if rng.random() < 0.7]
    return build_model(Graph(ops, [iterations, holds, *inputs], outputs), *graphs)


def test_variables_keep_their_values_however_a_body_hands_them_round(engine):
    rng = np.random.default_rng(0)
    model = tangled_model(rng, 10 * SEEDS)
    runs = [
        [np.array([n], INT32), np.array([n % 2], BOOL), *rng.normal(size=(3, WIDTH)).astype(FLOAT32)]
        for n in range(4)
    ]
    reference = Interpreter(model, backend="numpy")
    expected = [list(reference.trace(*inputs).values()) for inputs in runs]
    names = list(reference.trace(*runs[0]))
    # The NumPy backend is the definition. In its place, the export is held to it.
    results = (
        run_exported(model, runs, SANITIZERS)
        if engine == "numpy"
        else [load(model, engine).run(*x) for x in runs]
    )
    for got, traced in zip(results, expected, strict=True):
        assert_matches(got, [traced[names.index(spec.name)] for spec in reference.outputs])


def recurrent_model(iterations=ROWS, less="LESS"):
    """As TensorFlow converts a Keras 3 layer that returns sequences. The weights are a loop variable."""
    rng = np.random.default_rng(1)

    def variables():
        rows = [T(FLOAT32, (ROWS, 1, WIDTH)) for _ in range(2)]
        return [T(INT32, ()), rows[0], T(FLOAT32, (1, WIDTH)), rows[1], T(FLOAT32, (WIDTH, WIDTH))]

    time, written, state, sequence, weights = taken = variables()
    following, item, product, total, new_state = T(INT32, ()), *(T(FLOAT32, (1, WIDTH)) for _ in range(4))
    count, start, sizes, starts = (T(INT32, (size,)) for size in (1, 1, 3, 3))
    before, after, updated = (T(FLOAT32, (1, 1, 1), signature=(-1, -1, -1)) for _ in range(3))
    row = T(FLOAT32, (1, 1, WIDTH))
    ops = [
        Op("ADD", [time, const(1)], [following]),
        Op("GATHER", [sequence, time], [item]),
        Op("FULLY_CONNECTED", [state, weights, None], [product]),
        Op("ADD", [product, item], [total]),
        Op("TANH", [total], [new_state]),
        Op("RESHAPE", [time, const([1])], [count]),
        Op("CONCATENATION", [count, const([-1, -1])], [sizes], {"axis": 0}),
        Op("SLICE", [written, const([0, 0, 0]), sizes], [before]),
        Op("RESHAPE", [following, const([1])], [start]),
        Op("CONCATENATION", [start, const([0, 0])], [starts], {"axis": 0}),
        Op("SLICE", [written, starts, const([-1, -1, -1])], [after]),
        Op("RESHAPE", [new_state, const([1, 1, WIDTH])], [row]),
        Op("CONCATENATION", [before, row, after], [updated], {"axis": 0}),
    ]
    tested, goes_on, x, results = variables(), T(BOOL, ()), T(FLOAT32, (ROWS, 1, WIDTH)), variables()
    zeros = [const(np.zeros(shape, FLOAT32)) for shape in (written.shape, state.shape)]
    initial = [const(0), *zeros, x, const(rng.normal(size=weights.shape), FLOAT32)]
    loop = Op("WHILE", initial, results, {"cond_subgraph_index": 1, "body_subgraph_index": 2})
    return build_model(
        Graph([loop], [x], [results[1]]),
        Graph([Op(less, [tested[0], const(iterations)], [goes_on])], tested, [goes_on]),
        Graph(ops, taken, [following, updated, new_state, sequence, weights]),
    )


SEQUENCE = np.random.default_rng(2).normal(size=(ROWS, 1, WIDTH)).astype(FLOAT32)


def test_a_layer_that_returns_sequences_exports_and_copies_no_variable(tmp_path):
    model = recurrent_model()
    check(Case(model, litert, [[SEQUENCE]]))
    assert_matches(run_exported(model, [[SEQUENCE]], SANITIZERS)[0], litert(model, [[SEQUENCE]])[0])

    (loop,) = (each for each in device_image(LoadedModel(model).main()).code[0] if isinstance(each, While))
    copies = [call.operands for call in all_calls([loop]) if call.kernel == "om_copy_run"]
    assert all(source == target for source, target in copies)


def test_a_row_past_the_end_names_its_operator(engine):
    with pytest.raises(InputError, match=r"operator 0 \(WHILE\): subgraph 2, operator 1 \(GATHER\)"):
        load(recurrent_model(ROWS + 1), engine).run(SEQUENCE)


@pytest.mark.parametrize(
    ("iterations", "less", "count"),
    [(4, "LESS", 4), (3, "LESS_EQUAL", 4), (-1, "LESS", 0), (4, "NOT_EQUAL", 1)],
)
def test_a_body_counts_once_for_each_known_iteration(iterations, less, count):
    assert inspect_model(recurrent_model(iterations, less)).macs == count * WIDTH * WIDTH


def test_the_work_limit_counts_each_iteration():
    Interpreter(recurrent_model(5), limits=Limits(work=10_000))
    with pytest.raises(LimitError, match="`work`"):
        Interpreter(recurrent_model(500), limits=Limits(work=10_000))


def test_an_initializer_that_computes_runs_once_in_exported_code():
    x, before, after, seed, doubled = (vector() for _ in range(5))
    (declare, total), (declare_again, same) = handle("total"), handle("total")
    main = Graph(
        [call_once(1), declare, read(total, before), Op("ADD", [before, x], [after]), assign(total, after)],
        [x],
        [after],
    )
    ops = [
        declare_again,
        read(same, seed),
        Op("ADD", [seed, const([5.0] * WIDTH)], [doubled]),
        assign(same, doubled),
    ]

    results = run_exported(build_model(main, Graph(ops, [], [])), [[np.ones(WIDTH, FLOAT32)]] * 3)

    assert [y[0] for (y,) in results] == [6, 7, 8]


def test_a_dropped_interpreter_is_freed_without_the_cycle_collector(engine):
    gc.collect()
    gc.disable()
    try:
        net = load(recurrent_model(), engine)
        net.run(SEQUENCE), net.trace(SEQUENCE), net.run_batch([SEQUENCE])
        held = [weakref.ref(each) for each in (net, net._executor, net._model, net._frame.arena.base)]
        del net
        assert [each() for each in held] == [None] * 4
    finally:
        gc.enable()


@pytest.mark.parametrize("core", ["cortex-m4", "cortex-m55", "rv32imc"])
def test_a_loop_copies_its_variables_with_the_kernel_of_the_core(core):
    target = device_target(core)
    compiled = compile(LoadedModel(tangled_model(np.random.default_rng(0), 3)).main(), target)

    kernels = {call.kernel for each in compiled.stages for call in all_calls(each.lowered.calls)}
    assert target.core.overrides["om_copy_run"].kernel in kernels
    assert "om_copy_run" not in kernels | usable_kernels(target.core)
