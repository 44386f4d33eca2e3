"""Each pass, on seeded models: it does its job, and the outputs stay as they were."""

from dataclasses import replace

import numpy as np
import pytest

from onert_py.base.arrays import FLOAT32, INT8, INT16, UINT8
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.pipeline import compile
from onert_py.cores.host.core import host_target
from onert_py.graph import Padding
from tests.support.layers import random_geometry, random_layer
from tests.support.models import Graph, Op, T, build_model, const
from tests.support.table import ENGINES, activation, assert_matches, load, random_inputs, random_shape


def stages_after_passes(ops, inputs, outputs):
    """The nodes of each stage. `trace` runs the model as it was written, so it is the reference."""
    model = build_model(Graph(ops, inputs, outputs))
    values = random_inputs(np.random.default_rng(0), model)
    traced = load(model, "numpy").trace(*values)
    for engine in ENGINES:
        net = load(model, engine)
        assert_matches(net.run(*values), [traced[spec.name] for spec in net.outputs], label=engine)
    stages = compile(LoadedModel(model).main(), host_target(None)).program.stages
    return [[node.index for node in stage.nodes] for stage in stages]


def padded_from(rng, x):
    rows, columns = (rng.multinomial(min(size - 1, 2), [1 / 3] * 3)[:2] for size in x.shape[1:3])
    margins = np.array([[0, 0], rows, columns, [0, 0]], np.int32)
    source = replace(x, shape=tuple((x.shape - margins.sum(axis=1)).tolist()))
    return source, Op("PAD", [source, const(margins)], [x])


@pytest.mark.parametrize("dtype", [INT8, INT16, FLOAT32])
def test_a_pad_folds_into_a_convolution(dtype):
    rng, folded = np.random.default_rng(3), 0
    for op in ["CONV_2D", "DEPTHWISE_CONV_2D"] * 12:
        geometry = random_geometry(rng, op, 1)
        layer = random_layer(rng, geometry, dtype, FLOAT32 if dtype == FLOAT32 else INT8)
        source, pad = padded_from(rng, layer.x)
        ops = [pad, Op(op, [layer.x, layer.weights, layer.bias], [layer.y], geometry.options)]
        folded += stages_after_passes(ops, [source], [layer.y]) == [[0, 1]]
    assert folded >= 8


@pytest.mark.parametrize(
    ("op", "zero_point", "stages"),
    [("MAX_POOL_2D", -128, [[0, 1]]), ("MAX_POOL_2D", 90, [[0], [1]]), ("AVERAGE_POOL_2D", -128, [[0], [1]])],
)
def test_a_pad_folds_only_into_a_pool_that_would_pass_over_it(op, zero_point, stages):
    x, padded, y = (T(INT8, (1, size, size, 20), 0.1, zero_point) for size in (6, 8, 3))
    window = {"filter_height": 3, "filter_width": 3, "stride_h": 2, "stride_w": 2, "padding": Padding.VALID}
    ops = [Op("PAD", [x, const([[0, 0], [1, 1], [1, 1], [0, 0]])], [padded]), Op(op, [padded], [y], window)]

    assert stages_after_passes(ops, [x], [y]) == stages


def test_tables_become_one_unless_a_value_between_them_is_needed():
    rng = np.random.default_rng(0)
    x, a, b, c = (activation(rng, dtype, (300,)) for dtype in (UINT8, INT8, INT8, INT8))
    y = T(FLOAT32, (300,))
    ops = [
        Op("QUANTIZE", [x], [a]),
        Op("HARD_SWISH", [a], [b]),
        Op("RELU", [b], [c]),
        Op("DEQUANTIZE", [c], [y]),
    ]

    assert stages_after_passes(ops, [x], [y]) == [[0, 1, 2, 3]]
    assert stages_after_passes(ops, [x], [y, b]) == [[0, 1], [2, 3]]


@pytest.mark.parametrize(("function", "count"), [("SQUARE", 1), ("SQRT", 1), ("NEG", 1), ("SIN", 3)])
def test_floats_between_quantized_values_become_a_table_if_every_library_rounds_them_alike(function, count):
    x, y = T(INT8, (5, 7), 0.05, 7), T(INT8, (5, 7), 0.03, -20)
    real, halved, result = (T(FLOAT32, x.shape) for _ in range(3))
    ops = [
        Op("DEQUANTIZE", [x], [real]),
        Op("MUL", [const(np.float32([0.6])), real], [halved]),
        Op(function, [halved], [result]),
        Op("QUANTIZE", [result], [y]),
    ]

    assert len(stages_after_passes(ops, [x], [y])) == count


