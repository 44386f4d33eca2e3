"""A batch's samples as the rows of one product, and weights that input shapes share."""

import numpy as np
import pytest

import tests.cases  # noqa: F401
from onert_py import InputError, Interpreter
from onert_py.base.arrays import FLOAT32, INT8, INT32
from onert_py.base.processor import extension
from onert_py.kernels.form import Repeat
from tests.support.layers import Geometry, random_layer
from tests.support.models import Graph, Op, T, build_model, const, one_op_model
from tests.support.table import ENGINES, ENTRIES, load, random_values

pytestmark = pytest.mark.skipif(extension() is None, reason="needs the C core")


def stack_of(net):
    return net._executor.stacks.get(net._frame.build)


def assert_same_as_run(net, count, threads=1):
    rng = np.random.default_rng(count)
    columns = [random_values(rng, x.dtype, (count, *x.shape)) for x in net.inputs]
    samples = list(zip(*columns, strict=True))
    got = net.run_batch(columns[0] if len(columns) == 1 else samples, threads)
    for number, sample in enumerate(samples):
        net.reset()
        for stacked, alone in zip(got, net.run(*sample), strict=True):
            np.testing.assert_array_equal(stacked[number], alone, strict=True)


def mixed_model():
    """It has steps that stack, and steps that would mix the samples."""
    rng = np.random.default_rng(0)
    x, row, hidden, shifted, summed, turned, shares = (
        T(FLOAT32, shape) for shape in ((3, 5), (4,), (3, 4), (3, 4), (3, 4), (4, 3), (4, 3))
    )
    ops = [
        Op("FULLY_CONNECTED", [x, const(rng.normal(size=(4, 5)), FLOAT32), None], [hidden]),
        Op("ADD", [hidden, const(rng.normal(size=(3, 4)), FLOAT32)], [shifted]),
        Op("MUL", [shifted, row], [summed]),
        Op("TRANSPOSE", [summed, const([1, 0], INT32)], [turned]),
        Op("SOFTMAX", [turned], [shares], {"beta": 1.0}),
    ]
    return build_model(Graph(ops=ops, inputs=[x, row], outputs=[shares, hidden, x]))


@pytest.mark.parametrize(("count", "threads"), [(8, 1), (37, 1), (300, 1), (50, 3)])
def test_each_sample_gets_what_run_gives(count, threads):
    net = Interpreter(mixed_model())
    assert_same_as_run(net, count, threads)
    in_turn = [isinstance(each.lowered.calls[0], Repeat) for each in stack_of(net).build.stages]
    assert in_turn == [False, True, True, True, False]


@pytest.mark.parametrize("has_constant", [False, True])
@pytest.mark.parametrize("dtype", [FLOAT32, INT8], ids=str)
def test_add_n_sums_every_sample(dtype, has_constant):
    x, other, y = (T(dtype, (1, 5), scale if dtype == INT8 else None) for scale in (0.1, 0.1, 0.2))
    other.data = np.arange(5, dtype=dtype).reshape(1, 5) if has_constant else None
    assert_same_as_run(Interpreter(one_op_model("ADD_N", [x, other], y)), 16)


@pytest.mark.slow
def test_every_operator_gives_what_run_gives():
    for entry in ENTRIES:
        drawn = entry.draw(0)
        net, inputs = load(drawn.model, ENGINES[-1]), tuple(drawn.runs[0])
        for alone, stacked in zip(net.run(*inputs), net.run_batch([inputs] * 8), strict=True):
            np.testing.assert_array_equal(stacked[-1], alone, strict=True, err_msg=str(entry))


def test_the_public_networks_give_what_run_gives(shared):
    cases = shared / "conformance" / "cases"
    stacked = 0
    for path in [*cases.glob("keras/net_*.tflite"), *cases.glob("headline/[ah]*.tflite")]:
        net = Interpreter(path)
        if all(x.dtype.itemsize < 4 or x.dtype == FLOAT32 for x in net.inputs) and "shapes" not in path.name:
            for count in (16, 16, 19):
                assert_same_as_run(net, count)
            stacked += stack_of(net) is not None
    assert stacked > 20


def test_a_bad_index_in_one_sample_is_reported():
    table, index = const(np.arange(4), FLOAT32), T(INT32, (1,))
    net = Interpreter(one_op_model("GATHER", [table, index], T(FLOAT32, (1,))))
    indices = np.int32([[1]] * 8)
    assert net.run_batch(indices)[0].tolist() == [[1]] * 8
    indices[5] = 4
    with pytest.raises(InputError, match="out of range"):
        net.run_batch(indices)


@pytest.mark.parametrize("dtype", [np.dtype(np.int8), FLOAT32], ids=str)
def test_input_shapes_share_their_packed_weights(engine, dtype):
    geometry = Geometry("FULLY_CONNECTED", (4, 300), (200, 300), (4, 200), {})
    model = random_layer(np.random.default_rng(0), geometry, dtype=dtype, weight_type=dtype).model()
    builds = []
    net = load(model, engine)
    if net.backend == "numpy":
        pytest.skip("NumPy packs nothing")
    # AMX leaves four rows to another kernel, which packs its own weights.
    for rows in (9, 40) if (engine, dtype) == ("amx", np.int8) else (4, 9):
        builds.append(net._executor.frame((0, ((rows, 300),))).build)
    first, second = (max(each.constants._arrays.values(), key=lambda x: x.nbytes) for each in builds)
    assert first.size >= 200 * 300 / 4
    assert np.shares_memory(first, second)