@pytest.mark.parametrize(("size", "constants", "count"), [(300, 1, 1), (30, 1, 2), (300, 300, 2)])
def test_arithmetic_with_scalars_becomes_a_table_for_a_tensor_as_large_as_one(size, constants, count):
    x, scaled, y = (T(INT8, (size,), scale, 7) for scale in (0.05, 0.02, 0.03))
    constant = const(np.full(constants, 90, INT8), scale=0.002, zero_point=-128)
    ops = [Op("MUL", [x, constant], [scaled]), Op("SUB", [constant, scaled], [y])]

    assert len(stages_after_passes(ops, [x], [y])) == count


@pytest.mark.parametrize(("offset", "stages"), [(128, [[0, 1, 2]]), (100, [[0, 1], [2]])])
def test_a_gather_by_an_int8_value_becomes_a_table_if_no_index_is_negative(offset, stages):
    x, y = T(INT8, (3, 100), 0.05, 7), T(INT8, (3, 100), 0.03, -90)
    wide, places = T(np.int32, x.shape), T(np.int32, x.shape)
    table = const(np.random.default_rng(0).integers(-128, 128, 256).astype(INT8), scale=0.03, zero_point=-90)
    ops = [
        Op("CAST", [x], [wide]),
        Op("ADD", [wide, const(offset)], [places]),
        Op("GATHER", [table, places], [y]),
    ]

    assert stages_after_passes(ops, [x], [y]) == stages


def test_runs_of_transposes_and_views():
    rng, lengths = np.random.default_rng(0), []
    for _ in range(40):
        values, ops = [T(INT16, random_shape(rng, 4, most=4))], []
        for _ in range(4):
            shape = values[-1].shape
            order = rng.permutation(len(shape)).tolist()
            axis = int(rng.integers(len(shape)))
            joined = (*shape[:axis], int(np.prod(shape[axis : axis + 2])), *shape[axis + 2 :])
            shuffled = tuple(shape[axis] for axis in order)
            name, operand, result = [
                ("TRANSPOSE", order, shuffled),
                ("RESHAPE", joined, joined),
                ("RESHAPE", shuffled, shuffled),
            ][rng.integers(3)]
            values.append(T(INT16, result))
            ops.append(Op(name, [values[-2], const(list(operand))], values[-1:]))
        lengths.append(len(stages_after_passes(ops, values[:1], values[-1:])))
    assert lengths.count(1) > 20


def test_transposes_that_cancel_leave_a_view():
    x, between, y = T(INT8, (2, 3, 4)), T(INT8, (4, 2, 3)), T(INT8, (2, 3, 4))
    ops = [
        Op("TRANSPOSE", [x, const([2, 0, 1])], [between]),
        Op("TRANSPOSE", [between, const([1, 2, 0])], [y]),
    ]

    assert stages_after_passes(ops, [x], [y]) == [[0, 1]]
    assert set(load(build_model(Graph(ops, [x], [y])), "numpy").plan.offsets.values()) == {0}


def test_dead_code_and_common_subexpressions_go_but_work_that_only_looks_alike_stays():
    x, a, b, c, dead, total, y = (T(FLOAT32, (8,)) for _ in range(7))
    ops = [
        Op("MUL", [x, const([2.0])], [a]),
        Op("MUL", [x, const([2.0])], [b]),
        Op("MUL", [x, const([3.0])], [c]),
        Op("EXP", [a], [dead]),
        Op("ADD", [a, b], [total]),
        Op("SUB", [total, c], [y]),
    ]

    assert sorted(stages_after_passes(ops, [x], [y])) == [[0, 1], [2], [4], [5]]


@pytest.mark.parametrize("op", ["MUL", "ADD", "SUB"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_step_on_a_tensor_and_its_table_becomes_one_table(op, order):
    x, gate, y = T(INT8, (2, 128), 0.05, 7), T(INT8, (2, 128), 1 / 256, -128), T(INT8, (2, 128), 0.03, -90)
    ops = [Op("LOGISTIC", [x], [gate]), Op(op, [x, gate][::order], [y])]
    assert len(stages_after_passes(ops, [x], [y])) == 1
